// SPDX-License-Identifier: GPL-2.0-or-later
// The served workloads, the user's own server, and the commands built on them.
#include "results/store.h"
#include "support/one_sample.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::HasSubstr;
using Served = ScratchTest;

TEST_F(Served, EveryServerAnswersWhatItIsOffered) {
  for (const char* name : {"nginx", "amqp-latency", "tenants"}) {
    ASSERT_OK_AND_ASSIGN(
        const Sample sample,
        OneSample(name, "200ms", scratch() / name, {"--rate=400"}));
    const double offered = sample.metrics.at("offered_rate");
    EXPECT_NEAR(sample.metrics.at("throughput"), offered, offered / 5) << name;
    EXPECT_GE(sample.metrics.at("latency_p999"),
              sample.metrics.at("latency_p99"))
        << name;
  }
}

TEST_F(Served, OpenMpSpinsAtItsBarriersBesideANeighbour) {
  ASSERT_OK_AND_ASSIGN(
      const std::vector<Sample> samples,
      OneRun("openmp", 2, "2x/placement=pinned", "stock", "100ms", scratch()));
  EXPECT_GT(samples.at(0).metrics.at("throughput"), 0);
  EXPECT_GT(samples.at(0).counters.at("pause_exits"), 0U);
}

// The client runs on the host, so it can look at the guest's QEMU too.
constexpr const char* kOwnServer = R"toml(
    server = ["sh", "-c", "mkdir /www; echo 42 >/www/answer; exec httpd -f -p 8080 -h /www"]
    port = 8080
    client = ["bash", "client.sh"]
    variants = ["stock"]
    host_cpus = 1
    cpus = 1
    load = 1
    runs = 1
    warmup = 0
    time = "10ms"
    [metric.answer]
    better = "higher")toml";
constexpr const char* kOwnClient = R"sh(
    exec 3<>/dev/tcp/$PVSLICE_GUEST/8080
    printf 'GET /answer HTTP/1.0\r\n\r\n' >&3
    echo "routes: $(ip -4 route | cut -d' ' -f1 | xargs)."
    grep Cpus_allowed_list /proc/self/status
    echo "{\"answer\": $(tail -1 <&3), \"devices\": $(grep -c : /proc/net/dev)," \
      "\"vhosts\": $(cat /proc/[0-9]*/task/*/comm 2>/dev/null | grep -c ^vhost-)}")sh";

class OwnServer : public ScratchTest {
 protected:
  void ExpectAnswers(std::vector<std::string> arguments) const {
    Write("client.sh", kOwnClient);
    arguments.insert(arguments.begin(), {"run", Write("mine.toml", kOwnServer),
                                         "--lab", "--out", scratch()});
    const ProcessResult result = RunTool(arguments);
    ASSERT_EQ(result.exit_status, 0) << result.error;
    ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(scratch()));
    const Sample& sample = results.samples.at(0);
    EXPECT_EQ(results.header.headline, "answer");
    EXPECT_EQ(sample.metrics.at("answer"), 42);
    EXPECT_EQ(sample.metrics.at("vhosts"), 1);
    EXPECT_EQ(sample.metrics.at("devices"), 2);  // Loopback and the link.
    EXPECT_THAT(sample.output, HasSubstr("routes: 192.0.2.0/30.\n"));
    EXPECT_THAT(sample.output, HasSubstr("Cpus_allowed_list:\t1\n"));
  }
};

TEST_F(OwnServer, IsReachedOverVhostOnAPrivateLink) { ExpectAnswers({}); }

TEST_F(OwnServer, IsReachedThroughLibvirtToo) { ExpectAnswers({"--libvirt"}); }

TEST_F(Served, CapacitySearchesForTunedGivesUpAndResumes) {
  std::vector<std::string> arguments = {"capacity",
                                        "redis",
                                        "--lab",
                                        "--slo=p99=2ms",
                                        "--lab-speed=0.5",
                                        "--host-cpus=1",
                                        "--cpus=1",
                                        "--runs=1",
                                        "--time=60ms",
                                        "--warmup=0",
                                        "--rate=800",
                                        "--steps=1,4,5",
                                        "--variants=stock,tuned",
                                        "--out",
                                        scratch()};
  const ProcessResult result = RunTool(arguments);
  ASSERT_EQ(result.exit_status, 0) << result.error;
  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(scratch()));
  EXPECT_EQ(results.header.objective.limit, 2000);
  EXPECT_GT(results.tunings.at(0).candidates.size(), 10U);
  EXPECT_EQ(std::ranges::count(results.samples, "stock", &Sample::variant), 2);

  arguments.emplace_back("--resume");
  const ProcessResult again = RunTool(arguments);
  EXPECT_EQ(again.output, result.output);
  EXPECT_THAT(again.error, testing::Not(HasSubstr("booting")));
}

}  // namespace
}  // namespace pvslice
