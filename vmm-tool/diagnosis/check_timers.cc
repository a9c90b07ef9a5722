// SPDX-License-Identifier: GPL-2.0-or-later
// A guest keeps time with emulated devices, or the host with a slow one.
#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

// A 1 ms tick from the RTC takes about this many.
constexpr double kDeviceExitsPerSecond = 2000;
// Where exits cannot be counted.
constexpr double kOutsideGuestPart = 0.5;
constexpr double kOutsideGuestCpus = 0.1;

// What emulated devices cost it, in words; empty if that is little.
std::string DeviceCost(const SurveyedVm& vm) {
  if (const auto ports = Find(vm.usage.kvm, "io_exits");
      ports && vm.seconds > 0) {
    const double rate =
        static_cast<double>(*ports +
                            Find(vm.usage.kvm, "mmio_exits").value_or(0)) /
        vm.seconds;
    if (rate < kDeviceExitsPerSecond) return "";
    return absl::StrFormat("it exits to emulated devices %.0f times a second",
                           rate);
  }
  double ran = 0;
  double in_guest = 0;
  for (const auto& [tid, vcpu] : vm.usage.vcpus) {
    ran += static_cast<double>(vcpu.stat->run_ticks);
    in_guest += static_cast<double>(vcpu.stat->guest_ticks);
  }
  const double outside = in_guest > 0 && ran > 0 ? 1 - in_guest / ran : 0;
  if (outside < kOutsideGuestPart || outside * vm.run() < kOutsideGuestCpus)
    return "";
  return absl::StrFormat(
      "its vCPUs spend %.0f%% of their CPU time outside the guest",
      100 * outside);
}

void CheckHostClock(const Survey& survey, Findings& findings) {
  const std::string source = survey.files.Line(
      "sys/devices/system/clocksource/clocksource0/current_clocksource");
  if (survey.vms.empty() || (source != "hpet" && source != "acpi_pm")) return;
  findings.push_back(
      {"slow-clocksource",
       Severity::kAdvice,
       {},
       absl::StrCat(
           "The host's clock source is ", source,
           " and not the TSC, so guests lose their fast way to read the time."),
       "dmesg says why the kernel gave up the TSC. Remove clocksource= from "
       "its command line, or update the firmware."});
}

}  // namespace

void CheckTimers(const Survey& survey, Findings& findings) {
  CheckHostClock(survey, findings);
  for (const SurveyedVm& vm : survey.vms) {
    const std::optional<QemuSettings>& qemu = vm.process.qemu;
    if (!qemu || !qemu->LacksParavirtualTimers()) continue;
    const std::string cost = DeviceCost(vm);
    if (cost.empty()) continue;
    const bool windows = qemu->LooksLikeWindows();
    const Vms vms = {&vm};
    findings.push_back(
        {"emulated-timers", Severity::kAdvice, vms,
         absl::StrCat(windows ? "It is set up as a Windows guest without "
                                "Hyper-V's synthetic timers"
                              : "It has no kvmclock",
                      ", and ", cost,
                      ". The likely cause is an emulated timer: the RTC, HPET "
                      "or ACPI's."),
         absl::StrCat(
             windows ? "Add hv-time,hv-vpindex,hv-synic,hv-stimer to -cpu; or "
                       "vpindex, synic and stimer to <hyperv>, and the timer "
                       "hypervclock to <clock>"
                     : "Remove kvmclock=off and kvm=off from -cpu; or <hidden> "
                       "from <kvm>, and the timer kvmclock from <clock>",
             HowTo(Change::kCpuFlag, vms), ".")});
  }
}

}  // namespace pvslice::host
