// SPDX-License-Identifier: GPL-2.0-or-later
// The tracer of waits on Debian's kernels, with ftrace as the witness.
#define VIRTIO_RING_NO_LEGACY  // That part of its header is not valid C++.
#include <fcntl.h>
#include <linux/vhost.h>
#include <sched.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <iostream>
#include <set>

#include "absl/strings/match.h"
#include "base/affinity.h"
#include "base/interrupt.h"
#include "host/task.h"
#include "support/exporter.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"
#include "trial/wait_meter.h"
#include "waits/wait_tracer.h"

namespace pvslice::host {
namespace {

// In seconds and rising: each wait of these threads that ftrace has recorded.
std::vector<double> WaitsInFtrace(const Path& trace, const std::set<int>& ids) {
  std::map<int, double> since;
  std::vector<double> waits;
  std::ifstream lines(trace);
  for (std::string line; std::getline(lines, line);) {
    const size_t event = line.find(": sched_");
    if (event == std::string::npos) continue;
    const double now = std::stod(line.substr(line.rfind(' ', event)));
    const auto id = [&](const std::string& field) {
      return std::stoi(line.substr(line.find(field) + field.size()));
    };
    if (!absl::StrContains(line, "sched_switch")) {
      since.emplace(id(" pid="), now);
      continue;
    }
    since.erase(id(" prev_pid="));
    if (absl::StrContains(line, "prev_state=R")) since[id(" prev_pid=")] = now;
    const auto next = since.extract(id(" next_pid="));
    if (next && ids.contains(next.key())) waits.push_back(now - next.mapped());
  }
  std::ranges::sort(waits);
  return waits;
}

// A child that stands for a VM: it runs `body` and then sleeps, until this
// ends.
class StandIn {
 public:
  StandIn(const SystemFiles& files, const std::function<void()>& body)
      : vm_{.pid = fork()} {
    if (vm_.pid == 0) {
      body();
      for (;;) pause();
    }
    vm_.start_ticks =
        ReadTaskStat(files, absl::StrCat("proc/", vm_.pid)).start_ticks;
    usleep(50000);
  }
  ~StandIn() {
    kill(vm_.pid, SIGKILL);
    waitpid(vm_.pid, nullptr, 0);
  }

  const VmProcess& vm() const { return vm_; }

 private:
  VmProcess vm_;
};

class TracedWaits : public ScratchTest {
 protected:
  // One boot of the lab serves them all.
  void CheckEverything() {
    ASSERT_TRUE(SetAffinity(0, {1}));
    ASSERT_OK_AND_ASSIGN(tracer_, WaitTracer::Start(files_));
    CheckVhostWorkerCounts();
    CheckWaitOnTwoCpus();

    ServerBesideHog guests(scratch());
    ASSERT_OK(guests.StartServer());
    ASSERT_OK(guests.StartHog());
    VmScanner scanner(files_);
    RunningVms vms = scanner.Scan();
    ASSERT_EQ(vms.size(), 2U);
    if (vms[0]->pid != guests.hog().pid()) std::swap(vms[0], vms[1]);
    CheckAgainstFtrace(vms);
    CheckTrialsMeter(*vms[0], *vms[1]);
    CheckCommands();
  }

 private:
  VmWaits WaitsOf(const StandIn& child) {
    return tracer_->Read({&child.vm()}).at(child.vm().pid);
  }

  // Only the worker runs, once for each kick.
  void CheckVhostWorkerCounts() {
    constexpr uint64_t kKicks = 20;
    const Fd kick(eventfd(0, 0));
    const StandIn child(files_, [&] {
      const int vhost = open("/dev/vhost-net", O_RDWR);
      const vhost_vring_file queue = {.index = 1, .fd = kick.get()};
      ioctl(vhost, VHOST_SET_OWNER);
      ioctl(vhost, VHOST_SET_VRING_KICK, &queue);
    });
    EXPECT_EQ(WaitsOf(child).histogram.count(), 0U);
    for (uint64_t i = 0; i < kKicks; ++i) {
      ASSERT_EQ(eventfd_write(kick.get(), 1), 0);
      usleep(2000);
    }
    EXPECT_GE(WaitsOf(child).histogram.count(), kKicks);
  }

  // It waits behind md5sum on one CPU, and then behind us on the other.
  void CheckWaitOnTwoCpus() {
    constexpr absl::Duration kEach = absl::Milliseconds(20);
    const StandIn child(files_, [] { SetAffinity(0, {0}); });
    ASSERT_OK_AND_ASSIGN(const Process hog,
                         Process::Start({.argv = {"md5sum", "/dev/zero"}}));
    ASSERT_OK(Sleep(5 * kEach));
    WaitsOf(child);
    sched_param priority = {.sched_priority = 1};
    ASSERT_EQ(sched_setscheduler(0, SCHED_FIFO, &priority), 0);
    ASSERT_EQ(sched_setscheduler(hog.pid(), SCHED_FIFO, &priority), 0);
    ASSERT_TRUE(SetAffinity(hog.pid(), {0}));
    ASSERT_OK(Sleep(kEach));
    kill(child.vm().pid, SIGSTOP);  // It must run to stop.
    ASSERT_OK(Sleep(kEach));
    ASSERT_TRUE(SetAffinity(child.vm().pid, {1}));
    for (const auto end = MonotonicNow() + kEach; MonotonicNow() < end;) {
    }
    priority.sched_priority = 0;
    ASSERT_EQ(sched_setscheduler(0, SCHED_OTHER, &priority), 0);
    ASSERT_OK(Sleep(kEach));

    const VmWaits waits = WaitsOf(child);
    EXPECT_GT(waits.histogram.Quantile(1), absl::ToDoubleSeconds(2 * kEach));
    std::map<int, absl::Duration> blamed;
    for (const auto& [rival, ns] : waits.of_other_threads.named) {
      if (rival.kind == kRivalRealTime)
        blamed[rival.pid] = absl::Nanoseconds(ns);
    }
    EXPECT_GT(blamed[hog.pid()], 0.9 * kEach);
    EXPECT_GT(blamed[getpid()], 0.9 * kEach);
  }

  // The VMs are stopped at both ends, so that both traces see the same waits.
  void CheckAgainstFtrace(const RunningVms& vms) {
    const Path ftrace = "/sys/kernel/tracing";
    const auto signal = [&](int number, int milliseconds) {
      for (const VmProcess* vm : vms) kill(vm->pid, number);
      usleep(1000 * milliseconds);
    };
    signal(SIGSTOP, 100);
    const WaitsByVm before = tracer_->Read(vms);
    for (const char* event : {"sched_wakeup", "sched_switch"})
      std::ofstream(ftrace / "events/sched" / event / "enable") << 1;
    signal(SIGCONT, 600);
    signal(SIGSTOP, 100);
    std::ofstream(ftrace / "events/enable") << 0;
    for (const auto& [pid, waits] : tracer_->Read(vms)) {
      const std::vector<int> threads =
          files_.ListIds(absl::StrCat("proc/", pid, "/task"));
      ExpectAgreement(
          waits.Since(before.at(pid)).histogram,
          WaitsInFtrace(ftrace / "trace", {threads.begin(), threads.end()}));
    }
    signal(SIGCONT, 0);
  }

  static void ExpectAgreement(const WaitHistogram& ours,
                              const std::vector<double>& theirs) {
    ASSERT_GT(theirs.size(), 20U);
    const auto count = static_cast<double>(theirs.size());
    const double p99 = theirs[static_cast<size_t>(std::ceil(0.99 * count)) - 1];
    std::cout << "ftrace: " << count << " waits, p99 " << p99
              << " s; histogram: " << ours.count() << " waits, p99 "
              << ours.Quantile(0.99).value() << " s\n";
    EXPECT_NEAR(static_cast<double>(ours.count()), count, 0.05 * count);
    EXPECT_NEAR(ours.Quantile(0.99).value(), p99, 0.2 * p99);
  }

  // It measures the hog, which waits whenever the server runs. A server that
  // preempts at once has waited for no time at all in /proc.
  void CheckTrialsMeter(const VmProcess& hog, const VmProcess& server) {
    const std::unique_ptr<WaitMeter> meter = MakeWaitMeter(files_);
    EXPECT_EQ(meter->Metrics().front().name, "wait_p99");
    meter->Start(hog, {&server});
    usleep(100000);
    const std::map<std::string, double> metrics = meter->Stop(0.1);
    for (const char* name :
         {"wait_p99", "worst_neighbour_wait_p99", "vcpu_wait"})
      EXPECT_GT(metrics.at(name), 0) << name;
  }

  static void CheckCommands() {
    const Json report =
        Json::parse(RunTool({"check", "--json", "--interval", "0.3"}).output);
    // Which of the two waits more depends on the scheduler.
    Json vm = report.at("vms").at(0);
    Json other = report.at("vms").at(1);
    if (vm.at("waiting_percent") < other.at("waiting_percent")) vm.swap(other);
    ASSERT_EQ(vm.at("causes_traced"), true) << report;
    EXPECT_GT(vm.at("p99_wait_us"), 0);
    const Json& first = vm.at("causes").at(0);
    EXPECT_EQ(first.at("cause"), "other_vms");
    EXPECT_EQ(first.at("who"), Json::array({other.at("name")}));
    EXPECT_GT(first.at("percent"), 80);

    const std::string top =
        RunTool({"top", "--json", "--interval", "0.1", "--count", "1"}).output;
    EXPECT_GT(Json::parse(top.substr(0, top.find('\n'))).at("p99_wait_us"), 0);

    ASSERT_OK_AND_ASSIGN(const RunningExporter exporter, StartExporter("/"));
    ASSERT_OK(Sleep(absl::Milliseconds(300)));
    EXPECT_THAT(
        AskLoopback(exporter.port, "GET /metrics HTTP/1.0\r\n\r\n"),
        testing::ContainsRegex("wait_duration_seconds_count[^ ]* [1-9]"));
  }

  SystemFiles files_ = SystemFiles::Open("/").value();
  std::unique_ptr<WaitTracer> tracer_;
};

TEST_F(TracedWaits, AgreeWithFtraceAndNameTheCulpritOnLinux61) {
  MOVE_TO_LAB("--cpus", "2", "--linux", "debian-6.1");
  CheckEverything();
}

TEST_F(TracedWaits, AgreeWithFtraceAndNameTheCulpritOnLinux73) {
  MOVE_TO_LAB("--cpus", "2", "--linux", "debian-7.3");
  CheckEverything();
}

}  // namespace
}  // namespace pvslice::host
