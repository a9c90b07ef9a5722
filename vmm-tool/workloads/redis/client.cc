// SPDX-License-Identifier: GPL-2.0-or-later
// Requests go round four connections, and are pipelined on each. One in ten is
// a SET. Each connection has keys of its own, so it knows what every GET must
// return.
#include <hiredis.h>

#include <array>
#include <deque>

#include "base/printable.h"
#include "harness/open_loop.h"
#include "workloads/redis/drivers.h"
#include "workloads/redis/settings.h"

namespace pvslice::workloads::redis {
namespace {

constexpr int kConnections = 4;
constexpr int kKeysOfEach = 16;
constexpr int kSetEvery = 10;

class Pipeline {
 public:
  absl::Status Connect(int index) {
    index_ = index;
    context_.reset(redisConnectNonBlock(kGuestAddress, kPort));
    return context_ != nullptr && context_->err == 0 ? absl::OkStatus()
                                                     : Broken();
  }

  absl::Status Send(uint64_t number, int size) {
    const size_t slot = sent_ % kKeysOfEach;
    std::string& value = values_[slot];
    const std::string key = absl::StrCat("key:", index_, ":", slot);
    const bool set =
        sent_++ % kSetEvery == 0 || value.size() != static_cast<size_t>(size);
    if (set) value = Payload(number, size);
    std::array<const char*, 3> words = {set ? "SET" : "GET", key.c_str(),
                                        value.c_str()};
    if (redisAppendCommandArgv(context_.get(), set ? 3 : 2, words.data(),
                               nullptr) != REDIS_OK)
      return Broken();
    expected_.emplace_back(number, set ? "OK" : value);
    return Flush();
  }

  pollfd Watch() const {
    return {.fd = context_->fd,
            .events = static_cast<int16_t>(flushed_ != 0 ? POLLIN
                                                         : POLLIN | POLLOUT)};
  }

  absl::Status Advance(const Service::Answered& answered) {
    if (flushed_ == 0) RETURN_IF_ERROR(Flush());
    if (redisBufferRead(context_.get()) != REDIS_OK) return Broken();
    while (true) {
      void* raw = nullptr;
      if (redisGetReply(context_.get(), &raw) != REDIS_OK) return Broken();
      if (raw == nullptr) return absl::OkStatus();
      const std::unique_ptr<redisReply, void (*)(void*)> reply(
          static_cast<redisReply*>(raw), freeReplyObject);
      const std::string text =
          reply->str != nullptr ? std::string(reply->str, reply->len) : "";
      if (expected_.empty() || text != expected_.front().second)
        return Failed("Redis gave a wrong reply: \"",
                      Printable(text.substr(0, 100)), "\"");
      RETURN_IF_ERROR(answered(expected_.front().first));
      expected_.pop_front();
    }
  }

 private:
  absl::Status Flush() {
    return redisBufferWrite(context_.get(), &flushed_) == REDIS_OK
               ? absl::OkStatus()
               : Broken();
  }
  absl::Status Broken() const {
    return Failed("the connection to Redis: ",
                  context_ != nullptr ? context_->errstr : "out of memory");
  }

  std::unique_ptr<redisContext, void (*)(redisContext*)> context_{nullptr,
                                                                  redisFree};
  int index_ = 0;
  int flushed_ = 1;
  uint64_t sent_ = 0;
  std::array<std::string, kKeysOfEach> values_;
  std::deque<std::pair<uint64_t, std::string>> expected_;
};

class Client : public Driver, public Service {
 public:
  absl::Status Prepare(const Job&) override {
    for (int i = 0; i < kConnections; ++i)
      RETURN_IF_ERROR(pipelines_[i].Connect(i));
    return absl::OkStatus();
  }

  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    const RedisSettings settings(job.settings);
    RETURN_IF_ERROR(settings.status());
    size_ = settings.size;
    return RunOpenLoop(this, settings.rate, job, window);
  }

  absl::Status Send(uint64_t number, const Answered&) override {
    return pipelines_[number % kConnections].Send(number, size_);
  }

  std::vector<pollfd> Watch() override {
    std::vector<pollfd> watched;
    watched.reserve(kConnections);
    for (const Pipeline& pipeline : pipelines_)
      watched.push_back(pipeline.Watch());
    return watched;
  }

  absl::Status Advance(const pollfd& ready, const Answered& answered) override {
    for (Pipeline& pipeline : pipelines_) {
      if (pipeline.Watch().fd == ready.fd)
        RETURN_IF_ERROR(pipeline.Advance(answered));
    }
    return absl::OkStatus();
  }

 private:
  std::array<Pipeline, kConnections> pipelines_;
  int size_ = 0;
};

}  // namespace

std::unique_ptr<Driver> MakeClient() { return std::make_unique<Client>(); }

}  // namespace pvslice::workloads::redis
