// SPDX-License-Identifier: GPL-2.0-or-later
// The format of the policy file, and `pvslice policy --keep`.
#include "control/policy_file.h"

#include "absl/strings/str_replace.h"
#include "patched_host.h"

namespace pvslice::host {
namespace {

using testing::HasSubstr;

constexpr const char* kSomeUuid = "6f1e2d3c-4b5a-4978-8695-a4b3c2d1e0ff";

Path StoredPolicyFile() { return SourceDir() / "tests/testdata/policy-1.toml"; }

TEST(PolicyFormat, VersionOneKeepsItsMeaning) {
  EXPECT_EQ(RunTool({"policy", "--check", StoredPolicyFile()}).output,
            R"(default: ranked_yield,wake_boost,co_start,spread
tune: base_slice_ns=500000,halt_poll_ns=0,thread_slice_ns=250000, for web, 101
rule  name         id   uuid                                  manager        limited  policy                          limit_intended
   1                                                          proxmox, none  true     off                             true
   2  db, büro #2                                                                     ranked_yield,spread
   3               101                                                                ranked_yield,wake_boost,spread
   4                    6f1e2d3c-4b5a-4978-8695-a4b3c2d1e0ff                          default                         false
)");
}

TEST(PolicyFormat, LastMatchingRuleDecidesEachChoice) {
  ASSERT_OK_AND_ASSIGN(
      const PolicyFile file,
      ParsePolicyFile(ReadFile(StoredPolicyFile()).value(), "p"));
  const auto lines = [&](const Identity& identity, bool limited) {
    VmProcess vm = {.identity = identity};
    if (limited) vm.quotas["a"] = {};
    const auto line = [](const Rule* rule) {
      return rule != nullptr ? rule->line : 0;
    };
    return std::pair(line(file.RuleFor(vm)),
                     line(file.RuleIntendingLimitOf(vm)));
  };
  EXPECT_EQ(lines({Manager::kProxmox, "a", "100"}, true), std::pair(12, 12));
  EXPECT_EQ(lines({Manager::kProxmox, "a", "100"}, false), std::pair(0, 0));
  EXPECT_EQ(lines({Manager::kLibvirt, "a", "a"}, true), std::pair(0, 0));
  EXPECT_EQ(lines({Manager::kNone, "db"}, true), std::pair(18, 12));
  EXPECT_EQ(lines({Manager::kNone, "DB"}, false), std::pair(0, 0));
  EXPECT_EQ(lines({Manager::kProxmox, "db", "101"}, true), std::pair(22, 12));
  EXPECT_EQ(
      lines({Manager::kNone, "db", "", absl::AsciiStrToUpper(kSomeUuid)}, true),
      std::pair(26, 0));
  EXPECT_TRUE(file.Tunes({.identity = {.id = "101"}}));
  EXPECT_FALSE(file.Tunes({.identity = {.name = "db"}}));
}

TEST(PolicyFormat, OrdinaryFileJustWorks) {
  ASSERT_OK_AND_ASSIGN(
      const PolicyFile file,
      ParsePolicyFile(
          "\xEF\xBB\xBF# Ours\r\nDefault = false\r\n[[Rule]]\r\nManager = "
          "'LibVirt'\r\nPOLICY = 'On, Slice = off'",
          "p"));
  EXPECT_EQ(file.Default(kAllMechanisms), 0U);
  EXPECT_THAT(file.rules.at(0).managers, testing::ElementsAre("libvirt"));
  EXPECT_EQ(file.PolicyOf(file.rules.at(0), 0), kAllMechanisms & ~kSlice);
}

TEST(PolicyFormat, ErrorGivesTheLineAndTheCause) {
  for (const auto& [text, error] :
       std::vector<std::pair<std::string, std::string>>{
           {"\nfuture = 1\nversion = 2", "p:3: the file is of a later version"},
           {"\ndefault = 'default'", "p:2: default takes on, off"},
           {"\ndefault = off", "p:2: "},
           {"[rule]\nname = 'a'", "p:1: begin each rule with [[rule]]"},
           {"\n[[rule]]\npolicy = 'off'", "p:2: the rule names no VMs"},
           {"\n[[rule]]\nname = 'a'", "p:2: the rule chooses nothing"},
           {"[[rule]]\nname = 'a'\npolcy = 'off'",
            "p:3: unknown key \"polcy\"; did you mean"},
           {"[[rule]]\nname = 'a'\npolicy = ''", "p:3: unknown policy"},
           {"[[rule]]\nname = 'a'\nName = 'b'", "p:3: name is set twice"},
           {"[[rule]]\nname = 1.10", "p:2: name takes text in quotes"},
           {"[[rule]]\nid = ['a', '']", "p:2: id takes text in quotes"},
           {"[[rule]]\nname = []", "p:2: the list is empty"},
           {"[[rule]]\nuuid = 'web'", "p:2: \"web\" is not a UUID"},
           {"[[rule]]\nmanager = 'xen'", "p:2: unknown manager"},
           {"[[rule]]\nlimited = 2", "p:2: limited takes true or false"},
           {"[tune]\nbase_slice_ns = 500", "p:2: base_slice_ns: "},
           {"[tune]\nthread_slice_ns = 500", "p:2: thread_slice_ns: "},
           {"[tune]\nhalt_poll_ns = 200.000",
            "p:2: halt_poll_ns takes a whole number"}}) {
    EXPECT_THAT(ParsePolicyFile(text, "p"), FailsWith(2, error)) << text;
  }
}

TEST_F(PolicyTest, FileOverTheLimitIsRefused) {
  WritePolicyFile(std::string(kMostPolicyBytes + 1, '#'));
  ExpectRefusal({"--apply"}, 2, "larger than the limit of 1048576 bytes");
}

TEST_F(PolicyTest, KeepMakesTheFile) {
  EXPECT_THAT(Policy({"db", "off", "--keep"}).output, HasSubstr("line 4\n"));
  EXPECT_EQ(Chosen(200), "0");
  EXPECT_EQ(Policy({"--default", "slice", "--keep"}).exit_status, 0);
  EXPECT_EQ(Default(), "1");
  EXPECT_THAT(
      PolicyFileText(),
      testing::EndsWith("\nversion = 1\ndefault = \"slice\"\n\n[[rule]]\nname "
                        "= \"db\"\npolicy = \"off\"\n"));
}

TEST_F(PolicyTest, KeepChangesOnlyTheValue) {
  const std::string text =
      "\xEF\xBB\xBF"
      "default = 'on'  # ü\r\n# Why\r\nrule = [{name = 'ü', policy = 'on'}, "
      "{name = 'db', policy = 'slice'}] # End";
  WritePolicyFile(text);
  EXPECT_EQ(Policy({"db", "wake_boost=off", "spread=on", "--keep"}).exit_status,
            0);
  EXPECT_EQ(Policy({"--default", "off", "--keep"}).exit_status, 0);
  const std::string kept =
      absl::StrReplaceAll(text, {{"'slice'", R"(["ranked_yield", "spread"])"},
                                 {"default = 'on'", "default = \"off\""}});
  EXPECT_EQ(PolicyFileText(), kept);
  ExpectRefusal({"web", "off", "--keep"}, 2,
                "begin each of its rules with [[rule]]");
  EXPECT_EQ(PolicyFileText(), kept);
  EXPECT_EQ(Chosen(100), "");
}

TEST_F(PolicyTest, KeepLosesNoCommentWithinAList) {
  WritePolicyFile(
      "[[rule]]\nname = 'db'\npolicy = [ # One\n  'slice', # Two\n]");
  EXPECT_EQ(Policy({"db", "on", "--keep"}).exit_status, 0);
  EXPECT_EQ(PolicyFileText(),
            "[[rule]]\nname = 'db'\n# One\n# Two\npolicy = \"on\"");
}

TEST_F(PolicyTest, KeepLeavesASharedRuleAndTheFilesLinkAndMode) {
  const std::string text =
      "[[rule]]\r\nname = ['db', 'mail']\r\npolicy = 'on' # End";
  const Path target = Write("elsewhere", text);
  const auto mode = std::filesystem::perms::owner_all;
  std::filesystem::permissions(target, mode);
  ASSERT_OK(MakeDirectories(scratch() / "etc/pvslice"));
  std::filesystem::create_symlink(target, scratch() / kPolicyFile);
  EXPECT_EQ(Policy({"db", "off", "--keep"}).exit_status, 0);
  EXPECT_EQ(ReadFile(target).value(),
            text + "\r\n\r\n[[rule]]\r\nname = \"db\"\r\npolicy = \"off\"\r\n");
  EXPECT_EQ(std::filesystem::status(target).permissions(), mode);
}

TEST_F(PolicyTest, KeptRuleFindsThatVmAndNoOther) {
  Add({.pid = 300, .name = "db", .options = {"-uuid", kSomeUuid}});
  Add({.pid = 400, .name = "shop", .options = {"-id", "104"}});
  Add({.pid = 500, .name = "a\"] # \\"});
  for (const int pid : {300, 400, 500}) {
    SetVm(pid, "default", "0x1f");
    EXPECT_EQ(Policy({absl::StrCat(pid), "off", "--keep"}).exit_status, 0);
  }
  ASSERT_OK_AND_ASSIGN(const PolicyFile file, LoadPolicyFile(scratch()));
  ASSERT_EQ(file.rules.size(), 3U);
  EXPECT_THAT(file.rules[0].uuids, testing::ElementsAre(kSomeUuid));
  EXPECT_THAT(file.rules[1].ids, testing::ElementsAre("104"));
  EXPECT_THAT(file.rules[2].names, testing::ElementsAre("a\"] # \\"));
  ExpectRefusal({"200", "off", "--keep"}, 2, "no name, ID or UUID of its own");
  EXPECT_EQ(Chosen(200), "");
}

TEST_F(PolicyTest, BadFileChangesNothing) {
  const std::string text =
      "default = 'off'\n[[rule]]\nname = 'web'\npolicy = 'off'\n[[rule]]\nnam "
      "= 'db'\n";
  WritePolicyFile(text);
  ExpectRefusal({"--apply"}, 2, "policy.toml:6: unknown key");
  ExpectRefusal({"web", "off", "--keep"}, 2, "policy.toml:6:");
  ExpectRefusal({"--default", "off", "--keep"}, 2, "policy.toml:6:");
  EXPECT_EQ(Default() + Chosen(100) + Chosen(200), "31");
  EXPECT_EQ(PolicyFileText(), text);
  EXPECT_THAT(Policy({}).output, HasSubstr("policy.toml:6:"));
  EXPECT_THAT(Text(), HasSubstr("policy.toml:6:"));
}

TEST_F(PolicyTest, ListingShowsWhichRuleDecided) {
  WritePolicyFile(
      "default = 'on'\n[[rule]]\nname = ['web', 'db']\npolicy = "
      "'off'\n[[rule]]\nname = 'db'\npolicy = "
      "'ranked_yield,wake_boost'\n[[rule]]\nname = 'Web'\npolicy = 'on'\n");
  EXPECT_THAT(
      Policy({}).output,
      testing::AllOf(
          testing::ContainsRegex("host[^\n]* line 1\n"),
          testing::ContainsRegex("web [^\n]* line 2, not in force\n"),
          testing::ContainsRegex("db [^\n]* line 5\n"),
          HasSubstr("line 8 names \"Web\", which does not match \"web\"")));
  EXPECT_THAT(Policy({"db", "--json"}).output,
              testing::ContainsRegex("\"in_force\": true,[^\"]*\"line\": 5"));
}

TEST_F(PolicyTest, FlagsThatDoNotGoTogetherAreRefused) {
  ExpectRefusal({"db", "--keep"}, 2, "--keep needs a VM and its policy");
  ExpectRefusal({"db", "--stop"}, 2, "for the whole host");
  ExpectRefusal({"--stop", "--resume"}, 2, "choose one");
  ExpectRefusal({"--watch"}, 2, "--watch needs --apply");
  ExpectRefusal({"--apply"}, 2, "there is no file");
}

}  // namespace

}  // namespace pvslice::host
