// SPDX-License-Identifier: GPL-2.0-or-later
#include "harness/ledger.h"

#include "base/status.h"

namespace pvslice {

uint64_t Ledger::Send() {
  const std::lock_guard lock(mutex_);
  outstanding_.insert(outstanding_.end(), sent_);
  return sent_++;
}

absl::Status Ledger::Receive(uint64_t number) {
  const std::lock_guard lock(mutex_);
  if (outstanding_.erase(number) == 1) return absl::OkStatus();
  return Failed("message ", number,
                number < sent_ ? " arrived twice" : " was never sent");
}

uint64_t Ledger::Outstanding() {
  const std::lock_guard lock(mutex_);
  return outstanding_.size();
}

}  // namespace pvslice
