// SPDX-License-Identifier: GPL-2.0-or-later
// A made-up host with our kernel, and two VMs: web follows the default, and db
// has a policy of its own.
#ifndef PVSLICE_TESTS_UNIT_PATCHED_HOST_H_
#define PVSLICE_TESTS_UNIT_PATCHED_HOST_H_

#include "control/policy_file.h"
#include "support/made_up_host.h"

namespace pvslice::host {

using Arguments = std::vector<std::string>;

class PolicyTest : public HostTest {
 protected:
  PolicyTest() {
    for (const Mechanism& mechanism : kMechanisms)
      SetParameter(mechanism.host_switch, "Y");
    SetParameter("slice_ns", "50000");
    SetParameter("default_policy", "31");
    Add({.options = {"-cpu", "host,kvm-pv-slice=on"}});
    Add({.pid = 200, .name = "db"});
    SetVm(100, "default", "0x1f");
    SetVm(200, "0x6", "0x6");
  }

  void SetParameter(const std::string& name, const std::string& value) const {
    Write("sys/module/kvm/parameters/" + name, value + "\n");
  }
  void SetVm(int pid, const char* policy, const char* effective) const {
    Write(absl::StrCat("proc/", pid, "/sched_slice"),
          absl::StrCat("policy ", policy, "\neffective ", effective, "\n"));
  }
  ProcessResult Policy(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"policy", "--root", scratch()});
    return RunTool(arguments);
  }
  void ExpectRefusal(const Arguments& arguments, int exit_status,
                     const char* cause) const {
    const ProcessResult result = Policy(arguments);
    EXPECT_EQ(result.exit_status, exit_status) << cause;
    EXPECT_THAT(result.error, testing::HasSubstr(cause));
  }
  void WritePolicyFile(std::string_view text) const {
    Write(kPolicyFile, text);
  }

  std::string PolicyFileText() const {
    return ReadFile(scratch() / kPolicyFile).value_or("none");
  }

  // What was last written as a VM's policy; empty if nothing was since SetVm().
  std::string Chosen(int pid) const {
    const std::string text =
        files().Line(absl::StrCat("proc/", pid, "/sched_slice"));
    return text.starts_with("policy") ? "" : text;
  }

  std::string Default() const {
    return files().Line("sys/module/kvm/parameters/default_policy");
  }
};

}  // namespace pvslice::host

#endif  // PVSLICE_TESTS_UNIT_PATCHED_HOST_H_
