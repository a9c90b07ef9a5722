// SPDX-License-Identifier: GPL-2.0-or-later
// One AMQP 0-9-1 connection to the broker.
#ifndef PVSLICE_WORKLOADS_AMQP_CONNECTION_H_
#define PVSLICE_WORKLOADS_AMQP_CONNECTION_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

struct amqp_connection_state_t_;

namespace pvslice::workloads::amqp {

// For one thread at a time.
class Connection {
 public:
  static absl::StatusOr<Connection> Open(const std::string& address);

  // A transient queue, which goes when its last consumer does.
  absl::Status Declare(const std::string& queue);
  // Without acknowledgements.
  absl::Status Subscribe(const std::string& queue);

  absl::Status Publish(const std::string& queue, std::string_view body);
  // Nothing if the time runs out.
  absl::StatusOr<std::optional<std::string>> Receive(absl::Duration timeout);

  int fd() const;
  // Whether more has arrived than Receive() has returned, which fd() would not
  // show.
  bool HasUnread() const;

 private:
  struct Closer {
    void operator()(amqp_connection_state_t_* connection) const;
  };
  Connection() = default;

  std::unique_ptr<amqp_connection_state_t_, Closer> connection_;
};

}  // namespace pvslice::workloads::amqp

#endif  // PVSLICE_WORKLOADS_AMQP_CONNECTION_H_
