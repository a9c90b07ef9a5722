// SPDX-License-Identifier: GPL-2.0-or-later
// The CPUs under busy vCPUs run far below their rated speed.
#include "absl/strings/str_format.h"
#include "diagnosis/checks.h"

namespace pvslice::host {
namespace {

constexpr double kSlowClock = 0.65;  // Of the rated speed.
// A CPU with less work is right to slow down.
constexpr double kVcpuThatWantsSpeed = 0.3;

// In kHz; zero if unknown.
struct CpuSpeed {
  std::string folder;
  double now = 0;
  double rated = 0;

  double part() const { return now / rated; }
};

CpuSpeed ReadCpuSpeed(const SystemFiles& files, int cpu) {
  const std::string folder = absl::StrCat("sys/devices/system/cpu/cpu", cpu);
  const auto number = [&](const char* name) {
    return static_cast<double>(files.Number(folder + name).value_or(0));
  };
  CpuSpeed speed = {folder + "/cpufreq", number("/cpufreq/scaling_cur_freq")};
  if (speed.now == 0) return speed;
  // The highest speed comes last, since it can be a turbo for one core.
  speed.rated = number("/cpufreq/base_frequency");
  if (speed.rated == 0) speed.rated = 1000 * number("/acpi_cppc/nominal_freq");
  if (speed.rated == 0) speed.rated = number("/cpufreq/cpuinfo_max_freq");
  return speed;
}

Finding SlowCpus(const SystemFiles& files, const Vms& vms, const CpuMask& cpus,
                 const CpuSpeed& slowest) {
  const std::string governor = files.Line(slowest.folder + "/scaling_governor");
  const auto limit = static_cast<double>(
      files.Number(slowest.folder + "/scaling_max_freq").value_or(0));
  std::string fix =
      "Choose the governor performance (cpupower frequency-set -g "
      "performance), at the cost of more power.";
  if (limit > 0 && limit < kSlowClock * slowest.rated) {
    fix = absl::StrFormat(
        "scaling_max_freq holds them to %.0f MHz. Raise it (cpupower "
        "frequency-set -u FREQUENCY), unless a thermal or power limit set it.",
        limit / 1000);
  } else if (governor == "performance") {
    fix =
        "The governor already asks for full speed, so check the cooling, the "
        "power supplies and the firmware's power profile (turbostat).";
  }
  return {"cpu-frequency", Severity::kAdvice, vms,
          absl::StrFormat("CPUs %s have busy vCPUs, yet their frequency is as "
                          "low as %.0f of %.0f MHz, under the governor \"%s\".",
                          FormatCpuMask(cpus), slowest.now / 1000,
                          slowest.rated / 1000, governor),
          fix};
}

}  // namespace

void CheckFrequency(const Survey& survey, Findings& findings) {
  std::map<int, CpuSpeed> speeds;
  Vms vms;
  CpuMask cpus;
  const CpuSpeed* slowest = nullptr;
  for (const SurveyedVm& vm : survey.vms) {
    CpuList slow;
    size_t busy = 0;
    for (const SurveyedVcpu& vcpu : vm.vcpus) {
      if (vcpu.run < kVcpuThatWantsSpeed) continue;
      const int cpu = vcpu.pinned_to >= 0
                          ? vcpu.pinned_to
                          : vm.usage.vcpus.at(vcpu.thread.tid).stat->last_cpu;
      if (cpu < 0 || static_cast<size_t>(cpu) >= cpus.size()) continue;
      const auto [speed, added] = speeds.try_emplace(cpu);
      if (added) speed->second = ReadCpuSpeed(survey.files, cpu);
      ++busy;
      if (speed->second.now < kSlowClock * speed->second.rated)
        slow.push_back(cpu);
    }
    // One reading can catch a CPU that has only just been given work.
    if (slow.empty() || 2 * slow.size() < busy) continue;
    vms.push_back(&vm);
    for (const int cpu : slow) {
      cpus.set(cpu);
      if (slowest == nullptr || speeds[cpu].part() < slowest->part())
        slowest = &speeds[cpu];
    }
  }
  if (slowest != nullptr)
    findings.push_back(SlowCpus(survey.files, vms, cpus, *slowest));
}

}  // namespace pvslice::host
