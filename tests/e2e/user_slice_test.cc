// SPDX-License-Identifier: GPL-2.0-or-later
// Locks in user space, on both series of guest and of host.
#include "experiment/guests.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

class UserSlice : public ScratchTest {
 protected:
  absl::StatusOr<std::unique_ptr<Vm>> Boot(const std::string& kernel) {
    VmSpec spec = TestGuestSpec(scratch(), kernel);
    spec.initrd = image_;
    return BootTestGuest(spec);
  }

  static int GuestTest(Vm& vm, const std::string& filter,
                       const std::string& environment = kOwnRseqArea) {
    return RunScript(vm, absl::StrCat(environment,
                                      " guest_tests --gtest_filter='", filter,
                                      "' >/tmp/out 2>&1 && grep -q ' OK ' "
                                      "/tmp/out || { cat /tmp/out; false; }"))
        .value_or(-1);
  }

  const Path image_ =
      BuiltImage("image-guest-tests",
                 {.files = {{"bin/guest_tests",
                             ToolPath().parent_path() / "guest_tests"}}});
};

TEST_F(UserSlice, RequestsReachTheHost) {
  MOVE_TO_LAB("--cpus", "1");
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm, Boot("kernel"));
  EXPECT_EQ(GuestTest(*vm, "PassThrough.*"), 0);
  EXPECT_EQ(GuestTest(*vm, "Fallback.GlibcHasTheArea", ""), 0);

  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/slice_ns", "0"));
  EXPECT_EQ(GuestTest(*vm, "PassThrough.UnchangedProgram*"), 1);
  ASSERT_OK(WriteFile("/sys/module/kvm/parameters/slice_ns", "50000"));
  EXPECT_EQ(GuestTest(*vm, "PassThrough.UnchangedProgram*"), 0);
}

TEST_F(UserSlice, NewerGuestWorksOnTheOlderHost) {
  Built("kernel-6.12");
  MOVE_TO_LAB("--cpus", "1", "--linux", "6.12");
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm, Boot("kernel-7.3"));
  EXPECT_EQ(GuestTest(*vm, "PassThrough.UnchangedProgram*"), 0);
  ASSERT_OK(CheckGrants(*vm));
}

TEST_F(UserSlice, OlderGuestFallsBackToKernelLocksAlone) {
  Built("kernel-6.12");
  MOVE_TO_LAB("--cpus", "1");
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm, Boot("kernel-6.12"));
  EXPECT_EQ(GuestTest(*vm, "Fallback.KernelLacksTheFeature"), 0);
  ASSERT_OK(CheckGrants(*vm));

  EXPECT_THAT(
      vm->Ask(request::Prepare{TestLoad("user-locks").job}, absl::Seconds(30)),
      FailsWith(1, "CONFIG_RSEQ_SLICE_EXTENSION"));
}

}  // namespace

}  // namespace pvslice
