// SPDX-License-Identifier: GPL-2.0-or-later
#include <sys/resource.h>

#include <cmath>
#include <csignal>

#include "absl/strings/str_replace.h"
#include "results/record.h"
#include "results/store.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;
using testing::SizeIs;

RunHeader Header() {
  return {.experiment = "locks",
          .accelerator = "kvm",
          .seed = ~uint64_t{0},
          .runs = 2,
          .variants = {"stock", "full"},
          .cases = {{"2x", "1x", {{"threads", "8"}}}},
          .environment = {{"qemu", "10.0"}}};
}

Sample SampleOfRun(int run) {
  return {.case_name = "2x",
          .variant = "full",
          .run = run,
          .seconds = 0.5,
          .metrics = {{"throughput", 0.1 * run}},
          .counters = {{"pause_exits", ~uint64_t{0}}},
          .latency = {{1.5, 7}}};
}

class StoreTest : public ScratchTest {
 protected:
  static std::string TwoRuns() {
    return EncodeRecord(Header()) + EncodeRecord(SampleOfRun(1)) +
           EncodeRecord(SampleOfRun(2));
  }
  absl::StatusOr<Results> Read(const std::string& content) const {
    return ReadResults(Write(kResultsFileName, content));
  }
  std::string Stored() const {
    return ReadFile(scratch() / kResultsFileName).value();
  }
};

TEST_F(StoreTest, EverythingWrittenIsReadBack) {
  ASSERT_OK_AND_ASSIGN(ResultsWriter writer,
                       ResultsWriter::Create(scratch() / "a/b", Header()));
  ASSERT_OK(writer.Append(SampleOfRun(3)));
  ASSERT_OK(writer.Append(Timeline{"2x",
                                   "full",
                                   {{1, 2, 3, "measured", 4, "granted"}},
                                   {{1, 2.5, "grant"}}}));

  ASSERT_OK_AND_ASSIGN(const Results results, ReadResults(scratch() / "a/b"));
  EXPECT_EQ(results.header.seed, Header().seed);
  EXPECT_EQ(results.header.variants, Header().variants);
  EXPECT_EQ(results.header.environment, Header().environment);
  EXPECT_EQ(results.header.cases.at(0).alone, "1x");
  EXPECT_EQ(results.samples.at(0).metrics, SampleOfRun(3).metrics);
  EXPECT_EQ(results.samples.at(0).counters, SampleOfRun(3).counters);
  EXPECT_EQ(results.samples.at(0).latency.at(0).count, 7);
  EXPECT_EQ(results.timelines.at(0).spans.at(0).vcpu, 4);
  EXPECT_EQ(results.timelines.at(0).marks.at(0).at_us, 2.5);
  EXPECT_THAT(results.warnings, IsEmpty());
}

TEST_F(StoreTest, StoredSamplesAreNeverOverwritten) {
  Write(kResultsFileName, TwoRuns());
  EXPECT_THAT(ResultsWriter::Create(scratch(), Header()),
              FailsWith(2, "already holds results"));
  EXPECT_EQ(Stored(), TwoRuns());
}

TEST_F(StoreTest, RunThatMeasuredNothingCanBeRepeated) {
  ASSERT_OK(ResultsWriter::Create(scratch(), {.experiment = "earlier"}));
  ASSERT_OK(ResultsWriter::Create(scratch(), Header()));
  EXPECT_EQ(Stored(), EncodeRecord(Header()));
}

TEST_F(StoreTest, SecondWriterIsRefused) {
  ASSERT_OK_AND_ASSIGN(const ResultsWriter first,
                       ResultsWriter::Create(scratch(), Header()));
  EXPECT_THAT(ResultsWriter::Resume(scratch()), FailsWith(2, "another run"));
}

TEST_F(StoreTest, FullDiskIsNamed) {
  std::filesystem::create_symlink("/dev/full", scratch() / kResultsFileName);
  EXPECT_THAT(ResultsWriter::Create(scratch(), Header()),
              FailsWith(1, "No space left"));
}

TEST_F(StoreTest, PartialWriteLeavesOnlyWholeLines) {
  ASSERT_OK_AND_ASSIGN(ResultsWriter writer,
                       ResultsWriter::Create(scratch(), Header()));
  ASSERT_OK(writer.Append(SampleOfRun(1)));
  const std::string before = Stored();

  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {before.size() + 10, usual.rlim_max};
  const auto handler = signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const absl::Status status = writer.Append(SampleOfRun(2));
  setrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, handler);

  EXPECT_THAT(status, FailsWith(1, "File too large"));
  EXPECT_EQ(Stored(), before);
}

TEST_F(StoreTest, CutAtAnyByteKeepsCompleteSamplesAndResumes) {
  const std::string whole = TwoRuns();
  const size_t last_line = whole.size() - EncodeRecord(SampleOfRun(2)).size();
  for (size_t size = last_line - 1; size < whole.size() - 1; ++size) {
    ASSERT_OK_AND_ASSIGN(const Results results, Read(whole.substr(0, size)));
    EXPECT_THAT(results.samples, SizeIs(1));
    EXPECT_THAT(results.warnings, SizeIs(size > last_line ? 1 : 0));
    ASSERT_OK_AND_ASSIGN(ResultsWriter writer,
                         ResultsWriter::Resume(scratch()));
    ASSERT_OK(writer.Append(SampleOfRun(2)));
    EXPECT_EQ(Stored(), whole);
  }
}

TEST_F(StoreTest, BomCrlfAndBlankLinesChangeNothing) {
  ASSERT_OK_AND_ASSIGN(
      const Results results,
      Read("\xef\xbb\xbf\r\n" +
           absl::StrReplaceAll(TwoRuns(), {{"\n", "\r\n \r\n"}})));
  EXPECT_THAT(results.samples, SizeIs(2));
  EXPECT_THAT(results.warnings, IsEmpty());
}

TEST_F(StoreTest, UnknownFieldsAndKindsAreIgnored) {
  ASSERT_OK_AND_ASSIGN(const Results results,
                       Read(EncodeRecord(Header()) + R"({"kind":"later"}
{"kind":"sample","case":"c","variant":"v","run":1.0,"new":[1],"metrics":{"m":2}})"));
  EXPECT_THAT(results.samples.at(0).metrics, ElementsAre(Pair("m", 2)));
  EXPECT_THAT(results.warnings, ElementsAre(HasSubstr("later")));
}

TEST_F(StoreTest, InvalidUtf8AndNanDoNotSpoilTheFile) {
  const Sample odd = {.case_name = "a\xff",
                      .variant = "RAW",
                      .metrics = {{"nan", NAN}, {"\xc0", 1}}};
  ASSERT_OK_AND_ASSIGN(
      const Results results,
      Read(EncodeRecord(Header()) +
           absl::StrReplaceAll(EncodeRecord(odd), {{"RAW", "\xe9"}})));
  EXPECT_EQ(results.samples.at(0).case_name, "a\uFFFD");
  EXPECT_EQ(results.samples.at(0).variant, "\uFFFD");
  EXPECT_THAT(results.samples.at(0).metrics, ElementsAre(Pair("\uFFFD", 1)));
}

TEST_F(StoreTest, MetricThatIsNotFiniteIsAWarningAndNoDamagedLine) {
  for (const char* value :
       {"null", "NaN", "nan", "-nan", "Infinity", "-inf", "1e999"}) {
    ASSERT_OK_AND_ASSIGN(
        const Results results,
        Read(
            EncodeRecord(Header()) +
            R"({"kind":"sample","case":"\":NaN,","variant":"v","metrics":{"a": )" +
            value + R"(,"b":2}})"));
    EXPECT_THAT(results.warnings, IsEmpty()) << value;
    const Sample& sample = results.samples.at(0);
    EXPECT_EQ(sample.case_name, "\":NaN,");
    EXPECT_THAT(sample.metrics, ElementsAre(Pair("b", 2)));
    EXPECT_THAT(sample.warnings, ElementsAre(HasSubstr("a is not a finite")));
  }
}

TEST_F(StoreTest, RepeatedSampleGetsAWarning) {
  ASSERT_OK_AND_ASSIGN(const Results results,
                       Read(TwoRuns() + EncodeRecord(SampleOfRun(2))));
  EXPECT_THAT(results.warnings, ElementsAre(HasSubstr("repeat")));
}

TEST_F(StoreTest, BadInputNamesItsCause) {
  const std::string header = EncodeRecord(Header());
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "is empty"},
      {"case,variant\n", ":1: not pvslice results"},
      {"\xff\xfe{", "UTF-16"},
      {R"({"format":"pvslice-results","version":2})", "up to version 1"},
      {header + header, ":2: a second header"},
      {header + "{oops\n" + EncodeRecord(SampleOfRun(1)),
       ":2: not a JSON object"},
      {header + R"({"kind":"sample","case":"c"})",
       R"(:2: "variant" must be present)"},
      {header +
           R"({"kind":"sample","case":"c","variant":"v","metrics":{"m":"1"}})",
       R"("m" must be a number)"},
      {header + std::string(100000, '['), "limit of 32 levels"},
      {header + std::string(kMostRecordBytes + 1, '1'), "limit of 8388608"},
  };
  for (const auto& [content, message] : cases) {
    EXPECT_THAT(Read(content), FailsWith(2, message));
  }
  EXPECT_THAT(ReadResults(scratch() / "absent"), FailsWith(2, "No such file"));
  EXPECT_THAT(ReadResults("/dev/zero"), FailsWith(2, "limit of 67108864"));
}

}  // namespace
}  // namespace pvslice
