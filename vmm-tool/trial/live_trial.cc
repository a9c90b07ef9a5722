// SPDX-License-Identifier: GPL-2.0-or-later
#include "trial/live_trial.h"

#include <algorithm>
#include <random>

#include "absl/strings/str_format.h"
#include "base/interrupt.h"
#include "base/printable.h"
#include "base/status.h"
#include "control/applied_policy.h"
#include "control/borrowed_policy.h"
#include "control/lease.h"
#include "host/task.h"
#include "results/kvm_counters.h"
#include "results/metric.h"
#include "results/quantity.h"
#include "results/store.h"
#include "trial/trial_header.h"

namespace pvslice::host {
namespace {

// Measures blocks of one VM, whose policy the caller has borrowed.
class BlockRunner {
 public:
  BlockRunner(const SystemFiles& files, const LiveTrial& trial,
              const BackEnd& back_end, WaitMeter& meter, const VmProcess& vm)
      : trial_(trial),
        back_end_(back_end),
        meter_(meter),
        files_(files),
        scanner_(files),
        vm_(vm),
        given_(back_end.Given(trial.on)) {
    for (const KvmCounter& counter : kKvmCounters)
      counters_.emplace_back(counter.name);
    // A guest that does not report its locks would seem never to be preempted
    // in one.
    if (vm.LacksPvSlice()) std::erase(counters_, "holder_preemptions");
  }

  absl::StatusOr<Sample> Measure(bool on) {
    const Mechanisms policy = on ? trial_.on : 0;
    RETURN_IF_ERROR(CheckRunning());
    RETURN_IF_ERROR(back_end_.Choose(vm_.pid, policy));
    RETURN_IF_ERROR(Sleep(trial_.warmup));
    // Neighbours come and go, and so do vCPUs and limits.
    RunningVms neighbours = scanner_.Scan();
    const auto found = std::ranges::find(neighbours, vm_.pid, &VmProcess::pid);
    if (found == neighbours.end()) return Ended();
    const VmProcess& vm = **found;
    neighbours.erase(found);

    Sample sample = {.case_name = kTrialCase,
                     .variant = on ? kTrialOn : kTrialOff};
    const Counters before = back_end_.CountersOf(vm, counters_);
    meter_.Start(vm, neighbours);
    const absl::Duration start = MonotonicNow();
    absl::StatusOr<ProbeResult> probed = ProbeResult();
    if (trial_.probe.empty()) {
      RETURN_IF_ERROR(Sleep(trial_.time));
    } else {
      probed = RunProbe(trial_.probe, trial_.time, trial_.probe_timeout);
    }
    sample.seconds = absl::ToDoubleSeconds(MonotonicNow() - start);
    sample.metrics = meter_.Stop(sample.seconds);
    sample.counters = Increase(before, back_end_.CountersOf(vm, counters_));
    RETURN_IF_ERROR(CheckRunning());
    RETURN_IF_ERROR(WithContext(probed.status(), "the probe"));
    RETURN_IF_ERROR(CheckUndisturbed(policy));
    if (!on && meter_.HardlyWaited(sample.metrics))
      sample.warnings.emplace_back(
          "The VM hardly waited for a CPU, so there was little to gain.");
    sample.metrics.merge(probed->metrics);
    sample.output = std::move(probed->output);
    return sample;
  }

 private:
  absl::Status Ended() const {
    return Failed(vm_.name, " has ended or migrated");
  }

  absl::Status CheckRunning() const {
    const std::string process = absl::StrCat("proc/", vm_.pid);
    return files_.Has(process) &&
                   ReadTaskStat(files_, process).start_ticks == vm_.start_ticks
               ? absl::OkStatus()
               : Ended();
  }

  absl::Status CheckUndisturbed(Mechanisms policy) const {
    const std::optional<VmPolicy> now = back_end_.PolicyOf(vm_.pid);
    if (back_end_.Given(trial_.on) != given_ || (now && now->own != policy))
      return Failed("something else has changed what ", vm_.name,
                    " gets; see `pvslice policy`");
    if (now && policy != 0 && now->effective == 0)
      return CannotRunHere("no vCPU of ", vm_.name,
                           " has run yet; let the VM start first");
    return absl::OkStatus();
  }

  const LiveTrial& trial_;
  const BackEnd& back_end_;
  WaitMeter& meter_;
  const SystemFiles& files_;
  VmScanner scanner_;
  const VmProcess& vm_;
  const Mechanisms given_;
  std::vector<std::string> counters_;
};

absl::Status RunBlocks(const LiveTrial& trial, const Metric& headline,
                       BlockRunner& runner, ResultsWriter& writer,
                       std::ostream& progress) {
  const std::vector<bool> blocks = TrialBlocks(trial.runs, trial.seed);
  for (size_t i = 0; i < blocks.size(); ++i) {
    ASSIGN_OR_RETURN(Sample sample, runner.Measure(blocks[i]));
    sample.run = static_cast<int>(i / 2) + 1;
    RETURN_IF_ERROR(writer.Append(sample));
    const auto value = sample.metrics.find(headline.name);
    progress << absl::StrFormat(
        "[%d/%d] %s: %s %s\n", i + 1, blocks.size(), sample.variant,
        Printable(headline.title),
        value == sample.metrics.end()
            ? "not reported"
            : FormatQuantity(value->second, headline.unit));
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<bool> TrialBlocks(int runs, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<bool> blocks;
  for (int run = 0; run < runs; ++run) {
    const bool on_first = random() % 2 == 1;
    blocks.insert(blocks.end(), {on_first, !on_first});
  }
  return blocks;
}

absl::Status RunLiveTrial(const SystemFiles& files, const LiveTrial& trial,
                          std::ostream& progress) {
  const Path& root = files.root();
  ASSIGN_OR_RETURN(const BackEndPtr back_end, RequireBackEnd(root));
  VmScanner scanner(files);
  const RunningVms all = scanner.Scan();
  ASSIGN_OR_RETURN(const VmProcess* vm, FindVm(all, trial.vm));
  if (back_end->Given(trial.on) == 0)
    return CannotRunHere("this host would give ", vm->name,
                         " nothing while it is on; `pvslice policy` says why");
  if (HasSamples(trial.out))
    return BadInput(trial.out.string(),
                    " holds results already; name another --out");
  ASSIGN_OR_RETURN(const auto lease, Lease::Acquire(root));

  const std::unique_ptr<WaitMeter> meter = MakeWaitMeter(files);
  TrialFacts facts = {*vm, all.size(), *back_end, *meter};
  if (!trial.probe.empty()) {
    const absl::StatusOr<ProbeResult> probed =
        RunProbe(trial.probe, absl::ZeroDuration(), trial.probe_timeout);
    RETURN_IF_ERROR(WithContext(probed.status(), "the probe"));
    facts.probed = *probed;
  }
  ASSIGN_OR_RETURN(const RunHeader header,
                   MakeTrialHeader(files, trial, facts));
  ASSIGN_OR_RETURN(ResultsWriter writer,
                   ResultsWriter::Create(trial.out, header));
  {
    // Nobody may change the policy between our reading and our record of it.
    ASSIGN_OR_RETURN(const Fd lock, LockPolicies(root));
    const std::optional<VmPolicy> policy = back_end->PolicyOf(vm->pid);
    if (!policy) return Failed(vm->name, " has ended or migrated");
    RETURN_IF_ERROR(RecordBorrowedPolicy(root, *vm, policy->own));
  }
  progress << "The trial of " << Printable(vm->name) << " takes about "
           << absl::Ceil(2 * trial.runs * (trial.warmup + trial.time),
                         absl::Seconds(1))
           << ". Ctrl-C ends it early, and puts the policy back.\n";
  BlockRunner runner(files, trial, *back_end, *meter, *vm);
  absl::Status status = RunBlocks(
      trial, DescribeMetric(header.headline, header), runner, writer, progress);
  status.Update(ReturnBorrowedPolicy(root));
  return status;
}

}  // namespace pvslice::host
