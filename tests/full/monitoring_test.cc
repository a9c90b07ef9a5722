// SPDX-License-Identifier: GPL-2.0-or-later
// The shipped alerts and dashboard, with Debian's Prometheus.
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/interrupt.h"
#include "base/json_lines.h"
#include "build/debian.h"
#include "monitoring/prometheus.h"
#include "results/kvm_counters.h"
#include "support/exporter.h"
#include "support/made_up_host.h"

namespace pvslice::host {
namespace {

class Monitoring : public HostTest {
 protected:
  // Unpacked and not installed, which would start it as a service.
  void SetUp() override {
    ASSERT_OK(Extract(Workspace::FromEnvironment().value(), {"prometheus"},
                      scratch() / "debian"));
  }

  Path Program(const char* name) const {
    return scratch() / "debian/usr/bin" / name;
  }
  static Path Shipped(const char* name) {
    return SourceDir() / "packaging/monitoring" / name;
  }

  // One more quarter of a second in the life of two VMs that use every metric.
  void Advance(bool crowded) {
    ++quarters_;
    ran_ += crowded ? 0.125 : 0.1;
    waited_ += crowded ? 0.125 : 0.001;
    for (const int pid : {100, 200}) {
      Add({.pid = pid,
           .name = pid == 100 ? "web" : "a\"\\\n\r\x1b\xff",
           .run_seconds = ran_,
           .wait_seconds = waited_});
      for (const KvmCounter& counter : kKvmCounters)
        Write(absl::StrCat("sys/kernel/debug/kvm/", pid, "-9/", counter.name),
              absl::StrCat(quarters_));
    }
    Write("proc/100/task/101/sched", "wait_max : 12.0\n");
    Write("sys/fs/cgroup/machine.slice/cpu.max", "800000 100000\n");
    Write("sys/fs/cgroup/machine.slice/cpu.stat",
          absl::StrCat("nr_periods ", quarters_, "\nnr_throttled 0\n"));
    Write("proc/uptime", absl::StrCat(kUptime + quarters_ / 4.0, " 0\n"));
    ASSERT_OK(Sleep(absl::Milliseconds(250)));
  }

  // The series that a query gives; null while Prometheus starts.
  Json Query(const std::string& query) const {
    return Json::parse(
        OutputOf({.argv = {Program("promtool"), "query", "instant", "-o",
                           "json", "http://" + address_, query}})
            .value_or("null"));
  }

  bool Reaches(const std::string& query, bool crowded) {
    for (int tries = 0; tries < 480; ++tries) {
      Advance(crowded);
      if (tries % 4 == 0 && !Query(query).empty()) return true;
    }
    return false;
  }

  // The minutes of the shipped rules become seconds, and nothing else changes.
  absl::StatusOr<Process> StartPrometheus(int target) {
    {
      ASSIGN_OR_RETURN(const RunningExporter finder, StartExporter(scratch()));
      address_ = absl::StrCat("127.0.0.1:", finder.port);  // Free once it ends.
    }
    ASSIGN_OR_RETURN(const std::string rules, ReadFile(Shipped("alerts.yml")));
    Write("alerts.yml",
          absl::StrReplaceAll(rules, {{"5m", "5s"}, {"10m", "10s"}}));
    const Path config = Write(
        "prometheus.yml",
        absl::StrCat("global: {scrape_interval: 1s, evaluation_interval: 1s}\n"
                     "rule_files: [alerts.yml]\n"
                     "scrape_configs: [{job_name: pvslice, static_configs: "
                     "[{targets: ['127.0.0.1:",
                     target, "']}]}]\n"));
    return Process::Start(
        {.argv = {Program("prometheus"), "--log.level=warn", "--config.file",
                  config, "--storage.tsdb.path", scratch() / "data",
                  "--web.listen-address", address_}});
  }

 private:
  int quarters_ = 0;
  double ran_ = 0;
  double waited_ = 0;
  std::string address_;
};

TEST_F(Monitoring, RulesPassPromtool) {
  ASSERT_OK(
      OutputOf({.argv = {Program("promtool"), "test", "rules",
                         SourceDir() / "tests/testdata/alerts_test.yml"}}));
}

TEST_F(Monitoring, TheP99PanelReadsTheExportedHistogram) {
  TopRow row = {.name = "web", .pid = 7, .id = "101", .traced = VmWaits()};
  row.traced->histogram.counts[WaitBucketOf(30'000)] = 980;
  row.traced->histogram.counts[WaitBucketOf(4'100'000)] = 20;
  Json series = Json::array();
  for (const absl::string_view line :
       absl::StrSplit(TopAsPrometheus({row}), '\n')) {
    if (!absl::StartsWith(line, "pvslice_wait_duration")) continue;
    const std::pair<std::string, std::string> sides = absl::StrSplit(line, ' ');
    series.push_back(
        {{"series", sides.first}, {"values", "0+" + sides.second + "x9"}});
  }
  const Json panel = Json::parse(ReadFile(Shipped("dashboard.json")).value())
                         .at("panels")
                         .at(0);
  const std::string p99 = absl::StrReplaceAll(
      panel.at("targets").at(0).at("expr").get<std::string>(),
      {{"$instance", ".*"}, {"$id", "101"}, {"$__rate_interval", "5m"}});
  Json tests =
      Json::parse(R"({"tests": [{"interval": "1m", "promql_expr_test": [
      {"eval_time": "9m", "exp_samples": [{"labels": "{}", "value": 1}]}]}]})");
  Json& test = tests.at("tests").at(0);
  test["input_series"] = series;
  test["promql_expr_test"][0]["expr"] =
      "count(abs(" + p99 + " / 0.0041 - 1) < 0.2)";
  ASSERT_OK(OutputOf({.argv = {Program("promtool"), "test", "rules",
                               Write("p99.yml", tests.dump())}}));
}

TEST_F(Monitoring, OnlyACrowdedHostFiresAndEveryPanelHasData) {
  Advance(false);
  ASSERT_OK_AND_ASSIGN(const RunningExporter exporter,
                       StartExporter(scratch()));
  ASSERT_OK_AND_ASSIGN(const Process prometheus,
                       StartPrometheus(exporter.port));
  ASSERT_TRUE(Reaches("count_over_time(pvslice_findings[1m]) > 15", false));
  EXPECT_EQ(Query("count_over_time(ALERTS{alertstate='firing'}[1m])"),
            Json::array());

  ASSERT_TRUE(
      Reaches("count(ALERTS{alertstate='firing',alertname=~'HostIsCrowded|"
              "VmWaitsForCpus'}) == 3",
              true));
  const Json dashboard =
      Json::parse(ReadFile(Shipped("dashboard.json")).value());
  for (const Json& panel : dashboard.at("panels")) {
    for (const Json& target : panel.at("targets")) {
      Advance(true);
      const std::string query = absl::StrReplaceAll(
          target.at("expr").get<std::string>(),
          {{"$instance", ".+"}, {"$id", ".*"}, {"$__rate_interval", "10s"}});
      // A made-up host has no trace; the test above covers that panel.
      if (absl::StrContains(query, "wait_duration")) continue;
      EXPECT_FALSE(Query(query).empty()) << query;
    }
  }
}

}  // namespace
}  // namespace pvslice::host
