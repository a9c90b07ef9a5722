// SPDX-License-Identifier: GPL-2.0-or-later
// check and top, on /proc and /sys trees that the tests write.
#include <nlohmann/json.hpp>

#include "support/made_up_host.h"

namespace pvslice::host {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

TEST(CpuMaskTest, ListsRoundTripAndMalformedOnesAreEmpty) {
  EXPECT_EQ(FormatCpuMask(ParseCpuMask("8,0-2,3,8191")), "0-3,8,8191");
  for (const char* bad : {"", "a", "1-", "3-1", "0-99999999999"}) {
    EXPECT_TRUE(ParseCpuMask(bad).none()) << bad;
  }
}

TEST(QemuSettingsTest, ReadsEverySpellingAndTheLastCpuOption) {
  const QemuSettings qemu = ParseQemuArguments(
      {"kvm", "--name", "a,,b,debug-threads=on", "-cpu", "max,gone", "-cpu",
       "kvm64,+kvm_pv_unhalt,-x,y=no", "-name"});
  EXPECT_EQ(qemu.name, "a,b");
  EXPECT_EQ(qemu.CpuFlag("kvm-pv-unhalt"), true);
  EXPECT_EQ(qemu.CpuFlag("x"), false);
  EXPECT_EQ(qemu.CpuFlag("y"), false);
  EXPECT_EQ(qemu.CpuFlag("gone"), std::nullopt);
}

TEST_F(HostTest, BusyHealthyHostHasNothingToReport) {
  Add({});
  Add({.pid = 200, .name = "db", .allowed = {"4", "5", "6", "7"}});
  EXPECT_THAT(Checks(), IsEmpty());
  EXPECT_THAT(Text(), AllOf(HasSubstr("web"), HasSubstr("db"),
                            HasSubstr("Nothing to report")));
}

TEST_F(HostTest, IdleOvercommitIsNotCrowding) {
  for (const int pid : {100, 200, 300}) {
    Add({.pid = pid, .run_seconds = 5, .wait_seconds = 1});
  }
  EXPECT_THAT(Checks(), IsEmpty());
}

TEST_F(HostTest, CrowdedCpusetNamesItsVmsAndTheOtherCpus) {
  Add(Starved({}));
  Add(Starved({.pid = 200, .name = "db"}));
  EXPECT_THAT(Checks(), ElementsAre("crowded-cpuset"));
  EXPECT_THAT(Text(), AllOf(HasSubstr("(web, db)"),
                            HasSubstr("8.0 runnable vCPUs share 4"),
                            HasSubstr("CPUs 4-7")));
}

TEST_F(HostTest, ParentsQuotaIsNotMistakenForCrowding) {
  Add(Starved({}));
  Add(Starved({.pid = 200}));
  Write("sys/fs/cgroup/machine.slice/cpu.max", "150000 100000\n");
  Write("sys/fs/cgroup/machine.slice/cpu.stat",
        "nr_periods 1000\nnr_throttled 900\nthrottled_usec 380000000\n");
  EXPECT_THAT(Checks(), ElementsAre("cpu-quota"));
  EXPECT_THAT(Text(), HasSubstr("/machine.slice/cpu.max sets a quota of 1.5"));
}

TEST_F(HostTest, WatchingIgnoresWhatHappenedBefore) {
  Add(Starved({}));
  Write("sys/fs/cgroup/machine.slice/cpu.max", "150000 100000\n");
  Write("sys/fs/cgroup/machine.slice/cpu.stat",
        "nr_periods 1000\nnr_throttled 900\n");
  Add(Starved({.pid = 200}));
  const Surveyor surveyor(files());
  Add({.run_seconds = 50.3, .wait_seconds = 50});
  Write("sys/fs/cgroup/machine.slice/cpu.stat",
        "nr_periods 1010\nnr_throttled 900\n");
  Remove("proc/200");
  const Survey survey = surveyor.SinceFirstReading(absl::Seconds(1));
  EXPECT_THAT(survey.vms, SizeIs(1));
  EXPECT_THAT(Checks(survey), IsEmpty());
}

TEST_F(HostTest, ProxmoxUnderCgroupV1HasQuotasAndShares) {
  Write("proc/mounts",
        "cgroup /cg/set cgroup rw,cpuset 0 0\ncgroup /cg/cpu cgroup "
        "rw,cpu,cpuacct 0 0\n");
  Add(Starved(
      {.cgroup = "5:cpuset:/\n4:cpu,cpuacct:/qemu.slice/100.scope\n0::/\n",
       .program = "kvm"}));
  Add({.pid = 200,
       .cgroup = "4:cpu,cpuacct:/qemu.slice/200.scope\n",
       .program = "kvm"});
  Write("cg/cpu/qemu.slice/100.scope/cpu.cfs_quota_us", "20000\n");
  Write("cg/cpu/qemu.slice/100.scope/cpu.cfs_period_us", "100000\n");
  Write("cg/cpu/qemu.slice/100.scope/cpu.stat",
        "nr_periods 10\nnr_throttled 9\nthrottled_time 5\n");
  Write("cg/cpu/qemu.slice/100.scope/cpu.shares", "2\n");
  Write("cg/cpu/qemu.slice/200.scope/cpu.cfs_quota_us", "-1\n");
  Write("cg/cpu/qemu.slice/200.scope/cpu.shares", "1024\n");
  EXPECT_THAT(Checks(), ElementsAre("cpu-quota", "low-weight"));
}

TEST_F(HostTest, LowWeightCountsOnlyAgainstRivalsForTheSameCpus) {
  Add({});
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.weight", "10\n");
  for (const auto& [cpus, findings] :
       {std::pair("4-7", 0), std::pair("0-7", 1)}) {
    Add({.pid = 200, .allowed = {cpus, cpus, cpus, cpus}});
    EXPECT_THAT(Checks(), SizeIs(findings));
  }
  EXPECT_THAT(Text(), AllOf(HasSubstr("advice: low-weight (web)"),
                            HasSubstr("100.scope/cpu.weight is 10,")));
}

TEST_F(HostTest, WeightInProportionToVcpusIsFair) {
  Add({.allowed = {"0-3"}});
  Add({.pid = 200});
  Write("sys/fs/cgroup/machine.slice/200.scope/cpu.weight", "400\n");
  EXPECT_THAT(Checks(), IsEmpty());
}

TEST_F(HostTest, SliceWeightIsComparedWithHostServices) {
  Add({});
  Write("sys/fs/cgroup/machine.slice/cpu.weight", "5\n");
  Write("sys/fs/cgroup/system.slice/cpu.weight", "100\n");
  EXPECT_THAT(Checks(), ElementsAre("low-weight"));
}

TEST_F(HostTest, StackedPinningIsTheOnlyCauseGiven) {
  Add(Starved({.allowed = {"2", "2", "3", "3"}}));
  EXPECT_THAT(Checks(), ElementsAre("stacked-pinning"));
  EXPECT_THAT(Text(), HasSubstr("CPU 2 has web vCPU 0, web vCPU 1;"));
}

TEST_F(HostTest, VmsMayShareAPinnedCpuWhileTheyFit) {
  Add({.allowed = {"0"}, .run_seconds = 10});
  Add({.pid = 200, .allowed = {"0"}, .run_seconds = 10});
  EXPECT_THAT(Checks(), IsEmpty());
  Add(Starved({.allowed = {"0"}}));
  Add(Starved({.pid = 200, .allowed = {"0"}}));
  EXPECT_THAT(Checks(), ElementsAre("stacked-pinning", "crowded-cpuset"));
}

TEST_F(HostTest, SmtSiblingsAreFineOnceTheGuestKnows) {
  Write("sys/devices/system/cpu/cpu0/topology/thread_siblings_list", "0,4\n");
  Write("sys/devices/system/cpu/cpu4/topology/thread_siblings_list", "0,4\n");
  Add({.allowed = {"0", "4"}});
  EXPECT_THAT(Checks(), ElementsAre("smt-siblings"));
  Add({.allowed = {"0", "4"},
       .options = {"-cpu", "host", "-smp", "2,threads=2"}});
  EXPECT_THAT(Checks(), IsEmpty());
}

TEST_F(HostTest, OfflineCpusDoNotWidenACpuset) {
  Add({.allowed = {"6-15", "6-15", "6-15"}});
  EXPECT_THAT(Checks(), ElementsAre("wider-than-cpuset"));
}

TEST_F(HostTest, UnexplainedWaitingPointsAtTheHost) {
  Add(Starved({}));
  EXPECT_THAT(Checks(), ElementsAre("host-load"));
}

TEST_F(HostTest, PauseExitsOffTellsASettingFromANestedHost) {
  Write("sys/module/kvm_intel/parameters/ple_gap", "0\n");
  EXPECT_THAT(Checks(), ElementsAre("pause-exits-off"));
  EXPECT_THAT(Text(), HasSubstr("Remove kvm_intel.ple_gap=0"));
  Remove("sys/module/kvm_intel");
  Write("sys/module/kvm_amd/parameters/pause_filter_count", "3000\n");
  Write("sys/module/kvm_amd/parameters/pause_filter_thresh", "0\n");
  Write("proc/cpuinfo", "flags\t\t: svm hypervisor pausefilter\n");
  EXPECT_THAT(Text(), HasSubstr("This host is nested"));
}

TEST_F(HostTest, GuestSettingsThatWasteSpinsAreNamed) {
  struct Row {
    std::vector<std::string> options;
    bool waits;
    std::string check;
  };
  const std::vector<Row> rows = {
      {{"-cpu", "host,kvm-pv-unhalt=off"}, false, "pv-spinlocks-off"},
      {{"-cpu", "host,kvm=off"}, false, "pv-spinlocks-off"},
      {{"-cpu", "EPYC"}, false, ""},
      {{"-cpu", "EPYC"}, true, "pv-spinlocks-off"},
      {{"-cpu", "kvm64,+kvm_pv_unhalt"}, true, ""},
      {{"-cpu", "host,kvm-hint-dedicated=on"}, true, "pv-spinlocks-off"},
      {{"-cpu", "host,hv_relaxed"}, false, "hyperv-spinlocks-off"},
      {{"-cpu", "host,hv-time,hv-spinlocks=0xffffffff"},
       false,
       "hyperv-spinlocks-off"},
      {{"-cpu", "host", "-rtc", "base=localtime"},
       false,
       "hyperv-spinlocks-off"},
      {{"-cpu", "host,kvm=off,hv_spinlocks=0x1fff"}, false, ""},
      {{"-cpu", "host", "-overcommit", "cpu-pm=on"}, false, ""},
      {{"-cpu", "host", "-overcommit", "cpu-pm=on"}, true, "pause-exits-off"},
  };
  for (const Row& row : rows) {
    const MadeUpGuest guest = {.allowed = {"0-7", "0-7"},
                               .options = row.options};
    Add(row.waits ? Starved(guest) : guest);
    std::vector<std::string> checks = Checks();
    std::erase(checks, "host-load");
    EXPECT_EQ(absl::StrJoin(checks, " "), row.check)
        << absl::StrJoin(row.options, " ");
  }
}

TEST_F(HostTest, HaltPollingMattersOnlyWhileOthersWait) {
  Add({.run_seconds = 50});
  Write("sys/kernel/debug/kvm/100-12/halt_poll_fail_ns", "80000000000\n");
  EXPECT_THAT(Checks(), IsEmpty());
  Add(Starved({.pid = 200, .name = "db"}));
  EXPECT_THAT(Text(), AllOf(HasSubstr("problem: halt-polling (web)"),
                            HasSubstr("took 40%")));
  Remove("sys/kernel/debug");
  Write("sys/module/kvm/parameters/halt_poll_ns", "2000000\n");
  EXPECT_THAT(Text(), HasSubstr("advice: halt-polling (host)"));
}

TEST_F(HostTest, KsmAndNumaBalancingAreJudgedByTheirFaults) {
  Add({});
  Write("sys/kernel/mm/ksm/pages_sharing", "50000\n");
  Write("proc/sys/kernel/numa_balancing", "1\n");
  Write("proc/vmstat", "cow_ksm 10\nnuma_hint_faults 10\n");
  EXPECT_THAT(Checks(), IsEmpty());
  Write("proc/vmstat", "cow_ksm 90000\nnuma_hint_faults 900000\n");
  EXPECT_THAT(Checks(), ElementsAre("ksm", "numa-balancing"));
}

TEST_F(HostTest, SchedulersThatBypassGrantsMatterOnAPatchedHost) {
  Write("sys/kernel/sched_ext/state", "enabled\n");
  EXPECT_THAT(Checks(), IsEmpty());
  EXPECT_THAT(Feature("slice_extension"), HasSubstr("absent"));
  Write("sys/module/kvm/parameters/slice_ns", "50000\n");
  Write("sys/module/kvm/parameters/ranked_yield", "N\n");
  EXPECT_THAT(Checks(), ElementsAre("sched-ext"));
  EXPECT_EQ(Feature("slice_extension"), "on: kvm.slice_ns=50000");
  EXPECT_EQ(Feature("ranked_yield"), "off: kvm.ranked_yield=N");
}

TEST_F(HostTest, WakeBoostNeedsRankedYield) {
  Write("sys/module/kvm/parameters/wake_boost", "Y\n");
  Write("sys/module/kvm/parameters/ranked_yield", "N\n");
  EXPECT_EQ(Feature("wake_boost"), "off: it needs kvm.ranked_yield=Y");
  Write("sys/module/kvm/parameters/ranked_yield", "Y\n");
  EXPECT_EQ(Feature("wake_boost"), "on: kvm.wake_boost=Y");
  EXPECT_THAT(Feature("co_start"), HasSubstr("absent"));
}

TEST_F(HostTest, KvmWithoutItsDeviceIsOff) {
  Write("sys/class/misc/tun/dev", "10:200\n");
  EXPECT_THAT(Feature("kvm"), HasSubstr("off: there is no /dev/kvm"));
  Write("sys/class/misc/kvm/dev", "10:232\n");
  EXPECT_EQ(Feature("kvm"), "on: kvm_intel");
}

TEST_F(HostTest, GuestLearnsWhetherTheFeatureIsActive) {
  EXPECT_THAT(Feature("guest"), HasSubstr("not a guest"));
  Write("proc/cpuinfo", "flags\t\t: hypervisor\n");
  EXPECT_THAT(Feature("guest"), HasSubstr("lacks CONFIG_PARAVIRT_SLICE"));
  Write("sys/kernel/pvslice/active", "0\n");
  EXPECT_THAT(Feature("guest"), HasSubstr("kvm-pv-slice=on"));
  Write("proc/cmdline", "quiet nopvslice\n");
  EXPECT_EQ(Feature("guest"), "off: inactive: booted with nopvslice");
  Write("sys/kernel/pvslice/active", "1\n");
  EXPECT_THAT(Feature("guest"), HasSubstr("on: "));
}

TEST_F(HostTest, UnnamedVcpusAreFoundByDebugfsOrGuestTime) {
  Add({.allowed = {"0", "1"},
       .program = "firecracker",
       .named_threads = false});
  const auto names = [&] {
    VmScanner scanner(files());
    const VmProcess& vm = *scanner.Scan().at(0);
    return absl::StrCat(vm.name, " ", vm.vcpus.size(), " ",
                        vm.vcpus.at(1).name);
  };
  EXPECT_EQ(names(), "firecracker-100 2 tid102");
  Write("sys/kernel/debug/kvm/100-9/vcpu0/pid", "101\n");
  Write("sys/kernel/debug/kvm/100-9/vcpu1/pid", "102\n");
  EXPECT_EQ(names(), "firecracker-100 2 1");
}

TEST_F(HostTest, DamagedFilesAreTakenAsMissing) {
  Add(Starved({}));
  for (const char* file :
       {"proc/uptime", "proc/100/cmdline", "proc/100/task/101/schedstat",
        "proc/100/task/102/status", "proc/100/task/103/cgroup",
        "proc/100/task/104/stat", "sys/devices/system/cpu/online",
        "sys/fs/cgroup/machine.slice/cpu.max"}) {
    Write(file, ") -1 \xff (");
  }
  EXPECT_THAT(Text(),
              AllOf(HasSubstr("qemu-system-x86-100"), Not(HasSubstr("nan"))));
}

TEST_F(HostTest, FindingsAreNotFailuresButABadRootIs) {
  Add(Starved({.name = "a\"\xff", .allowed = {"2", "2"}}));
  const ProcessResult result =
      RunTool({"check", "--root", scratch(), "--json"});
  EXPECT_EQ(result.exit_status, 0);
  const auto finding = nlohmann::json::parse(result.output)["findings"][0];
  EXPECT_EQ(finding["check"].dump() + finding["vms"].dump(),
            "\"stacked-pinning\"[\"a\\\"\uFFFD\"]");
  EXPECT_THAT(SystemFiles::Open(scratch() / "proc/1"),
              FailsWith(2, "neither proc nor sys"));
  EXPECT_EQ(RunTool({"check", "--root", scratch() / "absent"}).exit_status, 2);
}

TEST_F(HostTest, TopGivesRatesWithTheLongestWaitFirst) {
  Add({.pid = 50, .name = "idle"});
  Add({});
  Write("sys/kernel/debug/kvm/100-12/slice_grants", "10\n");
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.max", "200000 100000\n");
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.stat", "nr_periods 0\n");
  Top top(files(), TopDetail::kTable);
  top.Refresh(absl::Seconds(5));
  Add({.run_seconds = 91, .wait_seconds = 1.5});
  Write("sys/kernel/debug/kvm/100-12/slice_grants", "610\n");
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.stat",
        "nr_periods 20\nnr_throttled 5\n");
  const std::vector<TopRow>& rows = top.Refresh(absl::Seconds(7));
  EXPECT_THAT(
      absl::StrJoin(Words(TopAsText(rows)), " "),
      HasSubstr("web 100 4 200.0 100.0 25.0 - - 300 - - idle 50 4 0.0"));
  EXPECT_THAT(TopAsText(rows, 4), HasSubstr("and 1 more"));
}

TEST_F(HostTest, TopCopesWithVmsAndVcpusThatComeAndGo) {
  Add({});
  Add({.pid = 200});
  Write("sys/kernel/debug/kvm/100-12/pause_exits", "500\n");
  Top top(files(), TopDetail::kCounters);
  for (const int second : {1, 2, 3}) top.Refresh(absl::Seconds(second));
  Remove("proc/200");
  Add({.pid = 300});
  Add({.allowed = std::vector<std::string>(6, "0-7"), .run_seconds = 91});
  Remove("proc/100/task/101");
  Write("sys/kernel/debug/kvm/100-12/pause_exits", "0\n");

  const std::vector<TopRow>& rows = top.Refresh(absl::Seconds(4));
  ASSERT_THAT(rows, SizeIs(2));
  EXPECT_EQ(rows[0].vcpus, 5);
  EXPECT_EQ(rows[0].rates.value().cpu_percent, 300);
  EXPECT_EQ(rows[0].rates.value().per_second.at("pause_exits"), 0);
  EXPECT_EQ(rows[1].pid, 300);
  EXPECT_FALSE(rows[1].rates.has_value());
}

TEST_F(HostTest, ProcessThatBecomesAVmIsFoundWithinFifteenScans) {
  Write("proc/100/stat", Stat(100, "sh", 0));
  VmScanner scanner(files());
  for (int scan = 0; scan < 3; ++scan) EXPECT_THAT(scanner.Scan(), IsEmpty());
  Add({});
  for (int scan = 1; scan < 15; ++scan) scanner.Scan();
  EXPECT_THAT(scanner.Scan(), SizeIs(1));
}

TEST_F(HostTest, PrometheusGetsEscapedLabelsUnderOneDescription) {
  Add({.name = "a\"\\\nb"});
  Add({.pid = 200});
  Write("sys/kernel/debug/kvm/100-12/slice_grants", "18446744073709551615\n");
  EXPECT_THAT(
      RunTool({"top", "--root", scratch(), "--prometheus"}).output,
      AllOf(
          HasSubstr("# TYPE pvslice_vcpus gauge\n"
                    R"(pvslice_vcpus{vm="a\"\\\nb",pid="100",id="a\"\\\nb"} 4)"
                    "\npvslice_vcpus{vm=\"web\""),
          HasSubstr("id=\"web\",vcpu=\"3\"} 90.000000000\n"),
          HasSubstr("nb\"} 18446744073709551615\n")));
}

TEST_F(HostTest, TopPrintsALineOfJsonForEachVmAndRefresh) {
  Add({.name = "\x1b[2J"});
  const std::string lines = RunTool({"top", "--root", scratch(), "--json",
                                     "--interval", "1ms", "--count", "3"})
                                .output;
  EXPECT_EQ(std::count(lines.begin(), lines.end(), '\n'), 3);
  EXPECT_EQ(
      nlohmann::json::parse(lines.substr(0, lines.find('\n')))["totals"].dump(),
      R"({"cpu_seconds":360.0,"wait_seconds":4.0})");
  EXPECT_THAT(RunTool({"top", "--root", scratch(), "--interval", "0.001",
                       "--count", "1"})
                  .output,
              HasSubstr("\\x1b[2J"));
}

TEST_F(HostTest, TopRefusesBadFlags) {
  for (const char* flag :
       {"--interval=0", "--interval=soon", "--count=-1", "--prometheus"}) {
    EXPECT_EQ(RunTool({"top", "--root", scratch(), "--json", flag}).exit_status,
              2)
        << flag;
  }
}

}  // namespace
}  // namespace pvslice::host
