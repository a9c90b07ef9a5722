// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/experiment.h"

#include <rapidcheck.h>

#include "base/tree.h"
#include "experiment/guests.h"
#include "experiment/metrics.h"
#include "experiment/plan.h"
#include "experiment/soak.h"
#include "experiment/suite.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::ElementsAre;

absl::StatusOr<Plan> PlanFrom(const std::string& text, uint64_t seed = 1) {
  ASSIGN_OR_RETURN(const Experiment experiment,
                   ParseExperiment(text, "mine.toml"));
  return MakePlan(experiment, {}, seed);
}

Case OnlyCase(const std::string& settings) {
  return PlanFrom("workload = 'locks'\n" + settings).value().cases.at(0);
}

std::vector<std::string> CaseNames(const Plan& plan) {
  std::vector<std::string> names;
  names.reserve(plan.cases.size());
  for (const Case& each : plan.cases) names.push_back(each.name);
  return names;
}

Path Shipped() { return SourceDir() / "vmm-tool/experiments"; }

TEST(ExperimentFile, AmqpIsTheClassicMatrix) {
  ASSERT_OK_AND_ASSIGN(
      const Plan plan,
      MakePlan(LoadExperiment("amqp", Shipped()).value(), {}, 1));
  EXPECT_THAT(CaseNames(plan),
              ElementsAre("1x/threads=8", "1x/threads=16", "1.5x/threads=8",
                          "1.5x/threads=16", "2x/threads=8", "2x/threads=16"));
  EXPECT_THAT(plan.cases[0].neighbour_threads, ElementsAre());
  EXPECT_THAT(plan.cases[2].neighbour_threads, ElementsAre(2));
  EXPECT_THAT(plan.cases[5].neighbour_threads, ElementsAre(4));
  EXPECT_EQ(plan.cases[5].settings.producers, 8);
  EXPECT_EQ(AloneCase(plan, plan.cases[5]), "1x/threads=16");
  EXPECT_EQ(plan.batches.size(), 1U);
}

TEST(ExperimentFile, EveryShippedOneMakesAPlan) {
  const std::vector<std::string> names = ListTree(Shipped()).value();
  ASSERT_FALSE(names.empty());
  for (const Path name : names) {
    ASSERT_OK_AND_ASSIGN(const Experiment experiment,
                         LoadExperiment(name.stem(), Shipped()));
    ASSERT_OK(MakePlan(experiment, {}, 1));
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
  EXPECT_EQ(plan.cases.at(0).settings.threads, 3);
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
  EXPECT_EQ(DescribePlan(messy), DescribePlan(clean));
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
           {"workload='locks'\nruns=1\nRUNS=2",
            "mine.toml:3: runs is set twice"},
           {"workload='locks'\nvariants=['stok']", "did you mean \"stock\"?"},
           {"workload='locks'\nvariants=['full','FULL']", "named twice"},
           {"workload='locks'\nload=1.1", "must be a whole number"},
           {"workload='locks'\n[matrix]\nload=[]", "the list is empty"},
           {"workload='locks'\ncommand=['ls']", "goes with the workload"},
           {"workload=locks", "mine.toml:1: "},
           {"version=2\nfuture=1", "needs a newer pvslice"},
           {"", "names no workload"},
           {"a=" + std::string(5000, '['), "nest"},
           {std::string(5000, '.'), "limit of 100 dots"}}) {
    EXPECT_THAT(PlanFrom(text), FailsWith(2, cause)) << text.substr(0, 80);
  }
}

TEST(ExperimentFile, OverrideReplacesAnAxis) {
  ASSERT_OK_AND_ASSIGN(Experiment experiment,
                       LoadExperiment("amqp", Shipped()));
  ASSERT_OK(Override("threads", "4", &experiment));
  EXPECT_THAT(CaseNames(MakePlan(experiment, {"1x", "2X"}, 1).value()),
              ElementsAre("1x/threads=4", "2x/threads=4"));
  EXPECT_THAT(MakePlan(experiment, {"3x"}, 1), FailsWith(2, "no case \"3x\""));
}

TEST(Planning, EveryRoundHasEachVariantOnceInASeededOrder) {
  const auto order = [](uint64_t seed) {
    const Plan plan =
        PlanFrom("workload='locks'\nvariants=['stock','yield','full']", seed)
            .value();
    std::vector<size_t> variants;
    for (const Trial& trial : plan.batches.at(0)) {
      if (trial.run > 0) variants.push_back(trial.variant_index);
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
    Case any = {.settings = {.cpus = *rc::gen::inRange(1, 9),
                             .placement = *rc::gen::element<std::string>(
                                 "pinned", "pooled"),
                             .weight = *rc::gen::inRange(1, 1000)}};
    any.neighbour_threads.assign(*rc::gen::inRange(0, 4),
                                 *rc::gen::inRange(1, any.settings.cpus + 1));
    const Entitlement entitled = EntitlementOf(any, host_cpus);
    RC_ASSERT(entitled.measured > 0 && entitled.neighbours > -1e-9);
    RC_ASSERT(entitled.measured + entitled.neighbours < host_cpus + 1e-9);
  }));
}

Observation Observed() {
  return {.elapsed = absl::Seconds(2),
          .cpu_time = absl::Seconds(4),
          .counters = {{"holder_preemptions", 10}},
          .result = {{"seconds", 2},
                     {"operations", 500},
                     {"by_thread", {400, 100}},
                     {"p99_ns", 7000}},
          .neighbours = {
              {absl::Seconds(3.6), absl::Seconds(4), {{"operations", 80}}}}};
}

TEST(Metrics, FollowTheirDefinitions) {
  ASSERT_OK_AND_ASSIGN(
      const Sample sample,
      MakeSample(OnlyCase(""), FindVariant("full").value(), 4, Observed()));
  for (const auto& [name, value] : std::map<std::string, double>{
           {"throughput", 250},
           {"slowest_thread_throughput", 50},
           {"latency_p99", 7},
           {"cpu_share", 50},
           {"neighbour_cpu_share", 45},
           {"neighbour_share_deficit", 5},
           {"neighbour_throughput_per_cpu_second", 20},
           {"holder_preemptions", 2.5}}) {
    EXPECT_NEAR(sample.metrics.at(name), value, 1e-9) << name;
  }
}

TEST(Metrics, NeighbourIsOwedNothingOfRealTimeThreadsTime) {
  Observation seen = Observed();
  // A twentieth of the four CPUs, of which the neighbour would have had half.
  seen.realtime = {.wakeup_p99 = absl::Microseconds(30),
                   .cpu_time = seen.elapsed / 5};
  ASSERT_OK_AND_ASSIGN(const Sample sample,
                       MakeSample(OnlyCase(""), {}, 4, seen));
  EXPECT_NEAR(sample.metrics.at("neighbour_cpu_share"), 45, 1e-9);
  EXPECT_NEAR(sample.metrics.at("neighbour_share_deficit"), 2.5, 1e-9);
  EXPECT_EQ(sample.metrics.at("realtime_wakeup_p99"), 30);
}

TEST(Metrics, StockGuestReportsNoHolderPreemptions) {
  ASSERT_OK_AND_ASSIGN(
      const Sample sample,
      MakeSample(OnlyCase(""), FindVariant("stock").value(), 4, Observed()));
  EXPECT_FALSE(sample.metrics.contains("holder_preemptions"));
}

TEST(Metrics, UserLocksAreCountedAtBothLevelsUnderOurOwnNames) {
  Observation seen = Observed();
  seen.result["extra"] = {{"guest_holder_preemptions", 12},
                          {"throughput", 1e9}};
  const Variant full = FindVariant("full").value();
  EXPECT_THAT(MakeSample(OnlyCase(""), full, 4, seen),
              FailsWith(1, "needs newer patches"));

  seen.counters["user_holder_preemptions"] = 6;
  ASSERT_OK_AND_ASSIGN(const Sample sample,
                       MakeSample(OnlyCase(""), full, 4, seen));
  const double seconds = absl::ToDoubleSeconds(seen.cpu_time);
  EXPECT_EQ(sample.metrics.at("guest_holder_preemptions"), 12 / seconds);
  EXPECT_EQ(sample.metrics.at("user_holder_preemptions"), 6 / seconds);
  EXPECT_EQ(sample.metrics.at("throughput"), 250);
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

TEST(Metrics, NonsenseFromTheGuestIsAnErrorAndNotANumber) {
  Observation seen = Observed();
  seen.result = {{"seconds", "soon"}, {"operations", {1, 2}}};
  EXPECT_THAT(MakeSample(OnlyCase(""), {}, 4, seen),
              FailsWith(1, "finished no operation"));
}

}  // namespace
}  // namespace pvslice
