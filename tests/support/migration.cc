// SPDX-License-Identifier: GPL-2.0-or-later
#include "support/migration.h"

#include "base/interrupt.h"
#include "support/test_guest.h"
#include "support/testing.h"
#include "vm/kvm_stats.h"
#include "vm/vm.h"

namespace pvslice {
namespace {

absl::Status Migrate(Vm& vm, const std::string& command, const Path& file) {
  RETURN_IF_ERROR(vm.Qmp(command, {{"uri", "file:" + file.string()}}).status());
  while (true) {
    ASSIGN_OR_RETURN(const Json state, vm.Qmp("query-migrate"));
    const auto status = Field<std::string>(state, "status");
    if (status == "completed") return absl::OkStatus();
    if (status == "failed") return Failed(state.dump());
    RETURN_IF_ERROR(Sleep(absl::Milliseconds(50)));
  }
}

absl::StatusOr<std::unique_ptr<Vm>> Restore(VmSpec spec, bool pv_slice,
                                            const Path& file) {
  spec.features.pv_slice = pv_slice;
  spec.arguments = {"-incoming", "defer"};
  ASSIGN_OR_RETURN(std::unique_ptr<Vm> vm, Vm::Create(spec));
  RETURN_IF_ERROR(Migrate(*vm, "migrate-incoming", file));
  return vm;
}

}  // namespace

void ExpectGrantsAfterRestore(const Path& qemu, const Path& scratch,
                              bool live) {
  VmSpec spec = TestGuestSpec(scratch);
  spec.qemu = qemu;
  const Path file = scratch / "saved";
  {
    ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> source, BootTestGuest(spec));
    ASSERT_OK(StartLockLoad(*source));
    if (!live) {
      ASSERT_OK(source->Pause());
    }
    ASSERT_OK(source->Qmp("migrate-set-parameters", {{"max-bandwidth", 1 << 30},
                                                     {"downtime-limit", 10}}));
    ASSERT_OK(Migrate(*source, "migrate", file));
  }
  EXPECT_THAT(Restore(spec, false, file),
              FailsWith(1, "kvm-pv-slice, which is off here"));

  ASSERT_OK_AND_ASSIGN(const std::unique_ptr<Vm> vm, Restore(spec, true, file));
  ASSERT_OK(vm->Resume());
  ASSERT_OK_AND_ASSIGN(const Counters counted, CountAWhile(*vm));
  EXPECT_GT(counted.at("slice_returns"), counted.at("slice_expiries"));
  ASSERT_OK(StopLockLoad(*vm));
}

}  // namespace pvslice
