// SPDX-License-Identifier: GPL-2.0-or-later
// The histogram of waits, and what check, top and trial make of a trace.
#include <cstring>
#include <random>

#include "absl/strings/str_split.h"
#include "monitoring/prometheus.h"
#include "support/made_up_host.h"
#include "trial/traced_meter.h"
#include "waits/wait_tracer.h"

namespace pvslice::host {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

VmWaits WaitsOfLengths(const std::vector<uint64_t>& lengths_ns) {
  VmWaits waits;
  for (const uint64_t ns : lengths_ns) {
    ++waits.histogram.counts[WaitBucketOf(ns)];
    waits.histogram.total_ns += ns;
  }
  return waits;
}

TEST(WaitHistogram, EachBucketHoldsFromItsStartUpToTheNext) {
  for (int bucket = 0; bucket < kWaitBuckets; ++bucket) {
    EXPECT_EQ(WaitBucketOf(WaitBucketStartNs(bucket)), bucket);
    EXPECT_EQ(WaitBucketOf(WaitBucketStartNs(bucket + 1) - 1), bucket);
  }
  EXPECT_EQ(WaitBucketOf(UINT64_MAX), kWaitBuckets - 1);
}

TEST(WaitHistogram, P99IsWithinAnEighthOfTheExactOne) {
  std::mt19937_64 random(1);
  for (const double median_ns : {2e3, 9e4, 4e6, 1e9}) {
    for (const double spread : {1e-9, 0.1, 1.0}) {
      std::lognormal_distribution<> draw(std::log(median_ns), spread);
      std::vector<uint64_t> lengths(1000);
      for (uint64_t& ns : lengths) ns = static_cast<uint64_t>(draw(random));
      std::ranges::sort(lengths);
      const double exact = static_cast<double>(lengths[989]) / 1e9;
      EXPECT_NEAR(WaitsOfLengths(lengths).histogram.Quantile(0.99).value(),
                  exact, exact / 8);
    }
  }
}

TEST(WaitHistogram, WithoutWaitsThereIsNoQuantile) {
  EXPECT_EQ(WaitHistogram().Quantile(0.99), std::nullopt);
}

TEST(VmWaits, CountsSurviveATallysWrap) {
  WaitTally before = {.is_vcpu = 1};
  before.buckets[9] = UINT32_MAX - 1;
  WaitTally now = before;
  now.buckets[9] = 3;
  now.rival_ns[kRivalService] = 70;
  VmWaits waits;
  waits.Add(before, now);
  EXPECT_EQ(waits.histogram.count(), 5U);
  EXPECT_EQ(waits.of_vcpus.by_kind[kRivalService], 70U);
  EXPECT_EQ(waits.of_other_threads.by_kind[kRivalService], 0U);
}

TEST(VmWaits, AnIntervalNamesOnlyWhoRanInIt) {
  WaitTally first = {.is_vcpu = 1};
  first.named[0] = {{7, kRivalService}, 50};
  first.named[1] = {{8, kRivalService}, 900};
  std::memcpy(first.named[0].who.name, "sixteen letters!", 16);
  WaitTally second = first;
  second.named[0].ns = 80;
  VmWaits waits;
  waits.Add({}, first);
  const VmWaits earlier = waits;
  waits.ForgetNames();
  waits.Add(first, second);
  EXPECT_THAT(waits.Since(earlier).of_vcpus.named,
              ElementsAre(std::pair<const Rival, uint64_t>(
                  {kRivalService, 7, "sixteen letters!"}, 30)));
}

TEST(TailMetrics, CoverOnlyTheBlockAndTheWorstNeighbour) {
  const std::map<std::string, double> metrics =
      TailMetrics(1, {{1, WaitsOfLengths({9'000'000})}, {2, {}}, {3, {}}},
                  {{1, WaitsOfLengths({9'000'000, 100'000})},
                   {2, WaitsOfLengths({3'000'000})},
                   {3, {}},
                   {4, WaitsOfLengths({50'000'000})}});
  EXPECT_NEAR(metrics.at("wait_p99"), 100, 12);
  EXPECT_NEAR(metrics.at("worst_neighbour_wait_p99"), 3000, 375);
}

TEST(WaitsInTop, TheP99HasAColumnOnlyWithATrace) {
  TopRow row = {.name = "web", .rates = TopRates{.throttled_percent = 7}};
  EXPECT_THAT(TopAsText({row}), Not(HasSubstr("P99")));
  EXPECT_EQ(Json::parse(TopAsJson({row}, {})).at("p99_wait_us"), nullptr);
  row.traced.emplace();
  row.rates->p99_wait = 0.0042;
  EXPECT_THAT(TopAsText({row}),
              testing::ContainsRegex("P99-WAIT-MS +THROTTLED%.* 4.200 +7.0"));
  EXPECT_EQ(Json::parse(TopAsJson({row}, {})).at("p99_wait_us"), 4200);
}

TEST(WaitsInPrometheus, BucketsAreCumulativeAndFineWhereATailIsJudged) {
  TopRow row = {.name = "web", .pid = 7};
  EXPECT_THAT(TopAsPrometheus({row}), Not(HasSubstr("wait_duration")));
  row.traced = WaitsOfLengths({5'000, 1'100'000, 60'000'000'000});
  const std::string text = TopAsPrometheus({row});
  for (const char* line :
       {"# TYPE pvslice_wait_duration_seconds histogram\n",
        "_bucket{vm=\"web\",pid=\"7\",le=\"8e-06\"} 1\n",
        "le=\"0.001024\"} 1\n", "le=\"0.001152\"} 2\n", "le=\"1.048576\"} 2\n",
        "le=\"+Inf\"} 3\n", "_sum{vm=\"web\",pid=\"7\"} 60.001105000\n",
        "_count{vm=\"web\",pid=\"7\"} 3\n"})
    EXPECT_THAT(text, HasSubstr(line));

  std::vector<std::string> parts = absl::StrSplit(text, "le=\"");
  ASSERT_EQ(parts.size(), 1 + 59U);
  for (size_t i = 2; i < parts.size(); ++i) {
    const double from = std::stod(parts[i - 1]);
    if (from < 128e-6 || from > 0.13) continue;
    EXPECT_LE(std::stod(parts[i]), 1.2001 * from);
  }
}

// web waits for half of its time, and by the estimate only db is in its way.
class TracedHost : public HostTest {
 protected:
  TracedHost() {
    Add(Starved({}));
    Add(Starved({.pid = 200, .name = "db"}));
    Add({.pid = 300,
         .name = "mail",
         .allowed = {"4-7"},
         .run_seconds = 1,
         .wait_seconds = 0});
  }

  // Each part is of web's whole wait.
  Survey Traced(const std::map<Rival, double>& parts) const {
    Survey survey = Surveyor(files()).SinceStart();
    SurveyedVm& web = survey.vms[0];
    web.traced = WaitsOfLengths({4'000'000});
    for (const auto& [rival, part] : parts) {
      const auto ns =
          static_cast<uint64_t>(1e9 * part * web.usage.wait_seconds());
      web.traced->of_vcpus.by_kind[rival.kind] += ns;
      if (rival.pid != 0) web.traced->of_vcpus.named[rival] = ns;
    }
    return survey;
  }

  static Json Web(const Survey& survey) {
    return Json::parse(DiagnosisAsJson(survey)).at("vms").at(0);
  }
};

TEST_F(TracedHost, TheTraceReplacesTheEstimate) {
  const Survey survey = Traced({{{kRivalOtherVm, 300}, 0.5},
                                {{kRivalService, 901, "cc1"}, 0.15},
                                {{kRivalService, 902, "cc1"}, 0.15},
                                {{kRivalIdle}, 0.2}});
  const Json web = Web(survey);
  EXPECT_EQ(web.at("causes"), Json::parse(R"([
      {"cause": "other_vms", "percent": 50, "who": ["mail"]},
      {"cause": "host_services", "percent": 30, "who": ["cc1"]}])"));
  EXPECT_EQ(web.at("unexplained_percent"), 20);
  EXPECT_EQ(web.at("causes_traced"), true);
  EXPECT_NEAR(web.at("p99_wait_us"), 4000, 500);
  EXPECT_THAT(Checks(survey), testing::Contains("host-load"));
  EXPECT_THAT(DiagnosisAsText(survey), HasSubstr("The causes, as traced:"));
}

TEST_F(TracedHost, ALongTailCountsThoughTheMeanWaitIsShort) {
  for (int tid = 101; tid <= 104; ++tid)
    Write(absl::StrCat("proc/100/task/", tid, "/schedstat"),
          "500000000 500000000 50000\n");
  Survey survey = Traced({{{kRivalOtherVm, 200}, 1}});
  SurveyedVm& web = survey.vms[0];
  EXPECT_TRUE(web.waits_when_woken());
  web.traced = WaitsOfLengths({20'000});
  EXPECT_FALSE(web.waits_when_woken());
}

TEST_F(TracedHost, ATraceThatMissedMostOfTheWaitLeavesTheEstimate) {
  const Json web = Web(Traced({{{kRivalOtherVm, 300}, 0.1}}));
  EXPECT_EQ(web.at("causes_traced"), false);
  EXPECT_EQ(web.at("causes").at(0).at("who"), Json::array({"db"}));
}

TEST_F(TracedHost, WhoeverRanWhileAQuotaWasSpentIsNotBlamed) {
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.max", "200000 100000\n");
  Write("sys/fs/cgroup/machine.slice/100.scope/cpu.stat",
        "nr_periods 1000\nnr_throttled 800\nthrottled_usec 160000000\n");
  const Json web =
      Web(Traced({{{kRivalOtherVm, 200}, 0.7}, {{kRivalIdle}, 0.3}}));
  EXPECT_EQ(web.at("causes").at(0).at("cause"), "quota");
  EXPECT_EQ(web.at("causes").at(0).at("percent"), 80);
  EXPECT_EQ(web.at("causes").at(1).at("percent"), 20);
}

TEST_F(TracedHost, CheckSaysWhyItHasNoTrace) {
  Survey survey = Surveyor(files()).SinceStart();
  survey.tracing = WaitTracer::Start(files()).status();
  EXPECT_THAT(DiagnosisAsText(survey),
              HasSubstr("the causes are estimates: --root names another"));
}

TEST_F(TracedHost, KernelThreadsBelongToTheVmThatTheyName) {
  Write("proc/700/comm", "vhost-100\n");
  Write("proc/701/comm", "vhost-net\n");
  VmKthreads kthreads(files());
  using Found = std::map<int, std::vector<int>>;
  EXPECT_EQ(kthreads.Scan(), (Found{{100, {700}}}));
  Remove("proc/700");
  Write("proc/702/comm", "kvm-pit/200\n");
  EXPECT_EQ(kthreads.Scan(), (Found{{200, {702}}}));
}

using EjectedScheduler = HostTest;

TEST_F(EjectedScheduler, IsAProblemAndAMetricWhileItsFileExists) {
  EXPECT_THAT(Checks(), testing::IsEmpty());
  EXPECT_THAT(BackEndAsPrometheus(files()),
              testing::AllOf(HasSubstr("\npvslice_back_end{name=\"none\"} 1\n"),
                             HasSubstr("\npvslice_scheduler_ejected 0\n")));
  Write("run/pvslice/scheduler-ejected", "runnable task stall\n");
  EXPECT_THAT(Text(), testing::AllOf(HasSubstr("problem: scheduler-ejected"),
                                     HasSubstr("\"runnable task stall\"")));
  EXPECT_THAT(BackEndAsPrometheus(files()),
              HasSubstr("\npvslice_scheduler_ejected 1\n"));
}

}  // namespace
}  // namespace pvslice::host
