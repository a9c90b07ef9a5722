// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/test_guest.h"

#include "base/interrupt.h"
#include "support/in_lab.h"
#include "support/testing.h"

namespace pvslice {
namespace {

constexpr absl::Duration kGuestPatience = absl::Seconds(60);

}  // namespace

Path BuiltImage(const std::string& name, const Recipe& recipe) {
  return BuildImageOf(Workspace::FromEnvironment().value(), name, recipe)
      .value();
}

GuestFiles PlainGuestFiles(const Launcher& launcher) {
  return {.qemu = Built("qemu"),
          .launcher = launcher,
          .neighbour_kernel = Built("kernel-7.3") + "/bzImage",
          .neighbour_initrd = Built("image")};
}

VmSpec TestGuestSpec(const Path& logs, const std::string& kernel) {
  return {.name = "the guest",
          .qemu = Built("qemu"),
          .kernel = Built(kernel) + "/bzImage",
          .initrd = Built("image"),
          .cpus = 2,
          .memory_mib = 128,
          .features = {.pv_slice = true},
          .console_log = logs / "guest.log",
          .host_cpus = {0}};
}

absl::StatusOr<std::unique_ptr<Vm>> BootTestGuest(const VmSpec& spec) {
  // As in the tool: writing to a QEMU that has ended is not fatal.
  CatchInterrupts();
  ASSIGN_OR_RETURN(std::unique_ptr<Vm> vm, Vm::Create(spec));
  RETURN_IF_ERROR(vm->Boot().status());
  return vm;
}

absl::StatusOr<int> RunScript(Vm& vm, const std::string& script) {
  return vm.Run({.argv = {"sh", "-ec", script}}, kGuestPatience);
}

request::Run TestLoad(const std::string& workload, const std::string& time,
                      int threads) {
  SettingTexts settings = {{"threads", absl::StrCat(threads)},
                           {"warmup", "20ms"}};
  if (!time.empty()) settings["time"] = time;
  return {{.workload = workload,
           .settings = WorkloadNamed(workload).Complete(settings).value(),
           .until_stopped = time.empty()}};
}

absl::Status StartLoad(Vm& vm, const request::Run& load) {
  RETURN_IF_ERROR(vm.Send(load));
  return vm.Expect<event::Begin>(kGuestPatience).status();
}

ServerBesideHog::ServerBesideHog(const Path& logs)
    : parent_(Cgroup::CreateRoot().value()),
      fleet_(PlainGuestFiles(), &parent_, {0}, logs, absl::Seconds(30)),
      guests_(fleet_
                  .Provide({{.cpus = 1, .memory_mib = 128},
                            {.seat = 1, .cpus = 1, .memory_mib = 128}})
                  .value()) {}

absl::Status ServerBesideHog::StartServer() {
  return StartLoad(server(), TestLoad("wake", "", 1));
}

absl::Status ServerBesideHog::StartHog() {
  return StartLoad(hog(), TestLoad("busy", "", 1));
}

absl::Status StartLockLoad(Vm& vm) { return StartLoad(vm, TestLoad("locks")); }

absl::Status StopLockLoad(Vm& vm) {
  RETURN_IF_ERROR(vm.Send(request::Stop()));
  RETURN_IF_ERROR(vm.Expect<event::End>(kGuestPatience).status());
  return vm.Expect<event::Result>(kGuestPatience).status();
}

absl::StatusOr<Counters> CountAWhile(const Vm& vm) {
  ASSIGN_OR_RETURN(const KvmStats stats, KvmStats::Attach(vm.pid()));
  ASSIGN_OR_RETURN(const Counters before, stats.Read());
  RETURN_IF_ERROR(Sleep(absl::Milliseconds(200)));
  ASSIGN_OR_RETURN(const Counters after, stats.Read());
  return Increase(before, after);
}

absl::Status CheckGrants(Vm& vm) {
  RETURN_IF_ERROR(StartLockLoad(vm));
  ASSIGN_OR_RETURN(Counters counted, CountAWhile(vm));
  RETURN_IF_ERROR(StopLockLoad(vm));
  // A depth that has gone wrong would show as grants that expire.
  if (counted["slice_returns"] > counted["slice_expiries"])
    return absl::OkStatus();
  return Failed(counted["slice_returns"], " grants were given back and ",
                counted["slice_expiries"], " expired");
}

}  // namespace pvslice
