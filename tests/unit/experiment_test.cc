// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/experiment.h"

#include <rapidcheck.h>

#include "base/tree.h"
#include "experiment/forecast.h"
#include "experiment/guests.h"
#include "experiment/plan.h"
#include "experiment/soak.h"
#include "experiment/suite.h"
#include "support/plans.h"
#include "support/testing.h"
#include "unit/mentions.h"

namespace pvslice {
namespace {

using testing::ElementsAre;

Case OnlyCase(const std::string& settings) {
  return PlanFrom("workload = 'locks'\n" + settings).value().cases.at(0);
}

TEST(ExperimentFile, AmqpIsTheClassicMatrix) {
  ASSERT_OK_AND_ASSIGN(const Plan plan, PlanOfFile("amqp"));
  EXPECT_THAT(CaseNames(plan),
              ElementsAre("1x/threads=8", "1x/threads=16", "1.5x/threads=8",
                          "1.5x/threads=16", "2x/threads=8", "2x/threads=16"));
  EXPECT_THAT(plan.cases[0].crowd.neighbour_threads, ElementsAre());
  EXPECT_THAT(plan.cases[2].crowd.neighbour_threads, ElementsAre(2));
  EXPECT_THAT(plan.cases[5].crowd.neighbour_threads, ElementsAre(4));
  EXPECT_EQ(plan.cases[5].values.at("producers"), "8");
  EXPECT_EQ(AloneCase(plan, plan.cases[5]), "1x/threads=16");
  EXPECT_EQ(plan.batches.size(), 1U);
}

TEST(ExperimentFile, EveryShippedOneMakesAPlan) {
  const std::vector<std::string> names = ListTree(Shipped()).value();
  ASSERT_FALSE(names.empty());
  for (const Path name : names) {
    if (name.extension() != ".toml") continue;
    ASSERT_OK_AND_ASSIGN(const Experiment experiment,
                         LoadExperiment(name.stem(), Shipped()));
    ASSERT_OK(MakePlan(experiment));
  }
}

TEST(Suite, EveryPartIsARunThatPlans) {
  ASSERT_OK_AND_ASSIGN(const std::vector<SuitePart> parts,
                       SuiteParts(true, {}));
  ASSERT_FALSE(parts.empty());
  for (const SuitePart& part : parts) {
    std::vector<std::string> arguments = {"run", "--lab", "--dry-run"};
    arguments.insert(arguments.end(), part.arguments.begin(),
                     part.arguments.end());
    const ProcessResult result = RunTool(arguments);
    EXPECT_EQ(result.exit_status, 0) << part.name << result.error;
  }
}

TEST(Suite, RealHardwareGetsNoPartThatVariesTheLab) {
  const std::string commands = RunTool({"suite", "--dry-run"}).output;
  EXPECT_THAT(commands, testing::HasSubstr("--out=results/suite/pgbench\n"));
  EXPECT_THAT(commands, testing::Not(testing::HasSubstr("--lab")));
  EXPECT_THAT(SuiteParts(false, {"ipi-pause-5"}), FailsWith(2, "needs --lab"));
  EXPECT_THAT(SuiteParts(true, {"lock"}), FailsWith(2, "locks"));
  EXPECT_EQ(SuiteParts(false, {"TLB", "tlb"}).value().size(), 1U);
}

TEST(ExperimentFile, UserLocksHasAThreadToSpareAndItsOwnRseqArea) {
  ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      PlanFrom("workload = 'user-locks'\ncpus = 2\nappend = 'quiet'"));
  EXPECT_EQ(plan.cases.at(0).values.at("threads"), "3");
  EXPECT_EQ(GuestsOf(plan.experiment, plan.cases.at(0), {}).front().append,
            "quiet GLIBC_TUNABLES=glibc.pthread.rseq=0");
}

TEST(ExperimentFile, ReadsTheSameAsPeopleSaveIt) {
  ASSERT_OK_AND_ASSIGN(const Plan clean,
                       PlanFrom("workload='locks'\nmemory=1024\ntime='1500ms'"
                                "\n[matrix]\nload=[1,2]\n"));
  ASSERT_OK_AND_ASSIGN(
      const Plan messy,
      PlanFrom("\xEF\xBB\xBF# Mine\r\nWorkload = \"LOCKS\" # Yes\r\nmemory = "
               "'1 GiB'\r\n"
               "TIME = 1.5\r\n\r\n[Matrix]\r\nload = ['1X', 2.0,]\r\n"));
  EXPECT_EQ(DescribePlan(messy, 0), DescribePlan(clean, 0));
}

TEST(ExperimentFile, ErrorsNameTheLineAndTheCause) {
  for (const auto& [text, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {"workload='locks'\nthreds=2",
            "mine.toml:2: unknown key \"threds\"; did you mean \"threads\"?"},
           {"workload='locks'\n[matrix]\n\nlaod=[1]",
            "mine.toml:4: unknown key \"laod\""},
           {"workload='locks'\ncpus=0",
            "mine.toml:2: cpus: \"0\" is not a whole number from 1 to 64"},
           {"workload='locks'\nquota=nan", "not a number"},
           {"workload='locks'\nquota_period='2s'", "from 1ms to 1s"},
           {"workload='locks'\nquota=0.5\nquota_period='1ms'",
            "1ms or more in each quota_period"},
           {"workload='locks'\nruns=1\nRUNS=2",
            "mine.toml:3: runs is set twice"},
           {"workload='locks'\nvariants=['stok']", "did you mean \"stock\"?"},
           {"workload='locks'\nvariants=['full','FULL']", "named twice"},
           {"workload='locks'\nload=1.1", "must be a whole number"},
           {"workload='locks'\n[matrix]\nload=[]", "the list is empty"},
           {"workload='locks'\ncommand=['ls']", "goes with the workload"},
           {"workload='locks'\nload=['1x','2x']",
            "mine.toml:2: load takes one value"},
           {"workload='locks'\n[[case]]\nload=[1,2]", "under [matrix]"},
           {"workload='locks'\nrate=-1", "not a number"},
           {"workload='redis'\nrate=0", "not a number from 1"},
           {"workload='locks'\nmetrics='json'", "goes with the workload"},
           {"workload='tenants'\nload=0.5", "count as 1x"},
           {"client=['x']", "needs a server"},
           {"server=['x']", "needs a command"},
           {"server=['x']\nclient=['y']\ncommand=['z']", "either a command"},
           {"command=['x']\nmetrics='yaml'", "it can be json"},
           {"command=['x']\n[metric.a]\nbetter='more'",
            "mine.toml:3: unknown direction"},
           {"command=['x']\n[metric.cpu_share]",
            "measures \"cpu_share\" itself"},
           {"command=['x']\nheadline='a'", "better higher or lower"},
           {"workload='locks'\nruns=1000\n[matrix]\nthreads=[1,2,3,4,5,6,7,8]"
            "\nweight=[1,2,3,4,5]",
            "limit of 64 MiB"},
           {"workload=locks", "mine.toml:1: "},
           {"version=2\nfuture=1", "needs a newer pvslice"},
           {"", "names no workload"},
           {"a=" + std::string(5000, '['), "nest"},
           {std::string(5000, '.'), "limit of 100 dots"}}) {
    EXPECT_THAT(PlanFrom(text), FailsWith(2, cause)) << text.substr(0, 80);
  }
}

TEST(ExperimentFile, ThoseOfTheFirstReleaseOpenWhole) {
  const Path folder = SourceDir() / "tests/testdata/experiments-1";
  for (const auto& [name, cases] :
       std::map<std::string, size_t>{{"amqp.toml", 6},
                                     {"fairness.toml", 8},
                                     {"ipi-axes.toml", 5},
                                     {"stall.toml", 1}}) {
    ASSERT_OK_AND_ASSIGN(const Plan plan, PlanOfFile(folder / name));
    EXPECT_EQ(plan.cases.size(), cases) << name;
    EXPECT_THAT(WarningsOf(plan), ElementsAre()) << name;
  }
  ASSERT_OK_AND_ASSIGN(const Plan plan, PlanOfFile(folder / "every-key.toml"));
  EXPECT_THAT(CaseNames(plan), ElementsAre("1x", "3x", "2x/weight=50"));
  EXPECT_EQ(plan.cases.back().values, (SettingTexts{{"load", "2x"},
                                                    {"cpus", "8"},
                                                    {"memory", "1024"},
                                                    {"placement", "pooled"},
                                                    {"append", "quiet"},
                                                    {"cpu_flags", "-avx"},
                                                    {"weight", "50"},
                                                    {"quota", "1.5"},
                                                    {"quota_period", "100ms"},
                                                    {"cgroup_depth", "1"},
                                                    {"host_process", "off"},
                                                    {"neighbour", "wake"},
                                                    {"neighbour_weight", "300"},
                                                    {"realtime", "on"},
                                                    {"idle_priority", "off"},
                                                    {"core_scheduling", "off"},
                                                    {"warmup", "0"},
                                                    {"time", "2s"}}));
  EXPECT_THAT(plan.experiment.programs.command,
              ElementsAre("sh", "-c", "true"));
  EXPECT_EQ(plan.experiment.own.disk.filename(), "disk.qcow2");
  EXPECT_EQ(plan.samples(), 63U);
  EXPECT_EQ(WarningsOf(plan).size(), 8U);
}

TEST(ExperimentFile, SettingOfAnotherWorkloadIsWarnedOfAndLeftOut) {
  ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      PlanFrom("workload='locks'\n[matrix]\nrate=[1,2]\nload=[1,2]",
               {.only = {"2x/rate=1"}}));
  EXPECT_THAT(CaseNames(plan), ElementsAre("2x"));
  EXPECT_FALSE(plan.cases.at(0).values.contains("rate"));
  const ProcessResult result =
      RunTool({"run", "locks", "--rate=5", "--runs=3", "--dry-run"});
  EXPECT_EQ(result.exit_status, 0);
  EXPECT_THAT(result.error,
              testing::AllOf(Mentions("warning:", "locks", "rate"),
                             Mentions("warning:", "4 runs")));
}

TEST(ExperimentFile, SwitchTakesTruthAsPeopleWriteIt) {
  for (const std::string on : {"true", "'On'", "'yes'", "1"})
    EXPECT_EQ(OnlyCase("[matrix]\nrealtime=" + on).name, "2x/realtime=on");
  EXPECT_FALSE(OnlyCase("realtime=false").settings.realtime);
}

TEST(ExperimentFile, OwnMetricsAreDeclaredAndTheFirstWithADirectionLeads) {
  ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      PlanFrom(
          "server=['s']\nclient=['c']\n[metrics.z]\nunit='B'\n[metrics.Wait]"
          "\nUnit='ms'\nbetter='Lower'\n[metrics.a]\nbetter='higher'"));
  EXPECT_TRUE(plan.experiment.programs.json_metrics);
  EXPECT_EQ(plan.experiment.total_cpus(), 5);
  EXPECT_EQ(HeadlineOf(plan.experiment).name, "Wait");
  EXPECT_EQ(HeadlineOf(plan.experiment).unit, "ms");
}

TEST(ExperimentFile, HogsShareWhatTheTenantsLeaveOfTheLoad) {
  ASSERT_OK_AND_ASSIGN(const Plan plan, PlanOfFile("tenants"));
  EXPECT_EQ(plan.cases.at(0).vms(), 8);
  EXPECT_THAT(plan.cases.at(2).crowd.neighbour_threads, ElementsAre(2, 2));
  EXPECT_THAT(plan.cases.at(4).crowd.neighbour_threads, ElementsAre(6, 6));
  EXPECT_EQ(AloneCase(plan, plan.cases.at(4)), "1x/placement=pinned");
  EXPECT_EQ(SearchedCase(plan, plan.batches.at(0)).name, "2x/placement=pinned");
}

TEST(DryRun, PrintsNamesAsTextAndCountsTheLabsTime) {
  ASSERT_OK_AND_ASSIGN(const Plan plan,
                       PlanFrom("workload='locks'\nname=\"a\\u001b[2J\""));
  EXPECT_THAT(DescribePlan(plan, 0), testing::StartsWith("a\\x1b[2J: "));
  EXPECT_THAT(DescribePlan(plan, 2.4),
              testing::ContainsRegex(
                  "take 24s of the host's time.*In the lab.* about [0-9]+m"));
}

TEST(DryRun, RefusesWhatTheRunWouldRefuse) {
  for (const auto& [flags, cause] :
       std::vector<std::pair<std::vector<std::string>, std::string>>{
           {{"--variants=full@typo=1"}, "unknown parameter \"typo\""},
           {{"--variants=host@halt_pol_ns=0"}, "halt_poll_ns"},
           {{"--variants=host", "--linux=debian-6.1"}, "needs our host kernel"},
           {{"--variants=host", "--lab-unpatched"}, "needs our host kernel"},
           {{"--guest-linux=debian-6.12"}, "needs our guest kernel"},
           {{"--guest-linux=debian-5.10"}, "there is no Linux"},
           {{"--lab-speed=0"}, "speed must be from"},
           {{"--lab-speed=1", "--lab-parallel"}, "only lockstep has a speed"},
           {{"--boots=0"}, "--boots"},
           {{"--libvirt", "--set=cgroup_depth=2"}, "its own cgroups"}}) {
    std::vector<std::string> arguments = {"run", "locks", "--lab", "--dry-run"};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    const ProcessResult result = RunTool(arguments);
    EXPECT_EQ(result.exit_status, 2) << cause;
    EXPECT_THAT(result.error, testing::HasSubstr(cause));
  }
}

// A flag can change any number, and the description would then be wrong.
TEST(ExperimentFile, NoShippedDescriptionStatesASetting) {
  ASSERT_OK_AND_ASSIGN(const std::vector<std::string> files,
                       ListTree(Shipped()));
  for (const std::string& file : files) {
    if (!file.ends_with(".toml")) continue;
    EXPECT_THAT(PlanOfFile(Shipped() / file).value().experiment.description,
                testing::Not(testing::ContainsRegex(
                    "[0-9]|\\b([Tt]wo|[Tt]hree|[Ff]our|[Ee]ight)\\b")));
  }
}

TEST(Planning, RunsAreSpreadOverBootsOnlyIfVariantsNeedOtherGuests) {
  const auto plan = [](const std::string& variants) {
    return PlanFrom("workload='locks'\nvariants=[" + variants + "]").value();
  };
  for (const char* variants : {"'stock','host','stock#2'", "'observe','full'"})
    EXPECT_FALSE(plan(variants).needs_separate_boots()) << variants;
  for (const char* variants :
       {"'stock','full'", "'stock','no-ple'", "'stock','stock@own_boot=on'",
        "'stock','host@pv_sched_yield=off'"})
    EXPECT_TRUE(plan(variants).needs_separate_boots()) << variants;

  const Plan controlled = plan("'stock','full','stock#2'");
  EXPECT_TRUE(NeedSeparateBoots(
      controlled.experiment, controlled.cases.at(0),
      {controlled.variants.at(0), controlled.variants.at(2)}));
  std::vector<int> boots;
  for (int run = 1; run <= 10; ++run) boots.push_back(controlled.BootOf(run));
  EXPECT_THAT(boots, ElementsAre(0, 0, 1, 1, 2, 2, 3, 3, 4, 4));
}

TEST(ExperimentFile, OverrideReplacesAnAxis) {
  ASSERT_OK_AND_ASSIGN(Experiment experiment,
                       LoadExperiment("amqp", Shipped()));
  ASSERT_OK(Override("threads", "4", &experiment));
  EXPECT_THAT(CaseNames(MakePlan(experiment, {.only = {"1x", "2X"}}).value()),
              ElementsAre("1x/threads=4", "2x/threads=4"));
  EXPECT_THAT(MakePlan(experiment, {.only = {"3x"}}),
              FailsWith(2, "no case \"3x\""));
}

TEST(Planning, EveryRoundHasEachVariantOnceInASeededOrder) {
  const auto order = [](uint64_t seed) {
    const Plan plan =
        PlanFrom("workload='locks'\nvariants=['stock','yield','full']",
                 {.seed = seed})
            .value();
    std::vector<size_t> variants;
    for (const Trial& trial : plan.batches.at(0)) {
      variants.push_back(trial.variant_index);
    }
    return variants;
  };
  const std::vector<size_t> variants = order(1);
  ASSERT_EQ(variants.size(), 30U);
  for (auto round = variants.begin(); round != variants.end(); round += 3) {
    EXPECT_THAT(std::vector(round, round + 3),
                testing::UnorderedElementsAre(0, 1, 2));
  }
  EXPECT_EQ(order(1), variants);
  EXPECT_NE(order(2), variants);
}

TEST(Entitlements, FollowWeightsQuotasAndPlacement) {
  for (const auto& [settings, measured, neighbours] :
       std::vector<std::tuple<std::string, double, double>>{
           {"load=1", 4, 0},
           {"load=2", 2, 2},
           {"load=4", 1, 3},
           {"load=1.5", 3, 1},
           {"load=1.5\nplacement='pooled'", 8.0 / 3, 4.0 / 3},
           {"neighbour_weight=300", 1, 3},
           {"idle_priority=true", 4 * 3.0 / 1027, 4 - 4 * 3.0 / 1027},
           {"idle_priority=true\nload=1", 4, 0},
           {"quota=0.5", 0.5, 3.5},
           {"load=4\ncpus=8", 2, 2},
           {"load=1\ncpus=2", 2, 2}}) {
    const Entitlement entitled = EntitlementOf(OnlyCase(settings), 4);
    EXPECT_DOUBLE_EQ(entitled.measured, measured) << settings;
    EXPECT_DOUBLE_EQ(entitled.neighbours, neighbours) << settings;
  }
}

TEST(Entitlements, NeverExceedTheHost) {
  EXPECT_TRUE(rc::check([] {
    const int host_cpus = *rc::gen::inRange(1, 9);
    Case any;
    any.settings.cpus = any.crowd.neighbour_cpus = *rc::gen::inRange(1, 9);
    any.settings.placement = *rc::gen::element<std::string>("pinned", "pooled");
    any.settings.weight = *rc::gen::inRange(1, 1000);
    any.crowd.neighbour_threads.assign(
        *rc::gen::inRange(0, 4), *rc::gen::inRange(1, any.settings.cpus + 1));
    const Entitlement entitled = EntitlementOf(any, host_cpus);
    RC_ASSERT(entitled.measured > 0 && entitled.neighbours > -1e-9);
    RC_ASSERT(entitled.measured + entitled.neighbours < host_cpus + 1e-9);
  }));
}

TEST(SoakLogs, ComplaintsAreToldFromChatter) {
  EXPECT_EQ(FirstComplaint("Lock dependency validator: ok\nspin_lock-torture: "
                           "End of test: SUCCESS\n"),
            "");
  for (const std::string line :
       {"[ 3.1] WARNING: suspicious RCU usage",
        "[ 3.1] BUG: KASAN: slab-use-after-free",
        "Writes:  Total: 9  Max/Min: 3/1   Fail: 1 !!!",
        "rcu: INFO: rcu_preempt self-detected stall on CPU"}) {
    EXPECT_EQ(FirstComplaint("fine\n" + line + "\nBUG: later\n"), line);
  }
}

}  // namespace
}  // namespace pvslice
