// SPDX-License-Identifier: GPL-2.0-or-later
// Who had a waiting VM's CPUs, on hosts that change between two readings.
#include <sched.h>

#include "absl/strings/str_split.h"
#include "monitoring/prometheus.h"
#include "support/made_up_host.h"

namespace pvslice::host {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class WatchedHost : public HostTest {
 protected:
  // What check says of the next `kUptime` seconds, in which `happen` moves
  // the counters.
  Survey Watch(const std::function<void()>& happen) {
    const Surveyor surveyor(files());
    Write("proc/uptime", absl::StrCat(2 * kUptime, ".00 0\n"));
    happen();
    return surveyor.SinceFirstReading(absl::Seconds(kUptime));
  }

  double PartOf(Cause cause) const {
    const Survey survey = Surveyor(files()).SinceStart();
    return Accounts(survey).Part(&survey.vms.at(0), cause);
  }

  // Each CPU's seconds since boot.
  void WriteCpus(int tasks, int interrupts, int stolen) {
    std::string text = "cpu  1 1 1 1 1 1 1 1 0 0\n";
    for (int cpu = 0; cpu < 4; ++cpu) {
      absl::StrAppendFormat(&text, "cpu%d %d00 0 0 7 0 0 %d00 %d00 0 0\n", cpu,
                            tasks, interrupts, stolen);
    }
    Write("proc/stat", text);
  }
};

TEST_F(WatchedHost, WaitIsSplitByWhoRanAndFindingsAreRanked) {
  Add({.allowed = {"1"}, .run_seconds = 20, .wait_seconds = 80});
  Add({.pid = 200,
       .name = "db",
       .allowed = {"1"},
       .run_seconds = 20,
       .wait_seconds = 0});
  AddTask({.name = "xz",
           .allowed = "1",
           .run_seconds = 60,
           .unit = "backup.service"});
  AddTask({.tid = 950, .name = "elsewhere", .allowed = "5", .run_seconds = 99});
  EXPECT_THAT(PartOf(Cause::kServices), DoubleNear(0.75, 0.01));
  EXPECT_THAT(PartOf(Cause::kOtherVms), DoubleNear(0.25, 0.01));
  EXPECT_EQ(Checks().at(0), "host-load");
  EXPECT_THAT(Text(),
              AllOf(HasSubstr("75%  host services: xz (backup.service)\n"),
                    HasSubstr("25%  other VMs: db\n"),
                    HasSubstr("set-property backup.service CPUQuota"),
                    Not(HasSubstr("elsewhere"))));
}

TEST_F(WatchedHost, WorkThatLeavesCpusIdleExplainsLittle) {
  Add({.allowed = {"0-7"}, .run_seconds = 50, .wait_seconds = 50});
  AddTask({.allowed = "0-7", .run_seconds = 90});
  EXPECT_LT(PartOf(Cause::kServices), 0.02);
  EXPECT_THAT(Text(), HasSubstr("Most of the waiting is unexplained"));
}

TEST_F(WatchedHost, EachKindOfThreadHasItsOwnCheck) {
  Add(Starved({.allowed = {"1"}}));
  for (const auto& [task, check] : std::vector<std::pair<Task, std::string>>{
           {{.name = "poller", .policy = SCHED_FIFO}, "real-time-load"},
           {{.name = "ksoftirqd/1"}, "interrupt-load"},
           {{.name = "irq/61-nvme0", .policy = SCHED_FIFO}, "interrupt-load"},
           {{.name = "vhost-100"}, "vmm-threads"},
           {{.pid = 100, .name = "IO disk0"}, "vmm-threads"}}) {
    Remove("proc/900");
    AddTask(task);
    EXPECT_THAT(Checks(), ElementsAre(check)) << task.name;
    EXPECT_THAT(Text(), HasSubstr(task.name));
  }
}

TEST_F(WatchedHost, OnlyWorkDuringTheWatchIsBlamed) {
  Add({.allowed = {"1"}, .run_seconds = 0, .wait_seconds = 0});
  AddTask({.name = "earlier", .run_seconds = 99});
  const Survey survey = Watch([&] {
    Add(Starved({.allowed = {"1"}}));
    AddTask({.tid = 950, .name = "new"});
  });
  EXPECT_THAT(DiagnosisAsText(survey), AllOf(HasSubstr("host services: new\n"),
                                             Not(HasSubstr("earlier"))));
}

TEST_F(WatchedHost, CpuTimeThatNoThreadHasIsUnseenWork) {
  Add(Starved({}));
  WriteCpus(100, 0, 0);
  EXPECT_THAT(PartOf(Cause::kUnseen), DoubleNear(1, 0.01));
  EXPECT_THAT(Text(), HasSubstr("short-lived"));
}

TEST_F(WatchedHost, StealAndInterruptsCountThoughNoVcpuWaits) {
  Add({.run_seconds = 65});
  WriteCpus(65, 2, 3);
  EXPECT_THAT(Checks(), IsEmpty());
  WriteCpus(65, 0, 30);
  EXPECT_THAT(Checks(), ElementsAre("host-steal"));
  WriteCpus(65, 30, 0);
  EXPECT_THAT(Checks(), ElementsAre("interrupt-load"));
}

TEST_F(WatchedHost, VcpuThatNeverRunsWaitsInCheckAndTop) {
  Add({.allowed = {"1"}, .stat = {{3, "R"}}});
  Top top(files(), TopDetail::kEverything);
  top.Refresh(absl::Seconds(1));
  // In a copy nothing moves, the clock included.
  EXPECT_EQ(top.Refresh(absl::Seconds(2)).at(0).rates->wait_percent, 0);
  const Survey survey = Watch([&] { AddTask({.run_seconds = 100}); });
  EXPECT_EQ(survey.vms.at(0).wait_fraction(), 1);
  EXPECT_THAT(DiagnosisAsText(survey), HasSubstr("got no CPU at all"));
  const TopRow row = top.Refresh(absl::Seconds(5)).at(0);
  EXPECT_EQ(row.rates->wait_percent, 100);
  EXPECT_EQ(row.longest_stall, 3);
}

TEST_F(WatchedHost, OneStarvedVcpuOfManyIsNoticed) {
  Add({.allowed = std::vector<std::string>(8, "0-7")});
  Write("proc/100/task/101/schedstat", "50000000000 50000000000 9\n");
  EXPECT_TRUE(Surveyor(files()).SinceStart().vms.at(0).waits);
}

TEST_F(WatchedHost, LongestStallIsShownOrItsAbsenceExplained) {
  Add(Starved({.allowed = {"2", "2"}}));
  EXPECT_THAT(Text(), HasSubstr("kernel.sched_schedstats=1"));
  for (const char* key : {"wait_max", "se.statistics.wait_max"}) {
    Write("proc/100/task/102/sched",
          absl::StrCat("x\n", key, "   :  3500.25\n"));
    EXPECT_THAT(Text(), HasSubstr("web once waited 3.5 s"));
  }
}

TEST_F(WatchedHost, IsolatedCpusStrandTheVcpusThatMayLeaveThem) {
  Add({.allowed = {"4-7", "4-7"},
       .run_seconds = 50,
       .wait_seconds = 50,
       .stat = {{39, "5"}}});
  Write("sys/fs/cgroup/cpuset.cpus.isolated", "4-7\n");
  EXPECT_THAT(Checks(), ElementsAre("isolated-cpus"));
  EXPECT_THAT(PartOf(Cause::kOwnVcpus), DoubleNear(1, 0.01));
}

TEST_F(WatchedHost, WideVmAtTheUsualWeightLosesByIt) {
  Add({.allowed = {"0-1", "0-1"}, .run_seconds = 33, .wait_seconds = 67});
  for (const int pid : {200, 300})
    Add({.pid = pid,
         .allowed = {"0-1"},
         .run_seconds = 67,
         .wait_seconds = 33});
  EXPECT_THAT(Checks(), ElementsAre("crowded-cpuset", "weight-per-vcpu"));
  EXPECT_THAT(PartOf(Cause::kWeight), DoubleNear(0.25, 0.02));
}

TEST_F(WatchedHost, QuotaNamesTheOtherThreadsThatSpendIt) {
  Add({.allowed = {"0-7"}, .run_seconds = 60, .wait_seconds = 40});
  AddTask(
      {.pid = 100, .name = "IO disk0", .allowed = "0-7", .run_seconds = 40});
  Write("proc/100/task/900/cgroup", "0::/machine.slice/100.scope\n");
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.max", "100000 100000\n");
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.stat",
        "nr_periods 1000\nnr_throttled 500\nthrottled_usec 40000000\n");
  EXPECT_THAT(PartOf(Cause::kQuota), DoubleNear(1, 0.01));
  EXPECT_THAT(Text(), AllOf(HasSubstr("spend 40% of it: IO disk0"),
                            Not(HasSubstr("no more vCPUs"))));
}

TEST_F(WatchedHost, SwapCountsOnlyWhileItIsRead) {
  Add({});
  Write("proc/100/status", "VmSwap:\t 2097152 kB\n");
  EXPECT_THAT(Checks(), IsEmpty());
  Write("proc/pressure/memory",
        "some avg10=1 avg60=1 avg300=1 total=30000000\n");
  EXPECT_THAT(Checks(), ElementsAre("memory-pressure"));
  Add({.stat = {{12, "9000"}}});
  EXPECT_THAT(Checks(), ElementsAre("swapped-out"));
}

TEST_F(WatchedHost, SplitLockIsToldFromOtherSleep) {
  Add({});
  Write("proc/100/task/101/wchan", "msleep_interruptible");
  // As the exporter sees it, which may not read stacks.
  EXPECT_THAT(Checks(), ElementsAre("split-lock"));
  Write("proc/100/task/101/stack", "[<0>] some_driver+0x1/0x2\n");
  EXPECT_THAT(Checks(), IsEmpty());
  Write("proc/100/task/101/stack", "[<0>] split_lock_warn+0x1/0x2\n");
  EXPECT_THAT(Checks(), ElementsAre("split-lock"));
}

TEST_F(WatchedHost, MissingVgifMattersOnlyToGuestsThatNest) {
  Add({});
  Write("sys/module/kvm_amd/parameters/vgif", "0\n");
  Write("sys/kernel/debug/kvm/100-9/nested_run", "0\n");
  EXPECT_THAT(Checks(), IsEmpty());
  Write("sys/kernel/debug/kvm/100-9/nested_run", "70000\n");
  Write("sys/module/kvm_amd/parameters/npt", "N\n");
  EXPECT_THAT(Checks(), ElementsAre("shadow-paging", "no-vgif"));
}

TEST_F(WatchedHost, QemuWithoutKvmIsAFindingButNotAKvmGuest) {
  Add({.named_threads = false, .stat = {{14, "900"}, {43, "0"}}});
  EXPECT_THAT(Checks(), ElementsAre("emulated"));
  EXPECT_THAT(VmScanner(files()).Scan(), IsEmpty());
  Add({.options = {"-enable-kvm"},
       .named_threads = false,
       .stat = {{14, "900"}, {43, "0"}}});
  EXPECT_THAT(Checks(), IsEmpty());
}

TEST_F(WatchedHost, IdleGuestThatPollsIsWorthAdvice) {
  Add({.allowed = {"0-7"}});
  Write("sys/kernel/debug/kvm/100-9/halt_poll_success_ns", "80000000000\n");
  EXPECT_THAT(Text(), HasSubstr("advice: halt-polling (web)"));
}

TEST_F(WatchedHost, LockdownIsNamedAsWhatHidesTheCounters) {
  Write("sys/kernel/debug/kvm/exits", "1\n");
  Write("sys/kernel/security/lockdown", "[none] integrity confidentiality\n");
  EXPECT_EQ(Feature("kvm_counters"), "on: ");
  Write("sys/kernel/security/lockdown", "none [integrity] confidentiality\n");
  EXPECT_THAT(Feature("kvm_counters"), HasSubstr("absent: kernel lockdown"));
}

TEST_F(WatchedHost, CountersAreFoundUnderTheThreadThatMadeTheVm) {
  Add({.program = "cloud-hypervisor", .named_threads = false});
  AddTask({.pid = 100, .name = "vmm"});
  Write("sys/kernel/debug/kvm/900-7/pause_exits", "3\n");
  EXPECT_EQ(VmScanner(files()).Scan().at(0)->stats_folder,
            "sys/kernel/debug/kvm/900-7");
}

TEST_F(WatchedHost, SettingsInAFileAreReadOrSaidToBeUnread) {
  Write("sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0,4\n");
  Write("sys/devices/system/cpu/cpu4/topology/thread_siblings_list", "0,4\n");
  Add({.allowed = {"0", "4"},
       .options = {"-readconfig", "/run/incus/web/qemu.conf"}});
  EXPECT_THAT(Checks(), IsEmpty());
  EXPECT_THAT(Text(), HasSubstr("QEMU's settings in /run/incus/web/qemu.conf"));
  Write("proc/100/root/run/incus/web/qemu.conf",
        "[smp-opts]\r\n  threads = \"1\"\r\n");
  EXPECT_THAT(Text(), HasSubstr("incus config set web limits.cpu"));
  Write("proc/100/root/run/incus/web/qemu.conf",
        "# x\n[smp-opts]\nthreads = \"2\"\n");
  EXPECT_THAT(Checks(), IsEmpty());
}

TEST_F(WatchedHost, PrometheusGetsOnlyWhatIsKnown) {
  Add(Starved({.name = "a\r\x1b"}));
  Add(Starved(
      {.pid = 200, .options = {"-global", "x86_64-cpu.kvm-pv-slice=y"}}));
  Write("sys/module/kvm/parameters/slice_ns", "50000\n");
  Write("sys/kernel/debug/kvm/100-9/holder_preemptions", "0\n");
  Write("sys/kernel/debug/kvm/200-9/holder_preemptions", "0\n");
  Write("sys/kernel/debug/kvm/200-9/slice_requests", "4\n");
  EXPECT_THAT(
      TopAsPrometheus(Top(files(), TopDetail::kEverything).Refresh({})),
      AllOf(HasSubstr("holder_preemptions_total{vm=\"web\",pid=\"200\",id="
                      "\"web\"} 0\n"),
            Not(HasSubstr("holder_preemptions_total{vm=\"a")),
            Not(HasSubstr("longest_stall")),
            HasSubstr(
                R"(pid="100",id="a\\x0d\\x1b",mechanism="slice_extension"} 0)"),
            HasSubstr(R"(pid="200",id="web",mechanism="slice_extension"} 1)")));
  EXPECT_THAT(
      DiagnosisAsPrometheus(Surveyor(files()).SinceStart()),
      AllOf(
          HasSubstr(
              R"(pid="200",id="web",check="crowded-cpuset",level="problem"} 1)"),
          HasSubstr(R"(pid="200",id="web",cause="other_vms"} 1)")));
}

TEST(ManagerTest, EachNamesItsVmAndItsOwnCommand) {
  struct Row {
    std::string command;
    std::string cgroup;
    std::string name;
    std::string fix;
  };
  for (const Row& row : std::vector<Row>{
           {"qemu -name guest=a;b", "0::/machine.slice/machine-qemu", "a;b",
            "virsh schedinfo 'a;b' "},
           {"qemu -id 104 -name shop,debug-threads=on", "", "shop",
            "qm set 104 --cpulimit"},
           {"qemu -name guest=i-7 -uuid 12ab -smbios type=1,product=OpenStack",
            "/libvirt", "i-7", "resize 12ab "},
           {"qemu -name guest=prod_db", "0::/kubepods.slice/x", "prod_db",
            "limits.cpu of the pod POD"},
           {"qemu -name a -readconfig /run/incus/a/qemu.conf", "", "a",
            "Incus: "},
           {"/firecracker --id=red", "", "red", "jailer"},
           {"cloud-hypervisor --api-socket path=/run/web/api.sock", "", "web",
            "Cloud Hypervisor: "},
           {"crosvm run", "", "", "(systemd: CPUQuota)"}}) {
    const std::vector<std::string> argv = absl::StrSplit(row.command, ' ');
    const Identity vm =
        Identify(argv,
                 argv[0] == "qemu" ? std::optional(ParseQemuArguments(argv))
                                   : std::nullopt,
                 row.cgroup);
    EXPECT_EQ(vm.name, row.name);
    EXPECT_THAT(HowTo(Change::kQuota, {&vm}), HasSubstr(row.fix));
  }
}

TEST(QemuSettingsTest, FollowsQemusOrderOfPrecedence) {
  for (const auto& [words, on] :
       std::vector<std::pair<std::string, std::optional<bool>>>{
           {"--global x86_64-cpu.f_g=true", true},
           {"-global driver=x86_64-cpu,property=f-g,value=y", true},
           {"-cpu host -global host-x86_64-cpu.f-g=on", true},
           {"-cpu EPYC -global host-x86_64-cpu.f-g=on", std::nullopt},
           {"-global e1000.f-g=on", std::nullopt},
           {"-cpu host,f-g=off -global x86_64-cpu.f-g=on", false},
           {"-cpu host,+f-g,f-g=off", true},
           {"-cpu host,-f-g,+f-g", false},
           {"-S -no-reboot -cpu host,f-g", true},
           {"-append -cpu host,f-g", std::nullopt}}) {
    EXPECT_EQ(
        ParseQemuArguments(absl::StrSplit("qemu " + words, ' ')).CpuFlag("f-g"),
        on)
        << words;
  }
}

}  // namespace
}  // namespace pvslice::host
