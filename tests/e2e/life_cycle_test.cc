// SPDX-License-Identifier: GPL-2.0-or-later
// Slice extension through everything that can happen to a VM and its host.
#include "base/interrupt.h"
#include "support/in_lab.h"
#include "support/migration.h"
#include "support/test_guest.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using LifeCycle = ScratchTest;

// Prints a CPU's MSR_KVM_SLICE, which is odd while the record is on.
constexpr const char* kReadMsr =
    R"(msr() { dd if=/dev/cpu/$1/msr bs=8 count=1 iflag=skip_bytes skip=$((0x4b564d70)) 2>/dev/null | od -An -td8; }; )";

absl::StatusOr<int> BothRecordsAre(Vm& vm, int on) {
  return RunScript(
      vm, absl::StrCat(kReadMsr, "[ $(($(msr 0) % 2))$(($(msr 1) % 2)) = ", on,
                       on, " ]"));
}

#define EXPECT_WORKING(vm)                                  \
  EXPECT_EQ(BothRecordsAre(vm, 1), absl::StatusOr<int>(0)); \
  ASSERT_OK(CheckGrants(vm))

absl::Status StartScript(Vm& vm, const std::string& script) {
  return vm.Send(request::Exec{.argv = {"sh", "-ec", script}});
}

// The agent may say that it is alive any number of times first.
template <typename T>
absl::StatusOr<T> AwaitEvent(Vm& vm) {
  while (true) {
    absl::StatusOr<T> got = vm.Expect<T>(absl::Seconds(60));
    if (!testing::Matches(FailsWith(1, "said \"alive\""))(got)) return got;
  }
}

TEST_F(LifeCycle, SaveAndRestoreUnderLockLoad) {
  MOVE_TO_LAB("--cpus", "1");
  ExpectGrantsAfterRestore(Built("qemu"), scratch());
}

TEST_F(LifeCycle, LiveMigrationUnderLockLoad) {
  MOVE_TO_LAB("--cpus", "1");
  ExpectGrantsAfterRestore(Built("qemu"), scratch(), true);
}

TEST_F(LifeCycle, HotplugResetAndKexec) {
  const Path image =
      BuiltImage("image-kexec",
                 {.packages = {"kexec-tools", "libxenmisc4.17", "libxencall1",
                               "libxenevtchn1", "libxengnttab1",
                               "libxentoollog1", "libxenforeignmemory1",
                               "libxendevicemodel1", "libxentoolcore1"},
                  .keep = {"sbin/kexec"},
                  .files = {{"next/bzImage", Built("kernel") + "/bzImage"},
                            {"next/initrd", Built("image")}}});
  MOVE_TO_LAB("--cpus", "1");
  VmSpec spec = TestGuestSpec(scratch());
  spec.own.kernel = spec.kernel;  // For a PC with a serial port.
  spec.initrd = image;
  spec.memory_mib = 256;
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm, BootTestGuest(spec));

  EXPECT_EQ(RunScript(*vm, R"(while :; do : </dev/null; done & 
      for state in 0 1 0 1; do echo $state >/sys/devices/system/cpu/cpu1/online; done; kill $!)"),
            absl::StatusOr<int>(0));
  EXPECT_WORKING(*vm);

  ASSERT_OK(StartLockLoad(*vm));
  ASSERT_OK(vm->Qmp("set-action", {{"reboot", "reset"}}));
  ASSERT_OK(vm->Qmp("system_reset"));
  ASSERT_OK(AwaitEvent<event::Ready>(*vm));
  EXPECT_WORKING(*vm);

  // The next kernel knows nothing of the records, and reuses their memory.
  ASSERT_OK(StartScript(
      *vm,
      R"sh(/sbin/kexec -c -l /next/bzImage --initrd /next/initrd --append "$(cat /proc/cmdline) nopvslice"; /sbin/kexec -e)sh"));
  ASSERT_OK_AND_ASSIGN(const auto greeting, AwaitEvent<event::Ready>(*vm));
  EXPECT_FALSE(greeting.pv_slice);
  EXPECT_EQ(BothRecordsAre(*vm, 0), absl::StatusOr<int>(0));
  EXPECT_THAT(CheckGrants(*vm),
              FailsWith(1, "0 grants were given back and 0 expired"));
}

TEST_F(LifeCycle, SuspendAndHibernate) {
  MOVE_TO_LAB("--cpus", "1");
  VmSpec spec = TestGuestSpec(scratch());
  spec.own.kernel = spec.kernel;
  std::filesystem::resize_file(Write("swap", ""), 128 << 20);
  spec.arguments = {
      "-drive", "if=virtio,format=raw,file=" + (scratch() / "swap").string()};
  spec.append = "resume=/dev/vda hibernate=nocompress";
  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm, BootTestGuest(spec));

  ASSERT_OK(StartScript(
      *vm, "echo deep >/sys/power/mem_sleep; echo mem >/sys/power/state"));
  std::string state;
  for (int tries = 0; tries < 200 && state != "suspended"; ++tries) {
    ASSERT_OK(Sleep(absl::Milliseconds(50)));
    state =
        Field<std::string>(vm->Qmp("query-status").value_or(Json()), "status");
  }
  ASSERT_EQ(state, "suspended");
  ASSERT_OK(vm->Qmp("system_wakeup"));
  ASSERT_OK_AND_ASSIGN(const auto woken, AwaitEvent<event::Exit>(*vm));
  EXPECT_EQ(woken.status, 0);
  EXPECT_WORKING(*vm);

  // The script ends only if the kernel that boots next loads the image.
  ASSERT_OK(vm->Qmp("set-action", {{"reboot", "reset"}}));
  ASSERT_OK(
      StartScript(*vm,
                  "mkswap /dev/vda >/dev/null; swapon /dev/vda; echo reboot "
                  ">/sys/power/disk; echo disk >/sys/power/state"));
  ASSERT_OK_AND_ASSIGN(const auto resumed, AwaitEvent<event::Exit>(*vm));
  EXPECT_EQ(resumed.status, 0);
  EXPECT_WORKING(*vm);
}

TEST_F(LifeCycle, HostSwitchesHotplugAndModuleUnload) {
  MOVE_TO_LAB("--cpus", "2");
  const Path parameters = "/sys/module/kvm/parameters";
  {
    ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm,
                         BootTestGuest(TestGuestSpec(scratch())));
    ASSERT_OK(StartLockLoad(*vm));
    for (const char* online : {"0", "1", "0", "1"}) {
      vm->PlaceVcpus({1}, true)
          .IgnoreError();  // It fails while the CPU is off.
      ASSERT_OK(Sleep(absl::Milliseconds(20)));
      ASSERT_OK(WriteFile("/sys/devices/system/cpu/cpu1/online", online));
    }
    ASSERT_OK(vm->PlaceVcpus({1}, true));

    // From the other CPU, so that grants are in flight. The last flip is to
    // off.
    for (int flip = 199; flip >= 0; --flip) {
      ASSERT_OK(
          WriteFile(parameters / "slice_ns", flip % 4 != 0 ? "100000" : "0"));
      ASSERT_OK(
          WriteFile(parameters / "ranked_yield", flip % 3 != 0 ? "Y" : "N"));
      ASSERT_OK(Sleep(absl::Microseconds(500)));
    }
    ASSERT_OK_AND_ASSIGN(const Counters off, CountAWhile(*vm));
    EXPECT_EQ(off.at("slice_grants") + off.at("borrowed_runs"), 0U);
    EXPECT_GT(off.at("holder_preemptions"), 0U);

    ASSERT_OK(WriteFile(parameters / "slice_ns", "50000"));
    ASSERT_OK_AND_ASSIGN(const Counters on, CountAWhile(*vm));
    EXPECT_GT(on.at("slice_returns"), 0U);
  }  // QEMU ends under load.

  for (const char* module : {"kvm_amd", "kvm"})
    ASSERT_OK(
        OutputOf({.argv = {"/proc/1/root/bin/busybox", "rmmod", module}}));
  ASSERT_FALSE(Exists(parameters));
  for (const char* module : {"/kvm.ko", "/kvm-amd.ko"})
    ASSERT_OK(OutputOf({.argv = {"/proc/1/root/bin/busybox", "insmod",
                                 Built("kernel") + module}}));
  ASSERT_OK(OutputOf(
      {.argv = {Built("selftests") + "/slice_test", "grant_is_given_back"}}));
}

}  // namespace

}  // namespace pvslice
