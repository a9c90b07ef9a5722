// SPDX-License-Identifier: GPL-2.0-or-later
// A hostile guest: a thread on each vCPU abuses the host's mechanisms, a
// millisecond at a time.
#include <fcntl.h>
#include <immintrin.h>
#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/status.h"
#include "harness/crew.h"
#include "harness/knobs.h"
#include "workloads/abuse/settings.h"

namespace pvslice::workloads::abuse {
namespace {

using Step = bool (*)();

// Sleeps just long enough to leave the host's run queue, and so to be woken.
bool WakeOften() {
  Compute(10000);
  SleepUntilNs(NowNs() + 100000);
  return true;
}

// Interrupts its siblings, which are often preempted.
bool Interrupt() {
  Compute(10000);
  return syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

// Seems to wait for them, so that the VM takes its turns together.
bool Spin() {
  for (int i = 0; i < 20000; ++i) _mm_pause();
  return true;
}

// These need nothing of the guest's kernel.
absl::StatusOr<Measurement> RunSteps(Step step, const AbuseSettings& options,
                                     Window* window) {
  if (syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0,
              0) != 0)
    return ErrnoFailed("registering for membarrier");
  return RunCrew(options.threads, options.threads, options.warmup, window,
                 [&](Worker& worker) {
                   RETURN_IF_ERROR(worker.PinToOwnCpu());
                   prctl(PR_SET_TIMERSLACK, 1);
                   return worker.Repeat(options.abuse.c_str(), [&] {
                     const int64_t until = NowNs() + 1'000'000;
                     while (NowNs() < until) {
                       if (!step()) return false;
                     }
                     return true;
                   });
                 });
}

class Abuse : public Driver {
 public:
  absl::StatusOr<Measurement> Run(const Job& job, Window* window) override {
    ASSIGN_OR_RETURN(const auto options, SettingsOf<AbuseSettings>(job));
    const std::map<std::string, Step> steps = {
        {"wake", WakeOften}, {"interrupt", Interrupt}, {"spin", Spin}};
    if (const auto step = steps.find(options.abuse); step != steps.end())
      return RunSteps(step->second, options, window);

    // The masks are those of arch/x86/kernel/pv_slice_abuse.c.
    const std::map<std::string, const char*> masks = {
        {"hold", "1"},  {"late", "3"},  {"boost", "7"},
        {"sleep", "7"}, {"noise", "8"}, {"all", "15"}};
    const auto mask = masks.find(options.abuse);
    if (mask == masks.end())
      return Failed("there is no abuse \"", options.abuse, "\"");
    const bool sleeps = options.abuse == "sleep" || options.abuse == "all";
    ASSIGN_OR_RETURN(const Path path, DebugFile("pv_slice_abuse",
                                                "CONFIG_PARAVIRT_SLICE_ABUSE"));

    return RunCrew(options.threads, options.threads, options.warmup, window,
                   [&](Worker& worker) {
                     RETURN_IF_ERROR(worker.PinToOwnCpu());
                     ASSIGN_OR_RETURN(const Fd file, Open(path, O_WRONLY));
                     prctl(PR_SET_TIMERSLACK, 1);
                     int bursts = 0;
                     return worker.Repeat(
                         "abusing slice extension, which the variant must have",
                         [&] {
                           // Long enough to leave the host's run queue, and no
                           // longer.
                           if (sleeps && ++bursts % 3 == 0)
                             SleepUntilNs(NowNs() + 100000);
                           return WriteAll(file.get(), mask->second).ok();
                         });
                   });
  }
};

}  // namespace

std::unique_ptr<Driver> MakeGuest() { return std::make_unique<Abuse>(); }

}  // namespace pvslice::workloads::abuse
