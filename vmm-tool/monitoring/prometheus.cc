// SPDX-License-Identifier: GPL-2.0-or-later
#include "monitoring/prometheus.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/printable.h"
#include "diagnosis/diagnosis.h"
#include "results/kvm_counters.h"

namespace pvslice::host {
namespace {

std::string Label(const char* name, const std::string& value) {
  return absl::StrCat(
      name, "=\"",
      absl::StrReplaceAll(PrintableLines(value),
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

std::string VmLabels(const std::string& name, int pid, const std::string& id,
                     const std::string& uuid) {
  return absl::StrCat(Label("vm", name), ",pid=\"", pid, "\"",
                      id.empty() ? "" : "," + Label("id", id),
                      uuid.empty() ? "" : "," + Label("uuid", uuid));
}

std::string VmLabels(const VmProcess& vm) {
  return VmLabels(vm.name, vm.pid, vm.identity.id, vm.identity.uuid);
}

std::string Seconds(uint64_t nanoseconds) {
  return absl::StrFormat("%d.%09d", nanoseconds / 1000000000,
                         nanoseconds % 1000000000);
}

// The values of "le", by the bucket that starts there. Each is a series for
// every VM, so only where a tail is judged are they at most 20% apart.
std::map<int, std::string> ExportedBounds() {
  constexpr uint64_t kFirstNs = 8'000;
  constexpr uint64_t kFineFromNs = 128'000;
  constexpr uint64_t kFineToNs = 131'072'000;
  constexpr uint64_t kLastNs = 1'048'576'000;
  std::map<int, std::string> bounds = {{kWaitBuckets, "+Inf"}};
  for (int bucket = 0; bucket < kWaitBuckets; ++bucket) {
    const uint64_t ns = WaitBucketStartNs(bucket);
    const int step = bucket % kWaitBucketsPerDoubling;
    const bool fine = ns >= kFineFromNs && ns <= kFineToNs;
    if (fine ? step == 1 || step % 2 == 0
             : step == 0 && ns >= kFirstNs && ns <= kLastNs)
      bounds[bucket] = absl::StrFormat("%.7g", static_cast<double>(ns) / 1e9);
  }
  return bounds;
}

// The format wants all lines of one metric together, under its description.
class Exposition {
 public:
  void Add(const std::string& name, const char* help, const std::string& labels,
           const absl::AlphaNum& value) {
    std::string& family =
        Family(name, help, name.ends_with("_total") ? "counter" : "gauge");
    absl::StrAppend(&family, "pvslice_", name,
                    labels.empty() ? "" : "{" + labels + "}", " ", value, "\n");
  }

  void AddHistogram(const std::string& name, const char* help,
                    const std::string& labels, const WaitHistogram& waits) {
    std::string& family = Family(name, help, "histogram");
    const std::string bucket =
        absl::StrCat("pvslice_", name, "_bucket{", labels, ",le=\"");
    for (const auto& [end, text] : bounds_)
      absl::StrAppend(&family, bucket, text, "\"} ", waits.CountBefore(end),
                      "\n");
    absl::StrAppend(&family, "pvslice_", name, "_sum{", labels, "} ",
                    Seconds(waits.total_ns), "\npvslice_", name, "_count{",
                    labels, "} ", waits.count(), "\n");
  }

  std::string Text() const {
    std::string text;
    for (const auto& [name, family] : families_) text += family;
    return text;
  }

 private:
  std::string& Family(const std::string& name, const char* help,
                      const char* type) {
    std::string& family = families_[name];
    if (family.empty()) {
      family = absl::StrCat("# HELP pvslice_", name, " ", help,
                            "\n# TYPE pvslice_", name, " ", type, "\n");
    }
    return family;
  }

  std::map<int, std::string> bounds_ = ExportedBounds();
  std::map<std::string, std::string> families_;
};

}  // namespace

std::string BackEndAsPrometheus(const SystemFiles& files) {
  const BackEndPtr back_end = FindBackEnd(files.root());
  Exposition out;
  out.Add("back_end", "What provides the mechanisms on this host.",
          Label("name", back_end ? back_end->name() : "none"), 1);
  out.Add("scheduler_ejected",
          "Whether the kernel has ejected pvslice's sched_ext scheduler.", "",
          WhySchedulerWasEjected(files) ? 1 : 0);
  return out.Text();
}

std::string TopAsPrometheus(const std::vector<TopRow>& rows) {
  Exposition out;
  out.Add("vms", "Running KVM guests.", "", rows.size());
  for (const TopRow& row : rows) {
    const std::string vm = VmLabels(row.name, row.pid, row.id, row.uuid);
    out.Add("vcpus", "vCPU threads.", vm, row.vcpus);
    for (const auto& [name, on] : row.mechanisms) {
      out.Add("mechanism_enabled",
              "Whether the host offers the VM a mechanism.",
              vm + "," + Label("mechanism", name), on ? 1 : 0);
    }
    if (row.longest_stall) {
      out.Add("longest_stall_seconds",
              "The longest that one vCPU has waited for a CPU.", vm,
              *row.longest_stall);
    }
    if (row.traced) {
      out.AddHistogram("wait_duration_seconds",
                       "Each wait of a vCPU or I/O thread for a CPU.", vm,
                       row.traced->histogram);
    }
    // A sum over vCPUs would run backwards when one is unplugged.
    for (const auto& [tid, vcpu] : row.totals.vcpus) {
      const std::string labels = vm + "," + Label("vcpu", vcpu.name);
      out.Add("cpu_seconds_total", "Time on a host CPU.", labels,
              Seconds(vcpu.times.run_ns));
      out.Add("wait_seconds_total", "Time runnable without a CPU.", labels,
              Seconds(vcpu.times.wait_ns));
    }
    for (const auto& [cgroup, throttling] : row.totals.throttling) {
      const std::string labels = vm + "," + Label("cgroup", "/" + cgroup);
      out.Add("quota_periods_total", "Quota periods in which the cgroup ran.",
              labels, throttling.periods);
      out.Add("throttled_periods_total",
              "Periods in which it used up its quota.", labels,
              throttling.throttled_periods);
      out.Add("throttled_seconds_total", "Time throttled, summed over CPUs.",
              labels, Seconds(throttling.throttled_ns));
    }
    for (const KvmCounter& counter : kKvmCounters) {
      if (const auto count = Find(row.totals.kvm, counter.name)) {
        out.Add(absl::StrCat(counter.name, "_total"), counter.help, vm, *count);
      }
    }
  }
  return out.Text();
}

std::string DiagnosisAsPrometheus(const Survey& survey) {
  const Accounts accounts(survey);
  Exposition out;
  for (const auto& [vm, account] : accounts.waiting) {
    const auto add = [&, vm = vm](const char* cause, double part) {
      out.Add("wait_cause_ratio",
              "The part of a VM's wait that a cause explains.",
              VmLabels(vm->process) + "," + Label("cause", cause), part);
    };
    for (const Cause cause : account.Ranked())
      add(NamesOf(cause).key, account.explained.of(cause));
    add("unexplained", account.unexplained);
  }
  for (const SurveyedVm& vm : survey.vms) {
    if (vm.limit_intended_at == 0) continue;
    out.Add("intended_wait_ratio",
            "The part of a VM's wait that a limit explains which is intended.",
            VmLabels(vm.process), accounts.Part(&vm, Cause::kQuota));
  }
  // Two findings of one check can name the same VM, and a series must be
  // unique.
  std::set<std::string> series;
  const Findings findings = Diagnose(accounts);
  for (const Finding& finding : findings) {
    // Alert rules set a label "severity" of their own.
    const std::string labels = Label("check", finding.check) + "," +
                               Label("level", SeverityName(finding.severity));
    if (finding.vms.empty()) series.insert(labels);
    for (const SurveyedVm* vm : finding.vms)
      series.insert(VmLabels(vm->process) + "," + labels);
  }
  for (const std::string& labels : series)
    out.Add("finding", "A finding of pvslice check.", labels, 1);
  out.Add("findings", "How many findings pvslice check has.", "",
          findings.size());
  return out.Text();
}

}  // namespace pvslice::host
