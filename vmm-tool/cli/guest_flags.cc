// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/guest_flags.h"

#include <unistd.h>

#include "base/status.h"
#include "base/tree.h"
#include "build/image.h"
#include "build/kernel.h"
#include "build/qemu.h"
#include "cli/lab_flags.h"
#include "vm/machine_libvirt.h"

namespace pvslice {

void GuestFlags::Declare(Command& command) {
  AddLinuxFlag(command, &flavour);
  command.Option("--guest-linux", &guest_linux,
                 "The same, for the guests alone");
  command.Suggest("--guest-linux", FlavourNames());
  command.Option("--kernel", &kernel,
                 "The guest's kernel image, in place of ours");
  command.Option(
      "--initrd", &initrd,
      "An initrd of your own, with programs to run or the disk's drivers");
  command.Option(
      "--disk", &disk,
      "A raw or qcow2 image to run the command in; it is never written to");
  command.Option("--qemu", &qemu,
                 "The path of the QEMU that runs guests, in place of ours");
  command.Flag(
      "--libvirt", &libvirt,
      "Start guests through the system's libvirt, or with --lab through ours");
  command.Flag("--commandline", &commandline,
               "With --libvirt: use <qemu:commandline>, for a libvirt without "
               "our patches");
}

absl::StatusOr<OwnGuest> GuestFlags::Apply(OwnGuest own) const {
  if (commandline && !libvirt) return BadInput("--commandline needs --libvirt");
  if (!qemu.empty() && access(qemu.c_str(), X_OK) != 0)
    return AsBadInput(ErrnoFailed("cannot run the QEMU " + qemu));
  if (!kernel.empty()) own.kernel = Resolved(kernel);
  if (!initrd.empty()) own.initrd = Resolved(initrd);
  if (!disk.empty()) own.disk = Resolved(disk);
  RETURN_IF_ERROR(own.Validate());
  return own;
}

absl::StatusOr<Flavour> GuestFlags::GuestFlavour(const Flavour& host) const {
  if (guest_linux.empty()) return host;
  return FindFlavour(guest_linux);
}

absl::StatusOr<GuestFiles> GuestFlags::Build(const Workspace& workspace,
                                             const OwnGuest& own,
                                             const Workload* workload,
                                             const Flavour& host) const {
  GuestFiles files = {.own = own, .client = workspace.load};
  if (libvirt)
    files.launcher = LibvirtLauncher(commandline ? DomainFlag::kCommandLine
                                                 : DomainFlag::kElement);
  ASSIGN_OR_RETURN(const Flavour chosen, GuestFlavour(host));
  ASSIGN_OR_RETURN(const Path folder, BuildKernel(workspace.With(chosen)));
  files.neighbour_kernel = folder / "bzImage";
  files.kernel = own.kernel.empty() ? files.neighbour_kernel : own.kernel;
  ASSIGN_OR_RETURN(files.qemu,
                   qemu.empty() ? BuildQemu(workspace) : Resolved(qemu));
  ASSIGN_OR_RETURN(
      files.initrd,
      BuildImageFor(workspace, workload != nullptr ? *workload : Workload(),
                    own.initrd, own.kernel.empty() ? folder : Path()));
  ASSIGN_OR_RETURN(files.neighbour_initrd,
                   BuildImageFor(workspace, {}, {}, folder));
  return files;
}

}  // namespace pvslice
