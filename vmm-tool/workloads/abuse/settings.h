// SPDX-License-Identifier: GPL-2.0-or-later
// The settings of the hostile guest.
#ifndef PVSLICE_WORKLOADS_ABUSE_SETTINGS_H_
#define PVSLICE_WORKLOADS_ABUSE_SETTINGS_H_

#include "protocol/settings.h"

namespace pvslice::workloads::abuse {

struct AbuseSettings : ThreadSettings {
  using ThreadSettings::ThreadSettings;

  std::string abuse = OneOf({"abuse", "How the guest misbehaves"},
                            {"all", "hold", "late", "boost", "sleep", "noise",
                             "wake", "interrupt", "spin"});
};

}  // namespace pvslice::workloads::abuse

#endif  // PVSLICE_WORKLOADS_ABUSE_SETTINGS_H_
