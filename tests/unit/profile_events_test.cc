// SPDX-License-Identifier: GPL-2.0-or-later
#include "tracing/profile_events.h"

#include <event-parse.h>

#include "absl/strings/str_format.h"
#include "support/testing.h"

namespace pvslice {
namespace {

constexpr TraceEvent kNoEvent = {.what = TraceEvent::HolderPreempted{}};

// A kernel with one event, whose fields are all eight bytes long.
class TraceDecoding : public testing::Test {
 protected:
  absl::Status Learn(const std::string& name,
                     const std::vector<std::string>& fields,
                     const std::string& print = "\"\"") {
    std::string format = absl::StrCat(
        "name: ", name, "\nID: 7\nformat:\n",
        "\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n",
        "\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n");
    for (size_t i = 0; i < fields.size(); ++i) {
      absl::StrAppendFormat(
          &format,
          "\tfield:unsigned long %s;\toffset:%d;\tsize:8;\tsigned:0;\n",
          fields[i], 8 * (i + 1));
    }
    return decoder_.LearnEvent("kvm", format + "\nprint fmt: " + print + "\n");
  }

  // A record of thread 42.
  std::optional<TraceEvent> Decode(std::vector<uint64_t> words) {
    words.insert(words.begin(), uint64_t{42} << 32 | 7);
    tep_record record = {};
    record.ts = 5000001500;
    record.cpu = 3;
    record.data = words.data();
    record.size = static_cast<int>(words.size() * sizeof words[0]);
    return decoder_.Decode(&record);
  }

  template <typename T>
  T DecodeAs(const std::vector<uint64_t>& words) {
    return std::get<T>(Decode(words).value_or(kNoEvent).what);
  }

 private:
  TraceDecoder decoder_;
};

TEST_F(TraceDecoding, FieldsAreFoundByName) {
  ASSERT_OK(Learn("sched_switch", {"next_pid", "prev_state", "prev_pid"}));
  const TraceEvent event = Decode({11, 1, 10}).value_or(kNoEvent);
  EXPECT_EQ(event.thread, 42);
  EXPECT_EQ(event.cpu, 3);
  EXPECT_EQ(event.at_us, 5000002);
  const auto change = std::get<TraceEvent::Switch>(event.what);
  EXPECT_EQ(change.from, 10);
  EXPECT_EQ(change.to, 11);
  EXPECT_FALSE(change.preempted);
  // "R" and "R+".
  EXPECT_TRUE(DecodeAs<TraceEvent::Switch>({11, 0, 10}).preempted);
  EXPECT_TRUE(DecodeAs<TraceEvent::Switch>({11, 0x100, 10}).preempted);
}

TEST_F(TraceDecoding, PauseIsKnownOnBothVendors) {
  ASSERT_OK(Learn("kvm_exit", {"isa", "exit_reason", "guest_rip"}));
  EXPECT_TRUE(DecodeAs<TraceEvent::GuestExit>({1, 40, 0}).pause);
  EXPECT_TRUE(DecodeAs<TraceEvent::GuestExit>({2, 0x77, 0}).pause);
  EXPECT_FALSE(DecodeAs<TraceEvent::GuestExit>({2, 40, 0}).pause);
}

TEST_F(TraceDecoding, SliceEventsGoByTheirNamesAndNotTheirNumbers) {
  ASSERT_OK(Learn("kvm_slice", {"event"},
                  R"("vcpu 0 %s", __print_symbolic(REC->event, )"
                  R"({ 0, "expired" }, { 1, "borrowed" }, { 9, "granted" }))"));
  EXPECT_EQ(DecodeAs<TraceEvent::Slice>({0}), TraceEvent::Slice::kOther);
  EXPECT_EQ(DecodeAs<TraceEvent::Slice>({1}), TraceEvent::Slice::kBorrowed);
  EXPECT_EQ(DecodeAs<TraceEvent::Slice>({9}), TraceEvent::Slice::kGranted);
}

TEST_F(TraceDecoding, RefusedYieldIsLeftOut) {
  ASSERT_OK(Learn("kvm_ranked_yield", {"accepted"}));
  EXPECT_FALSE(Decode({0}).has_value());
  EXPECT_TRUE(Decode({1}).has_value());
}

TEST_F(TraceDecoding, MissingFieldIsAnError) {
  EXPECT_THAT(Learn("kvm_exit", {"isa", "exit_reason"}),
              FailsWith(77, "guest_rip of kvm_exit"));
}

}  // namespace
}  // namespace pvslice
