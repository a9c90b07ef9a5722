// SPDX-License-Identifier: GPL-2.0-or-later
// Proves that every message of one producer arrived, and only once.
#ifndef PVSLICE_HARNESS_LEDGER_H_
#define PVSLICE_HARNESS_LEDGER_H_

#include <cstdint>
#include <mutex>
#include <set>

#include "absl/status/status.h"

namespace pvslice {

// Thread-safe. Several consumers may share a queue, so order is not checked.
class Ledger {
 public:
  // The number for the next message.
  uint64_t Send();
  // An error for a duplicate, or a message that was never sent.
  absl::Status Receive(uint64_t number);
  // Sent, but not received.
  uint64_t Outstanding();

 private:
  std::mutex mutex_;
  uint64_t sent_ = 0;
  std::set<uint64_t> outstanding_;
};

}  // namespace pvslice

#endif  // PVSLICE_HARNESS_LEDGER_H_
