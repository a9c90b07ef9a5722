// SPDX-License-Identifier: GPL-2.0-or-later
// One producer and one consumer, with a connection each, on one queue. A
// request is a message, and its reply is that message's delivery.
#include "absl/strings/numbers.h"
#include "harness/open_loop.h"
#include "workloads/amqp-latency/settings.h"
#include "workloads/amqp/connection.h"

namespace pvslice::workloads::amqp_latency {
namespace {

constexpr const char* kQueue = "pvslice";

class Messages : public Service {
 public:
  Messages(amqp::Connection* producer, amqp::Connection* consumer, int size)
      : producer_(producer), consumer_(consumer), size_(size) {}

  // This waits if the broker is a whole socket buffer behind, which then shows
  // as generator_late_p99.
  absl::Status Send(uint64_t number, const Answered&) override {
    return producer_->Publish(kQueue, Payload(number, size_));
  }

  std::vector<pollfd> Watch() override {
    return {{.fd = consumer_->fd(), .events = POLLIN}};
  }

  absl::Status Advance(const pollfd&, const Answered& answered) override {
    do {
      ASSIGN_OR_RETURN(const std::optional<std::string> body,
                       consumer_->Receive(absl::ZeroDuration()));
      if (!body) break;
      uint64_t number = 0;
      if (!absl::SimpleAtoi(body->substr(0, body->find('.')), &number) ||
          *body != Payload(number, size_))
        return Failed("an AMQP message was garbled");
      RETURN_IF_ERROR(answered(number));
    } while (consumer_->HasUnread());
    return absl::OkStatus();
  }

 private:
  amqp::Connection* producer_;
  amqp::Connection* consumer_;
  int size_;
};

class Client : public Driver {
 public:
  absl::Status Prepare(const Job&) override {
    for (int i = 0; i < 2; ++i) {
      ASSIGN_OR_RETURN(amqp::Connection connection,
                       amqp::Connection::Open(kGuestAddress));
      connections_.push_back(std::move(connection));
    }
    RETURN_IF_ERROR(connections_.back().Declare(kQueue));
    return connections_.back().Subscribe(kQueue);
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto settings, SettingsOf<FixedRateSettings>(job));
    Messages messages(&connections_.front(), &connections_.back(),
                      settings.size);
    return RunOpenLoop(&messages, settings.rate, job, window);
  }

 private:
  std::vector<amqp::Connection>
      connections_;  // The producer, then the consumer.
};

}  // namespace

std::unique_ptr<Driver> MakeClient() { return std::make_unique<Client>(); }

}  // namespace pvslice::workloads::amqp_latency
