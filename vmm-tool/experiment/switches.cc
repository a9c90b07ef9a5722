// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/switches.h"

#include <unistd.h>

#include "absl/strings/ascii.h"
#include "base/file.h"
#include "base/status.h"

namespace pvslice {
namespace {

Path Parameter(const std::string& name) {
  return "/sys/module/kvm/parameters/" + name;
}

}  // namespace

bool HostIsPatched() { return Exists(Parameter("slice_ns")); }

bool HostHasSwitch(const std::string& name) { return Exists(Parameter(name)); }

absl::StatusOr<HostSwitches> HostSwitches::Acquire() { return HostSwitches(); }

HostSwitches::HostSwitches()
    : slice_ns_(absl::StripAsciiWhitespace(
          ReadFile(Parameter("slice_ns")).value_or("0"))) {
  if (slice_ns_ == "0") slice_ns_ = "50000";
}

HostSwitches::~HostSwitches() {
  for (const auto& [name, value] : found_)
    WriteFile(Parameter(name), value).IgnoreError();
}

absl::Status HostSwitches::Apply(const Variant& variant) {
  std::map<std::string, std::string> wanted = variant.parameters;
  if (HostIsPatched()) {
    wanted.emplace("slice_ns", variant.extension ? slice_ns_ : "0");
    wanted.emplace("ranked_yield", variant.ranked_yield ? "Y" : "N");
  } else if (variant.needs_patched_host()) {
    return CannotRunHere("the variant ", variant.name,
                         " needs a host kernel with our patches; add --lab to "
                         "use an emulated one");
  }
  wanted.insert(found_.begin(), found_.end());
  for (const auto& [name, value] : wanted) {
    const absl::StatusOr<std::string> before = ReadFile(Parameter(name));
    if (!before.ok()) return BadInput("the kvm module has no parameter ", name);
    found_.emplace(name, *before);
    if (const absl::Status status = WriteFile(Parameter(name), value);
        !status.ok()) {
      return geteuid() == 0
                 ? BadInput("the kvm module refuses ", name, "=", value)
                 : CannotRunHere(status.message(),
                                 "; run as root, or add --lab");
    }
  }
  return absl::OkStatus();
}

}  // namespace pvslice
