// SPDX-License-Identifier: GPL-2.0-or-later
// RabbitMQ and its load generator, in one guest. Producers and consumers have a
// thread and a connection each, and are spread over as many queues as there are
// of the fewer. An operation is one message, timed from publish to delivery.
#include <semaphore.h>
#include <unistd.h>

#include <cstring>
#include <deque>

#include "base/interrupt.h"
#include "base/status.h"
#include "harness/crew.h"
#include "harness/ledger.h"
#include "harness/server.h"
#include "workloads/amqp/broker.h"
#include "workloads/amqp/connection.h"
#include "workloads/amqp/settings.h"

namespace pvslice::workloads::amqp {
namespace {

constexpr absl::Duration kPoll = absl::Milliseconds(50);
// After this long without a delivery, what is outstanding is lost.
constexpr absl::Duration kLostAfter = absl::Seconds(10);

struct Stamp {
  uint32_t producer;
  uint32_t number;
  int64_t sent_ns;
};

class Producer {
 public:
  // Without a limit, latency would measure only how long the queue has grown.
  explicit Producer(int in_flight) { sem_init(&credit_, 0, in_flight); }
  Producer(const Producer&) = delete;
  ~Producer() { sem_destroy(&credit_); }

  bool TakeCredit() {
    if (sem_trywait(&credit_) == 0) return true;
    const timespec until = absl::ToTimespec(MonotonicNow() + kPoll);
    return sem_clockwait(&credit_, CLOCK_MONOTONIC, &until) == 0;
  }
  void ReturnCredit() { sem_post(&credit_); }
  Ledger& ledger() { return ledger_; }

 private:
  sem_t credit_;
  Ledger ledger_;
};

// The state that the threads of one run share.
struct Traffic {
  std::deque<Producer> producers;
  std::atomic<int> publishing;

  uint64_t Outstanding() {
    uint64_t total = 0;
    for (Producer& producer : producers)
      total += producer.ledger().Outstanding();
    return total;
  }
};

absl::Status Publish(const AmqpSettings& options, uint32_t index,
                     const std::string& queue, Connection& client,
                     Producer& producer, const Worker& worker) {
  std::string body(std::max<size_t>(options.size, sizeof(Stamp)), 'x');
  const auto interval =
      static_cast<int64_t>(options.rate > 0 ? 1e9 / options.rate : 0);
  for (int64_t due = NowNs(); !worker.over();) {
    if (!producer.TakeCredit()) continue;
    // At a fixed rate, latency counts from when the message should have left.
    if (interval > 0) SleepUntilNs(due);
    const Stamp stamp = {index, static_cast<uint32_t>(producer.ledger().Send()),
                         interval > 0 ? due : NowNs()};
    due += interval;
    std::memcpy(body.data(), &stamp, sizeof stamp);
    RETURN_IF_ERROR(client.Publish(queue, body));
  }
  return absl::OkStatus();
}

absl::Status Consume(Connection& client, Traffic& traffic, Worker& worker) {
  absl::Duration silence;
  while (traffic.publishing > 0 || traffic.Outstanding() > 0) {
    ASSIGN_OR_RETURN(const std::optional<std::string> body,
                     client.Receive(kPoll));
    if (!body) {
      if (traffic.publishing == 0 && (silence += kPoll) >= kLostAfter) {
        return Failed(traffic.Outstanding(), " AMQP messages were lost");
      }
      continue;
    }
    Stamp stamp = {.producer = UINT32_MAX};
    if (body->size() >= sizeof stamp)
      std::memcpy(&stamp, body->data(), sizeof stamp);
    if (stamp.producer >= traffic.producers.size())
      return Failed("an AMQP message was garbled");
    worker.Record(NowNs() - stamp.sent_ns);
    Producer& producer = traffic.producers[stamp.producer];
    RETURN_IF_ERROR(producer.ledger().Receive(stamp.number));
    producer.ReturnCredit();
    silence = absl::ZeroDuration();
  }
  return absl::OkStatus();
}

class Amqp : public Driver {
 public:
  absl::Status Prepare(const Job& job) override {
    ASSIGN_OR_RETURN(const auto options, SettingsOf<AmqpSettings>(job));
    ASSIGN_OR_RETURN(Process broker, StartBroker(options.busy_wait));
    broker_.emplace(std::move(broker));
    return absl::OkStatus();
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto options, SettingsOf<AmqpSettings>(job));
    ASSIGN_OR_RETURN(std::vector<Connection> * clients, ClientsFor(options));
    Traffic traffic = {.publishing = options.producers};
    for (int i = 0; i < options.producers; ++i)
      traffic.producers.emplace_back(options.in_flight);
    return RunCrew(static_cast<int>(clients->size()), options.consumers,
                   options.warmup, window, [&](Worker& worker) {
                     Connection& client = (*clients)[worker.index()];
                     const int index = worker.index() - options.consumers;
                     if (index < 0) return Consume(client, traffic, worker);
                     absl::Status status =
                         Publish(options, index, QueueName(options, index),
                                 client, traffic.producers[index], worker);
                     --traffic.publishing;
                     return status;
                   });
  }

 private:
  static std::string QueueName(const AmqpSettings& options, int index) {
    return absl::StrCat("pvslice-", options.producers, "-", options.consumers,
                        "-",
                        index % std::min(options.producers, options.consumers));
  }

  // The consumers and then the producers, kept from one run to the next.
  absl::StatusOr<std::vector<Connection>*> ClientsFor(
      const AmqpSettings& options) {
    std::vector<Connection>& clients =
        clients_[{options.producers, options.consumers}];
    for (int i = static_cast<int>(clients.size());
         i < options.consumers + options.producers; ++i) {
      ASSIGN_OR_RETURN(Connection client, Connection::Open(ServerAddress()));
      if (i < options.consumers) {
        RETURN_IF_ERROR(client.Declare(QueueName(options, i)));
        RETURN_IF_ERROR(client.Subscribe(QueueName(options, i)));
      }
      clients.push_back(std::move(client));
    }
    return &clients;
  }

  std::optional<Process> broker_;
  std::map<std::pair<int, int>, std::vector<Connection>> clients_;
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return std::make_unique<Amqp>(); }

}  // namespace pvslice::workloads::amqp
