// SPDX-License-Identifier: GPL-2.0-or-later
// Results that release 42e597a stored, and what its `compare` made of them.
#include <nlohmann/json.hpp>

#include "absl/strings/str_split.h"
#include "report/compare.h"
#include "report/page.h"
#include "results/record.h"
#include "results/store.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class OldResultsTest : public testing::Test {
 protected:
  static Path Folder() {
    return SourceDir() / "tests/testdata/results-42e597a";
  }
  static std::string Stored(const char* name) {
    return ReadFile(Folder() / name).value();
  }
  static std::vector<std::string> Split(const std::string& text) {
    return absl::StrSplit(text, '\n', absl::SkipEmpty());
  }

  // What `now` lacks or has changed of `before`. It may add keys to objects.
  static std::vector<std::string> Losses(const std::string& before,
                                         const std::string& now) {
    std::vector<std::string> losses;
    for (const auto& edit : nlohmann::json::diff(nlohmann::json::parse(before),
                                                 nlohmann::json::parse(now))) {
      if (edit["op"] != "add") losses.push_back(edit.dump());
    }
    return losses;
  }

  Results results_ = ReadResults(Folder()).value();
  std::vector<Analysis> analyses_ = Analyse({results_}, {}).value();
};

TEST_F(OldResultsTest, EveryFieldOfEveryRecordIsRead) {
  EXPECT_THAT(results_.warnings, IsEmpty());
  ASSERT_THAT(results_.timelines, Not(IsEmpty()));
  size_t samples = 0;
  size_t timelines = 0;
  for (const std::string& line : Split(Stored(kResultsFileName))) {
    const std::string kind = nlohmann::json::parse(line)["kind"];
    std::string again = EncodeRecord(results_.header);
    if (kind == "sample") again = EncodeRecord(results_.samples.at(samples++));
    if (kind == "timeline") {
      again = EncodeRecord(results_.timelines.at(timelines++));
    }
    EXPECT_THAT(Losses(line, again), IsEmpty());
  }
  EXPECT_EQ(samples, 8);
}

TEST_F(OldResultsTest, JsonKeepsEveryField) {
  EXPECT_THAT(Losses(Stored("compare.json"), AnalysesAsJson(analyses_)),
              IsEmpty());
}

TEST_F(OldResultsTest, CsvKeepsEveryRowAndColumnInItsPlace) {
  const std::vector<std::string> before = Split(Stored("compare.csv"));
  const std::vector<std::string> now = Split(AnalysesAsCsv(analyses_));
  ASSERT_EQ(now.size(), before.size());
  for (size_t i = 0; i < before.size(); ++i) {
    EXPECT_THAT(now[i], StartsWith(before[i] + ","));
  }
}

TEST_F(OldResultsTest, PageShowsOnlyTheSettingsThatTheWorkloadUsed) {
  EXPECT_THAT(AnalysesAsPage(analyses_),
              AllOf(HasSubstr("threads = 4"), HasSubstr("Which vCPU ran"),
                    Not(HasSubstr("rate =")), Not(HasSubstr("abuse =")),
                    Not(HasSubstr("append ="))));
  EXPECT_FALSE(analyses_[0].cases[0].info.settings.contains("neighbour"));
  EXPECT_TRUE(analyses_[0].cases[1].info.settings.contains("neighbour"));
  results_.header.environment["workload"] = "amqp";
  EXPECT_THAT(AnalysesAsPage(Analyse({results_}, {}).value()),
              HasSubstr("rate = 0"));
}

}  // namespace
}  // namespace pvslice
