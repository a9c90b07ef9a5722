// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/qemu_deb.h"

#include <sys/stat.h>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/qemu.h"

namespace pvslice {
namespace {

// Debian's folders, then Proxmox's.
constexpr const char* kFirmware =
    "--firmwarepath=/usr/share/qemu:/usr/share/seabios:/usr/lib/ipxe/qemu:"
    "/usr/share/kvm";
constexpr const char* kAppArmorRule =
    "etc/apparmor.d/abstractions/libvirt-qemu.d/pvslice";
constexpr const char* kQemuDeb = "pvslice-qemu.deb";

// The packages of the libraries that `program` needs, as a Depends field.
absl::StatusOr<std::string> LibraryPackages(const Path& program) {
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  RETURN_IF_ERROR(MakeDirectories(scratch.path() / "debian"));
  RETURN_IF_ERROR(WriteFile(scratch.path() / "debian/control", ""));
  ASSIGN_OR_RETURN(const std::string line,
                   OutputOf({.argv = {"dpkg-shlibdeps", "-O", program},
                             .directory = scratch.path()}));
  return std::string(
      absl::StripPrefix(absl::StripAsciiWhitespace(line), "shlibs:Depends="));
}

}  // namespace

absl::Status PackQemu(const Workspace& workspace, const Path& source,
                      const Path& program, const Path& out) {
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create(out));
  const Path root = scratch.path() / "root";
  for (const std::vector<std::string>& argv :
       {std::vector<std::string>{"install", "-Ds", program,
                                 root / "usr/bin/qemu-system-x86_64-pvslice"},
        {"install", "-Dm644", source / "LICENSE",
         root / "usr/share/doc/pvslice-qemu/copyright"},
        {"install", "-Dm644",
         workspace.data / "packaging/libvirt-qemu.apparmor",
         root / kAppArmorRule},
        {"install", "-d", root / "DEBIAN"}}) {
    RETURN_IF_ERROR(OutputOf({.argv = argv}).status());
  }
  RETURN_IF_ERROR(WriteFile(root / "DEBIAN/conffiles",
                            absl::StrCat("/", kAppArmorRule, "\n")));
  ASSIGN_OR_RETURN(const std::string version, ReadFile(source / "VERSION"));
  ASSIGN_OR_RETURN(const std::string libraries, LibraryPackages(program));
  RETURN_IF_ERROR(WriteFile(
      root / "DEBIAN/control",
      absl::StrCat(
          "Package: pvslice-qemu\nVersion: ",
          absl::StripAsciiWhitespace(version),
          absl::FormatTime("-%Y%m%d.%H%M%S", absl::Now(), absl::UTCTimeZone()),
          "\nArchitecture: amd64\nSection: otherosfs\nPriority: "
          "optional\nMaintainer: pvslice <pvslice@localhost>\n"
          "Depends: ",
          libraries,
          // Proxmox's QEMU has the firmware, and conflicts with Debian's.
          ", qemu-system-data | pve-qemu-kvm, seabios, ipxe-qemu\n"
          "Description: QEMU for x86 KVM guests, with kvm-pv-slice\n"
          " It installs beside the system's QEMU, as "
          "qemu-system-x86_64-pvslice.\n")));
  return OutputOf({.argv = {"dpkg-deb", "--root-owner-group", "--build", root,
                            out / kQemuDeb}})
      .status();
}

absl::StatusOr<Path> BuildQemuDeb(const Workspace& workspace,
                                  const std::string& series) {
  ASSIGN_OR_RETURN(const std::string libraries,
                   OutputOf({.argv = {"dpkg-query", "--show", "*-dev"}}));
  // Every device, and every feature whose library is installed. Those named are
  // the ones that libvirt's usual domains cannot do without.
  ASSIGN_OR_RETURN(
      const Path folder,
      CompileQemu(
          workspace, Qemu(workspace, series), "-deb",
          {"--prefix=/usr", "--sysconfdir=/etc", "--localstatedir=/var",
           "--libexecdir=/usr/lib/qemu", "--disable-relocatable", kFirmware,
           "--with-pkgversion=pvslice", "--enable-seccomp",
           "--enable-linux-aio", "--enable-vnc", "--enable-pixman",
           "--disable-docs", "--disable-tools", "--disable-guest-agent",
           "--disable-gtk", "--disable-sdl"},
          libraries,
          [&](const WorkTree& work, const Path& program, const Path& out) {
            return PackQemu(workspace, work.source, program, out);
          }));
  return folder / kQemuDeb;
}

}  // namespace pvslice
