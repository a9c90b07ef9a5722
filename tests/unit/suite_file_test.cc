// SPDX-License-Identifier: GPL-2.0-or-later
#include "experiment/suite.h"
#include "support/testing.h"

namespace pvslice {
namespace {

TEST(SuiteFile, PartsKeepTheirOrder) {
  ASSERT_OK_AND_ASSIGN(
      const std::vector<SuitePart> parts,
      ParseSuite("[[part]]\nname = 'z'\nrun = 'locks  --aa'\n"
                 "[[part]]\nname = 'a'\nrun = 'ipi'\nlab_only = true\n",
                 "s.toml"));
  ASSERT_EQ(parts.size(), 2U);
  EXPECT_THAT(parts[0].arguments, testing::ElementsAre("locks", "--aa"));
  EXPECT_FALSE(parts[0].lab_only);
  EXPECT_EQ(parts[1].name, "a");
  EXPECT_TRUE(parts[1].lab_only);
}

TEST(SuiteFile, ErrorsNameTheLineAndTheCause) {
  const std::string good = "[[part]]\nname = 'a'\nrun = 'ipi'\n";
  for (const auto& [text, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {"", "s.toml has no [[part]]"},
           {good + "[[part", "s.toml:4: "},
           {"part = 1", "s.toml:1: \"part\" is not a [[part]]"},
           {good + "[[parts]]", "s.toml:4: \"parts\" is not a [[part]]"},
           {good + good, "s.toml:4: there is a part a already"},
           {good + "lab-only = true", "lab_only"},
           {good + "lab_only = 'yes'", "s.toml:4: lab_only must be true"},
           {"[[part]]\nrun = 'ipi'", "s.toml:1: the part has no name"},
           {"[[part]]\nname = 'a'\nrun = ' '", "has nothing to run"},
           {"[[part]]\nname = 'a'\nrun = 1", "s.toml:3: run must be a string"},
           {"[[part]]\nname = '../a'", "s.toml:2: the name"}}) {
    EXPECT_THAT(ParseSuite(text, "s.toml"), FailsWith(2, cause)) << text;
  }
}

TEST(SuiteFile, HeadlineChoosesAmongTheParts) {
  const std::string commands =
      RunTool({"suite", "--dry-run", "--headline"}).output;
  EXPECT_THAT(commands,
              testing::HasSubstr("run redis --variants stock,tuned,host,full"));
  EXPECT_THAT(commands, testing::Not(testing::HasSubstr("pgbench")));
  EXPECT_EQ(RunTool({"suite", "--dry-run", "--headline", "--only", "pgbench"})
                .exit_status,
            2);
}

TEST(SuiteFile, EveryWorkloadMeetsTheTunedHost) {
  for (const char* name :
       {"locks", "ipi", "tlb", "hackbench", "dbench", "pgbench", "amqp",
        "amqp-pooled", "amqp-latency", "redis", "nginx", "tenants", "openmp"}) {
    EXPECT_THAT(RunTool({"suite", "--dry-run", "--only", name}).output,
                testing::HasSubstr("--variants stock,tuned,"))
        << name;
  }
}

}  // namespace
}  // namespace pvslice
