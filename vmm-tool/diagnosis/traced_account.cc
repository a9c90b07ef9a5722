// SPDX-License-Identifier: GPL-2.0-or-later
#include "diagnosis/traced_account.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "diagnosis/account.h"

namespace pvslice::host {
namespace {

// The trace has only the waits that both began and ended during the watch.
constexpr double kLeastTracedPart = 0.5;

std::optional<Cause> CauseOf(RivalKind kind) {
  switch (kind) {
    case kRivalOwnVcpu:
      return Cause::kOwnVcpus;
    case kRivalOwnThread:
      return Cause::kOwnThreads;
    case kRivalOtherVm:
      return Cause::kOtherVms;
    case kRivalService:
      return Cause::kServices;
    case kRivalRealTime:
      return Cause::kRealTime;
    case kRivalInterrupts:
      return Cause::kInterrupts;
    default:
      return std::nullopt;
  }
}

// The trace shows who ran, and not that the VM's weight let them. So the weight
// keeps its estimated part of what other VMs and services explain.
void MoveToWeight(const ByCause& estimated, ByCause& parts) {
  const double weight = estimated.of(Cause::kWeight);
  if (weight <= 0) return;
  const double fraction = weight / (weight + estimated.of(Cause::kOtherVms) +
                                    estimated.of(Cause::kServices));
  for (const Cause cause : {Cause::kOtherVms, Cause::kServices}) {
    parts.of(Cause::kWeight) += fraction * parts.of(cause);
    parts.of(cause) *= 1 - fraction;
  }
}

}  // namespace

RivalNames::RivalNames(const Survey& survey) {
  for (const SurveyedVm& vm : survey.vms) vms_[vm.process.pid] = &vm;
  for (const BusyThread& thread : survey.work.threads)
    processes_[thread.owner] = &thread;
}

Occupant RivalNames::OccupantOf(const Rival& rival) const {
  const Cause cause = CauseOf(rival.kind).value_or(Cause::kServices);
  if (const auto vm = vms_.find(rival.pid); vm != vms_.end())
    return {.cause = cause, .name = vm->second->process.name, .vm = vm->second};
  if (const auto found = processes_.find(rival.pid); found != processes_.end())
    return {cause, found->second->process, found->second->service};
  // It has ended, or was too light for the survey.
  return {cause, rival.command.empty() ? absl::StrCat("PID ", rival.pid)
                                       : rival.command};
}

std::vector<Occupant> RivalNames::Heaviest(const Rivals& rivals) const {
  // The many processes of a build, say, are one culprit.
  std::map<std::pair<Cause, std::string>, std::pair<double, Occupant>> by_name;
  for (const auto& [rival, ns] : rivals.named) {
    const Occupant occupant = OccupantOf(rival);
    by_name.try_emplace({occupant.cause, occupant.name}, 0, occupant)
        .first->second.first += static_cast<double>(ns);
  }
  std::multimap<double, Occupant, std::greater<>> ranked;
  for (const auto& [name, weighed] : by_name) ranked.insert(weighed);
  return Culprits(ranked);
}

void ApplyTrace(const SurveyedVm& vm, const RivalNames& names,
                Account& account) {
  if (!vm.traced) return;
  const Rivals& rivals = vm.traced->of_vcpus;
  ByCause taken;
  for (int kind = 0; kind < kRivalKinds; ++kind) {
    if (const auto cause = CauseOf(static_cast<RivalKind>(kind)))
      taken.of(*cause) = static_cast<double>(rivals.by_kind[kind]) / 1e9;
  }
  const double idle = static_cast<double>(rivals.by_kind[kRivalIdle]) / 1e9;
  const double seen = taken.total() + idle;
  if (seen <= 0 || seen < kLeastTracedPart * vm.usage.wait_seconds()) return;

  // The scheduler's tracepoints show neither of these. They are why a CPU
  // seems idle while a vCPU waits, so they come out of that time first.
  const ByCause estimated = std::exchange(account.explained, {});
  ByCause& parts = account.explained;
  for (const Cause cause : {Cause::kQuota, Cause::kHypervisor})
    parts.of(cause) = estimated.of(cause);
  const double untraceable = parts.total();
  const double by_rivals =
      std::max(0.0, 1 - std::max(untraceable, idle / seen));
  for (size_t i = 0; i < kCauses; ++i) {
    if (taken[i] > 0) parts[i] += by_rivals * taken[i] / taken.total();
  }
  MoveToWeight(estimated, parts);
  account.unexplained = std::max(0.0, 1 - parts.total());
  account.held_up_when_woken =
      vm.waits_when_woken() &&
      by_rivals + parts.of(Cause::kQuota) >= kHeldUpPart;
  account.traced = true;

  // The trace does not tell the VM's own threads apart.
  std::erase_if(account.culprits, [](const auto& named) {
    return named.first != Cause::kOwnThreads;
  });
  for (const Occupant& culprit : names.Heaviest(rivals))
    account.culprits[culprit.cause].push_back(culprit);
}

}  // namespace pvslice::host
