// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice policy, and what the other commands make of policies, on a made-up
// host.
#include <unistd.h>

#include "base/json_lines.h"
#include "control/back_end.h"
#include "patched_host.h"

namespace pvslice::host {
namespace {

using testing::HasSubstr;
using testing::Not;
TEST_F(PolicyTest, ListsTheHostAndEachVm) {
  Add({.pid = 300, .name = "mail"});
  SetVm(300, "default", "0x1f");
  EXPECT_EQ(
      Policy({}).output,
      R"(VM      PID  policy   slice    ranked_yield  wake_boost  co_start  spread
(host)       default  on       on            on          on        on
web     100  default  on       on            on          on        on
db      200  own      off      on            on          off       off
mail    300  default  no flag  on            on          on        on
)");
  EXPECT_EQ(Json::parse(Policy({"db", "--json"}).output), Json::parse(R"({
    "default": ["slice", "ranked_yield", "wake_boost", "co_start", "spread"],
    "switched_on": ["slice", "ranked_yield", "wake_boost", "co_start", "spread"],
    "vms": [{"name": "db", "pid": 200, "follows_default": false,
             "policy": ["ranked_yield", "wake_boost"],
             "effective": ["ranked_yield", "wake_boost"], "rule": null}],
    "default_rule": null, "stopped": false, "notes": []})"));
}

TEST_F(PolicyTest, VmThatHasNotRunIsNotCalledMasked) {
  SetVm(200, "0x6", "0x0");
  EXPECT_THAT(Policy({"db"}).output,
              testing::AllOf(HasSubstr("not yet"), Not(HasSubstr("masked"))));
}

TEST_F(PolicyTest, WordsBecomeTheKernelsMask) {
  SetParameter("default_policy", "15");
  for (const auto& [arguments, written] :
       std::vector<std::pair<Arguments, std::string>>{
           {{"db", "on"}, "31"},
           {{"200", "OFF"}, "0"},
           {{"db", "default"}, "default"},
           {{"db", "slice"}, "1"},
           {{"db", "ranked_yield,spread"}, "18"},
           {{"db", "co_start=on", "wake_boost=off"}, "10"},
           {{"db", "on", "slice=off"}, "30"},
           {{"db", "default", "slice=off"}, "14"}}) {
    SetVm(200, "0x6", "0x6");
    EXPECT_EQ(Policy(arguments).exit_status, 0) << written;
    EXPECT_EQ(files().Line("proc/200/sched_slice"), written);
  }
  EXPECT_THAT(files().Line("proc/100/sched_slice"), HasSubstr("default"));
  EXPECT_EQ(Policy({"web", "wake_boost=off"}).exit_status, 0);
  EXPECT_EQ(files().Line("proc/100/sched_slice"), "11");
  EXPECT_EQ(Default(), "15");
}

TEST_F(PolicyTest, DefaultChangesAndTheVmsOwnPoliciesStay) {
  EXPECT_EQ(Policy({"--default", "spread=off"}).exit_status, 0);
  EXPECT_EQ(Default(), "15");
  EXPECT_EQ(Policy({"--default", "off"}).exit_status, 0);
  EXPECT_EQ(Default(), "0");
  EXPECT_THAT(files().Line("proc/200/sched_slice"), HasSubstr("policy 0x6"));
}

TEST_F(PolicyTest, SaysWhatMasksAChoice) {
  EXPECT_THAT(Policy({"db", "spread"}).output,
              testing::EndsWith("masked\nA VM without ranked_yield does not "
                                "get spread.\n"));
  SetParameter("slice_ns", "0");
  SetParameter("ranked_yield", "N");
  EXPECT_THAT(Policy({"web", "on"}).output,
              testing::EndsWith(
                  "masked\nThe host's switch kvm.slice_ns is off, so no VM "
                  "gets slice.\n"
                  "The host's switch kvm.ranked_yield is off, so no VM gets "
                  "ranked_yield, wake_boost, co_start, spread.\n"));
}

TEST_F(PolicyTest, SchedExtMasksEverything) {
  Write("sys/kernel/sched_ext/state", "enabled\n");
  EXPECT_THAT(Checks(), testing::ElementsAre("sched-ext"));
  EXPECT_THAT(Policy({"db", "on"}).output,
              testing::AllOf(Not(HasSubstr(" on ")),
                             HasSubstr("A sched_ext scheduler is loaded")));
}

TEST_F(PolicyTest, BadWordsChangeNothing) {
  Add({.pid = 300});
  ExpectRefusal({"web", "off"}, 2, "2 VMs are called \"web\"; give a PID");
  ExpectRefusal({"bd", "off"}, 2, "db");
  ExpectRefusal({"off"}, 2, "name a VM before \"off\"");
  ExpectRefusal({"db", "co-start"}, 2, "co_start");
  ExpectRefusal({"db", "sprad=off"}, 2, "spread");
  ExpectRefusal({"db", "spread=maybe"}, 2, "maybe");
  ExpectRefusal({"db", "spread", "off"}, 2, "MECHANISM=off");
  ExpectRefusal({"db", "slice=on,slice=off"}, 2, "both on and off");
  ExpectRefusal({"db", "--default", "off"}, 2, "takes no VM");
  ExpectRefusal({"--default", "default"}, 2, "on at boot");
  ExpectRefusal({"300", "off"}, 1, "may have ended");
  EXPECT_THAT(files().Line("proc/200/sched_slice"), HasSubstr("policy 0x6"));
  EXPECT_EQ(Default(), "31");
}

TEST_F(PolicyTest, KernelWithoutPoliciesSaysWhatItLacks) {
  Remove("sys/module/kvm/parameters");
  ExpectRefusal({}, 77, "pvslice-scheduler");
  Remove("sys/module/kvm");
  ExpectRefusal({"--default", "on"}, 77, "KVM is not loaded");
}

TEST_F(PolicyTest, WritingNeedsRoot) {
  std::filesystem::permissions(scratch() / "proc/200/sched_slice",
                               std::filesystem::perms::owner_read);
  const BackEndPtr back_end = FindBackEnd(scratch());
  const bool root = geteuid() == 0;
  ASSERT_TRUE(!root || seteuid(65534) == 0);
  const absl::Status status = back_end->Choose(200, 0);
  ASSERT_TRUE(!root || seteuid(0) == 0);
  EXPECT_THAT(status, FailsWith(77, "run as root"));
}

TEST_F(PolicyTest, RunsVmGetsEverythingWhereThereArePolicies) {
  ASSERT_OK(AllowEveryMechanism(100, scratch()));
  EXPECT_EQ(files().Line("proc/100/sched_slice"), "31");
  Remove("sys/module/kvm/parameters");
  ASSERT_OK(AllowEveryMechanism(1, scratch()));
  EXPECT_FALSE(files().Has("proc/1/sched_slice"));
}

TEST_F(PolicyTest, ExporterGoesByTheVmsPolicyOrElseTheSwitches) {
  SetVm(100, "0x12", "0x12");
  Remove("proc/200/sched_slice");
  Remove("sys/module/kvm/parameters/spread");
  Top top(files(), TopDetail::kEverything);
  std::map<int, std::map<std::string, bool>> found;
  for (const TopRow& row : top.Refresh(absl::ZeroDuration()))
    found[row.pid] = row.mechanisms;
  EXPECT_EQ(found[100], (std::map<std::string, bool>{{"slice_extension", false},
                                                     {"ranked_yield", true},
                                                     {"wake_boost", false},
                                                     {"co_start", false},
                                                     {"spread", true}}));
  EXPECT_EQ(found[200], (std::map<std::string, bool>{{"slice_extension", false},
                                                     {"ranked_yield", true},
                                                     {"wake_boost", true},
                                                     {"co_start", true},
                                                     {"spread", false}}));
}

TEST_F(PolicyTest, CheckNamesWhatEachVmGets) {
  SetVm(100, "0x0", "0x0");
  SetVm(200, "0x7", "0x7");
  SetParameter("default_policy", "15");
  EXPECT_THAT(Text(), testing::AllOf(HasSubstr(" none\n"),
                                     HasSubstr(" ranked_yield,wake_boost\n")));
  EXPECT_EQ(Feature("co_start"), "on: kvm.co_start=Y");
  EXPECT_THAT(Feature("spread"), HasSubstr("not in the default policy"));
  const auto vms = [&] {
    return Json::parse(DiagnosisAsJson(Surveyor(files()).SinceStart()))["vms"];
  };
  EXPECT_EQ(vms()[1]["mechanisms"],
            Json::array({"ranked_yield", "wake_boost"}));
  Remove("proc/100/sched_slice");
  Remove("proc/200/sched_slice");
  EXPECT_TRUE(vms()[1]["mechanisms"].is_null());
  EXPECT_THAT(Text(), Not(HasSubstr("mechanisms")));
}

}  // namespace
}  // namespace pvslice::host
