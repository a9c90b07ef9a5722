// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/soak.h"

#include <array>
#include <iostream>
#include <random>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/affinity.h"
#include "base/environment.h"
#include "base/interrupt.h"
#include "base/printable.h"
#include "base/status.h"
#include "build/image.h"
#include "build/kernel.h"
#include "build/qemu.h"
#include "control/back_end.h"
#include "control/switches.h"
#include "experiment/guests.h"
#include "results/kvm_counters.h"
#include "vm/kvm_stats.h"
#include "vm/vm.h"

namespace pvslice {
namespace {

constexpr int kSoakGuests = 2;
constexpr int kSoakVcpus = 4 * kSoakCpus / kSoakGuests;
constexpr absl::Duration kRound = absl::Minutes(1);
// Emulated twice over, with KASAN and lockdep on both levels.
absl::Duration Patience() { return absl::Minutes(15) / LabSlowdown(); }

struct Tortured {
  std::unique_ptr<Vm> vm;
  KvmStats stats;
};

absl::Status Shell(Vm& vm, const std::string& script) {
  // One stuck vCPU can hang the command and leave the agent be.
  ASSIGN_OR_RETURN(
      const int status,
      vm.Run({.argv = {"sh", "-c", script}, .limit = Patience()}, Patience()));
  return status == 0 ? absl::OkStatus()
                     : Failed(vm.spec().name, ": `", script, "` failed; see ",
                              vm.spec().console_log.string());
}

absl::StatusOr<std::vector<Tortured>> BootGuests(const SoakFiles& files,
                                                 const Path& logs) {
  std::vector<Tortured> guests;
  for (int i = 1; i <= kSoakGuests; ++i) {
    const std::string name = absl::StrCat("guest", i);
    std::cerr << "booting " << name << "\n";
    ASSIGN_OR_RETURN(std::unique_ptr<Vm> vm,
                     Vm::Create({.name = name,
                                 .qemu = files.qemu,
                                 .kernel = files.kernel,
                                 .initrd = files.initrd,
                                 .cpus = kSoakVcpus,
                                 .memory_mib = 512,
                                 .append = kOwnRseqArea,
                                 .features = {.pv_slice = true},
                                 .console_log = logs / (name + ".log"),
                                 .host_cpus = AllowedCpus(kSoakCpus),
                                 .boot_timeout = Patience()}));
    RETURN_IF_ERROR(host::AllowEveryMechanism(vm->pid()));
    ASSIGN_OR_RETURN(KvmStats stats, KvmStats::Attach(vm->pid()));
    RETURN_IF_ERROR(vm->Boot().status());
    RETURN_IF_ERROR(Shell(*vm, "insmod /torture.ko"));
    guests.push_back({std::move(vm), std::move(stats)});
  }
  return guests;
}

// Real time, which a slowed lab's clock is not.
absl::Duration RealNow() { return MonotonicNow() * LabSlowdown(); }

absl::Status FlipSwitches(const std::stop_token& stop, uint64_t seed,
                          host::HostSwitches& switches) {
  std::mt19937_64 random(seed);
  const auto one_of = [&](const std::vector<std::string>& values) {
    return values[random() % values.size()];
  };
  while (!stop.stop_requested()) {
    const Parameters flipped = {
        {"slice_ns", one_of({"0", "1", "5000", "50000", "100000", "100000"})},
        {"ranked_yield", one_of({"Y", "Y", "N"})},
        {"wake_boost", one_of({"Y", "Y", "N"})},
        {"co_start", one_of({"Y", "Y", "N"})},
        {"spread", one_of({"Y", "Y", "N"})},
        {"borrow_ns", one_of({"50000", "500000"})}};
    RETURN_IF_ERROR(switches.Apply(0, flipped));
    RETURN_IF_ERROR(Sleep(absl::Milliseconds(random() % 500) / LabSlowdown()));
  }
  return absl::OkStatus();
}

// Each guest tortures one kind of kernel lock beside a workload in user space.
absl::Status StartTorture(Vm& vm, size_t turn) {
  constexpr std::array<const char*, 5> kLocks = {
      "spin_lock", "rw_lock", "mutex_lock", "spin_lock_irq", "rwsem_lock"};
  RETURN_IF_ERROR(
      Shell(vm, absl::StrCat("insmod /locktorture.ko torture_type=",
                             kLocks[turn % kLocks.size()],
                             " nwriters_stress=4 stutter=0 shuffle_interval=0 "
                             "rt_boost=0 long_hold=1 verbose=0")));
  Job job = {.workload = turn % 2 == 0 ? "futex" : "user-locks",
             .user_lock = "asking",
             .until_stopped = true};
  ASSIGN_OR_RETURN(job.settings,
                   WorkloadNamed(job.workload)
                       .Complete({{"threads", absl::StrCat(kSoakVcpus + 1)},
                                  {"warmup", "0"}}));
  RETURN_IF_ERROR(vm.Send(request::Run{job}));
  return vm.Expect<event::Begin>(Patience()).status();
}

absl::Status StopTorture(Vm& vm) {
  RETURN_IF_ERROR(vm.Send(request::Stop()));
  RETURN_IF_ERROR(vm.Expect<event::End>(Patience()).status());
  RETURN_IF_ERROR(vm.Expect<event::Result>(Patience()).status());
  // Lockdep turns itself off at its first finding, or when its tables are full.
  return Shell(
      vm, "rmmod locktorture && grep -q 'debug_locks: *1' /proc/lockdep_stats");
}

absl::Status CheckLogs(const std::vector<Tortured>& guests) {
  ASSIGN_OR_RETURN(const std::string host, OutputOf({.argv = {"dmesg"}}));
  std::map<std::string, std::string> logs = {{"the host", host}};
  for (const Tortured& guest : guests) {
    ASSIGN_OR_RETURN(logs[guest.vm->spec().console_log],
                     ReadFile(guest.vm->spec().console_log));
  }
  for (const auto& [name, log] : logs) {
    if (const std::string line = FirstComplaint(log); !line.empty())
      return Failed(name, " says: ", Printable(line));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Summary(const std::vector<Tortured>& guests) {
  Counters totals;
  for (const Tortured& guest : guests) {
    ASSIGN_OR_RETURN(const Counters counters, guest.stats.Read());
    for (const auto& [name, count] : counters) totals[name] += count;
  }
  for (const char* name : {"slice_grants", "borrowed_runs", "wake_boosts"}) {
    if (totals[name] == 0)
      return Failed("there were no ", name,
                    ", so the soak shows nothing; give it a longer --time");
  }
  std::string text;
  for (const KvmCounter& counter : kKvmCounters)
    absl::StrAppend(&text, counter.name, " ", totals[counter.name], "\n");
  return absl::StrCat(text, "slice_user_grants ", totals["slice_user_grants"],
                      "\n");
}

}  // namespace

std::string FirstComplaint(std::string_view log) {
  for (absl::string_view line :
       absl::StrSplit(absl::string_view(log.data(), log.size()), '\n')) {
    // The last two are locktorture's.
    for (const char* sign :
         {"WARNING:", "BUG:", "Oops", "detected stall", "blocked for more than",
          "!!!", "End of test: FAILURE"}) {
      if (absl::StrContains(line, sign)) return std::string(line);
    }
  }
  return "";
}

absl::StatusOr<SoakFiles> BuildSoakFiles(const Workspace& workspace) {
  ASSIGN_OR_RETURN(const Path kernel, BuildKernel(workspace));
  SoakFiles files = {.kernel = kernel / "bzImage"};
  ASSIGN_OR_RETURN(files.qemu, BuildQemu(workspace));
  ASSIGN_OR_RETURN(
      files.initrd,
      BuildImageOf(workspace, "image-soak",
                   {.files = {{"torture.ko", kernel / "torture.ko"},
                              {"locktorture.ko", kernel / "locktorture.ko"}}}));
  return files;
}

absl::StatusOr<std::string> Soak(const SoakFiles& files, absl::Duration time,
                                 uint64_t seed, const Path& logs) {
  if (host::MechanismsOfHost() != host::kAllMechanisms)
    return CannotRunHere(
        "the soak needs a host kernel with our patches; add --lab to use an "
        "emulated one");
  ASSIGN_OR_RETURN(host::HostSwitches switches, host::HostSwitches::Acquire());
  ASSIGN_OR_RETURN(const std::vector<Tortured> guests, BootGuests(files, logs));
  absl::Status flipped;
  std::jthread flipper([&](const std::stop_token& stop) {
    flipped = FlipSwitches(stop, seed, switches);
  });
  const absl::Duration start = RealNow();
  size_t turn = 0;
  for (absl::Duration done; done < time; ++turn) {
    for (size_t i = 0; i < guests.size(); ++i)
      RETURN_IF_ERROR(StartTorture(*guests[i].vm, turn + i));
    RETURN_IF_ERROR(Sleep(std::min(kRound, time - done) / LabSlowdown()));
    for (const Tortured& guest : guests)
      RETURN_IF_ERROR(StopTorture(*guest.vm));
    RETURN_IF_ERROR(CheckLogs(guests));
    done = std::min(time, absl::Trunc(RealNow() - start, absl::Seconds(1)));
    std::cerr << "[" << done << "/" << time << "] no warning\n";
  }
  flipper.request_stop();
  flipper.join();
  RETURN_IF_ERROR(flipped);
  return Summary(guests);
}

}  // namespace pvslice
