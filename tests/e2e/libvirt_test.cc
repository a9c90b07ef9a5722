// SPDX-License-Identifier: GPL-2.0-or-later
// The patched libvirt: its own tests, and a real libvirtd on the lab's host.
#include "experiment/fleet.h"
#include "support/in_lab.h"
#include "support/test_guest.h"
#include "support/testing.h"
#include "vm/machine_libvirt.h"

namespace pvslice {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using RealLibvirt = ScratchTest;

absl::StatusOr<std::string> Virsh(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "virsh");
  return OutputOf({.argv = arguments});
}

TEST_F(RealLibvirt, PassesItsOwnXmlToArgvTests) {
  // The target fails unless they all pass; ours must be among them.
  ASSERT_OK_AND_ASSIGN(
      const std::string ours,
      OutputOf({.argv = {"grep", "-a", "pv-slice", Built("libvirt-tests")}}));
  EXPECT_THAT(ours, ContainsRegex("ARGV pv-slice-enabled[^\n]* OK"));
  EXPECT_THAT(ours, ContainsRegex("ARGV pv-slice-disabled[^\n]* OK"));
  EXPECT_THAT(ours, ContainsRegex("parse pv-slice-tcg[^\n]* only for KVM"));
}

TEST_F(RealLibvirt, OnlyADomainWithTheElementShowsGrants) {
  MOVE_TO_LAB("--cpus", "1", "--libvirt");
  ASSERT_OK_AND_ASSIGN(const Cgroup parent, Cgroup::CreateRoot());
  Fleet fleet(PlainGuestFiles(LibvirtLauncher(DomainFlag::kElement)), &parent,
              {0}, scratch(), absl::Seconds(30));
  ASSERT_OK_AND_ASSIGN(
      const std::vector<Guest*> guests,
      fleet.Provide({{.cpus = 2, .memory_mib = 128, .pv_slice = true},
                     {.seat = 1, .cpus = 2, .memory_mib = 128}}));
  EXPECT_THAT(
      Virsh({"dumpxml", absl::StrCat("pvslice-", getpid(), "-measured-pv")})
          .value_or(""),
      HasSubstr("<pvslice state='on'/>"));
  for (const Guest* guest : guests)
    ASSERT_OK(guest->vm->Send(TestLoad("locks", "400ms")));
  for (const Guest* guest : guests) {
    ASSERT_OK(guest->vm->Expect<event::Begin>(absl::Seconds(30)));
    ASSERT_OK(guest->vm->Expect<event::End>(absl::Seconds(30)));
    ASSERT_OK(guest->vm->Expect<event::Result>(absl::Seconds(30)));
  }
  const std::string metrics = RunTool({"top", "--prometheus"}).output;
  EXPECT_THAT(
      metrics,
      ContainsRegex("slice_grants_total.vm=\"[^ ]*measured-pv\"[^ ]* [1-9]"));
  EXPECT_THAT(metrics, ContainsRegex(
                           "slice_grants_total.vm=\"[^ ]*neighbour1\"[^ ]* 0"));
  fleet.Dismiss();
  EXPECT_EQ(Virsh({"list", "--all", "--name"}).value_or("?"), "\n");
}

TEST_F(RealLibvirt, DefinedDomainIsSwitchedAndKeepsItsAbi) {
  MOVE_TO_LAB("--cpus", "1", "--libvirt");
  const Path file = Write(
      "vm.xml",
      absl::StrCat(
          R"(<domain type='kvm'><name>vm</name><memory unit='MiB'>32</memory>
      <os><type machine='microvm'>hvm</type></os><features><pvslice state='off'/></features>
      <devices><emulator>)",
          Built("qemu"),
          "</emulator><controller type='usb' model='none'/><memballoon "
          "model='none'/></devices></domain>"));
  ASSERT_OK(Virsh({"define", "--validate", file}));
  const std::string off = Virsh({"dumpxml", "vm"}).value_or("");
  ASSERT_EQ(RunTool({"domain", "enable", "vm"}).exit_status, 0);
  ASSERT_OK(Virsh({"start", "--paused", "vm"}));

  // Saving takes the same check as migrating does.
  const Path without =
      Write("without.xml",
            RunTool({"domain", "disable",
                     Write("live.xml", Virsh({"dumpxml", "vm"}).value_or(""))})
                .output);
  EXPECT_THAT(Virsh({"save", "vm", scratch() / "saved", "--xml", without}),
              FailsWith(1, "feature 'pvslice' differs"));

  EXPECT_THAT(RunTool({"domain", "disable", "vm"}).error,
              HasSubstr("from its next start"));
  EXPECT_EQ(RunTool({"domain", "show", "vm"}).output,
            "off\nuntil its next start: on\n");
  EXPECT_EQ(Virsh({"dumpxml", "--inactive", "vm"}).value_or(""),
            RunTool({"domain", "disable", Write("off.xml", off)}).output);
}

}  // namespace

}  // namespace pvslice
