// SPDX-License-Identifier: GPL-2.0-or-later
// The two ends of a conversation in messages.h.
#ifndef PVSLICE_PROTOCOL_PEER_H_
#define PVSLICE_PROTOCOL_PEER_H_

#include "base/json_lines.h"
#include "base/status.h"
#include "protocol/messages.h"

namespace pvslice {

// pvslice's end. The other is not trusted.
class Peer {
 public:
  explicit Peer(Fd fd) : lines_(std::move(fd)) {}
  virtual ~Peer() = default;

  absl::Status Send(Request request);
  // The event Error becomes a failure.
  absl::StatusOr<Event> Receive(absl::Duration timeout);

  template <typename T>
  absl::StatusOr<T> Expect(absl::Duration timeout) {
    ASSIGN_OR_RETURN(Event event, Receive(timeout));
    if (T* wanted = std::get_if<T>(&event)) return std::move(*wanted);
    return Explain(Failed("it said \"", NameOf(event), "\" in place of \"",
                          T::kName, "\""));
  }

  // For a request whose answer is Done.
  absl::Status Ask(Request request, absl::Duration timeout);

 protected:
  // Adds to an error who the other end is, and what is known of its fate.
  virtual absl::Status Explain(const absl::Status& status) = 0;

 private:
  JsonLines lines_;
};

// The end of an agent or a client.
class HostLink {
 public:
  explicit HostLink(Fd fd) : fd_(fd.get()), lines_(std::move(fd)) {}

  absl::Status Send(Event event) {
    return lines_.Send(ToJson(std::move(event)));
  }
  absl::StatusOr<Request> Receive();
  // Readable once the host has spoken again.
  int fd() const { return fd_; }

  // Until the connection closes. What `handle` fails with is told to the host.
  absl::Status Serve(const std::function<absl::Status(const Request&)>& handle);

 private:
  int fd_;
  JsonLines lines_;
};

}  // namespace pvslice

#endif  // PVSLICE_PROTOCOL_PEER_H_
