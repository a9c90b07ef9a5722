// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/spec.h"

#include <fcntl.h>

#include <cstdlib>
#include <fstream>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/environment.h"
#include "base/status.h"
#include "build/image.h"

namespace pvslice {
namespace {

std::vector<std::string> KvmMachine(const VmSpec& spec) {
  const GuestFeatures& features = spec.features;
  // A second -cpu would replace the first.
  return {
      "-machine",
      HasPci(spec) ? "q35,smm=off,sata=off,smbus=off"
                   : "microvm,acpi=on,rtc=on",
      "-accel",
      features.pause_exits ? "kvm" : "kvm,pause-exits=off",
      "-cpu",
      absl::StrCat("host", features.pv_slice ? ",kvm-pv-slice=on" : "",
                   features.cpu_flags.empty() ? "" : ",", features.cpu_flags)};
}

}  // namespace

absl::Status OwnGuest::Validate() const {
  for (const auto& [what, path] :
       {std::pair{"kernel", kernel}, {"initrd", initrd}, {"disk", disk}}) {
    if (path.empty()) continue;
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored))
      return BadInput("the ", what, " ", path.string(), " is a folder");
    RETURN_IF_ERROR(
        AsBadInput(WithContext(Open(path, O_RDONLY | O_NONBLOCK).status(),
                               absl::StrCat("the ", what))));
  }
  return absl::OkStatus();
}

bool HasPci(const VmSpec& spec) {
  return !spec.emulation.empty() || !spec.own.kernel.empty() ||
         !spec.own.disk.empty() || !spec.link_device.empty();
}

std::string DiskFormat(const Path& disk) {
  std::string magic(4, '\0');
  std::ifstream(disk, std::ios::binary).read(magic.data(), 4);
  return magic == "QFI\xFB" ? "qcow2" : "raw";
}

std::string QemuEscape(const std::string& value) {
  return absl::StrReplaceAll(value, {{",", ",,"}});
}

std::string KernelCommandLine(const VmSpec& spec) {
  // Whatever goes wrong ends QEMU, so that nobody waits for a sick kernel. The
  // TSC runs on while a guest is paused, which is no reason to distrust it.
  return absl::StrCat(
      "console=ttyS0 loglevel=5 panic=-1 oops=panic panic_on_warn=1 "
      "softlockup_panic=1 tsc=nowatchdog",
      InLab() ? absl::StrCat(" ", kNoMitigations) : "",
      spec.own.kernel.empty() ? "" : " pvslice.serial",
      spec.own.initrd.empty() ? ""
                              : absl::StrCat(" rdinit=", kInitBesideOwnInitrd),
      spec.own.disk.empty() ? "" : " pvslice.disk",
      spec.link_device.empty() ? "" : " pvslice.link",
      spec.append.empty() ? "" : " ", spec.append);
}

std::vector<std::string> QemuCommand(const VmSpec& spec, int qmp_fd,
                                     int agent_fd) {
  const std::string log = QemuEscape(spec.console_log);
  std::vector<std::string> argv = {spec.qemu, "-nodefaults", "-no-user-config",
                                   "-no-reboot", "-S"};
  for (const std::vector<std::string>& words :
       {spec.emulation.empty() ? KvmMachine(spec) : spec.emulation,
        spec.arguments}) {
    argv.insert(argv.end(), words.begin(), words.end());
  }
  const auto add = [&](const char* option, const std::string& value) {
    argv.insert(argv.end(), {option, value});
  };
  add("-name",
      absl::StrCat("guest=", QemuEscape(spec.name), ",debug-threads=on"));
  add("-display", "none");
  add("-smp", absl::StrCat(spec.cpus));
  add("-m", absl::StrCat(spec.memory_mib));
  add("-kernel", spec.kernel);
  add("-initrd", spec.initrd);
  add("-append", KernelCommandLine(spec));
  add("-chardev", spec.interactive
                      ? "stdio,id=console,signal=off,logfile=" + log
                      : "file,id=console,path=" + log);
  add("-serial", "chardev:console");
  add("-chardev", absl::StrCat("socket,id=qmp,fd=", qmp_fd));
  add("-mon", "chardev=qmp,mode=control");
  add("-chardev", absl::StrCat("socket,id=agent,fd=", agent_fd));
  if (spec.own.kernel.empty()) {
    add("-device", HasPci(spec) ? "virtio-serial-pci,max_ports=2"
                                : "virtio-serial-device,max_ports=2");
    add("-device", "virtserialport,chardev=agent,name=pvslice.agent");
  } else {
    // Slower, but its driver is never a module.
    add("-serial", "chardev:agent");
  }
  if (!spec.own.disk.empty()) {
    add("-drive", absl::StrCat("if=none,id=disk,snapshot=on,format=",
                               DiskFormat(spec.own.disk),
                               ",file=", QemuEscape(spec.own.disk)));
    add("-device", "virtio-blk-pci,drive=disk");
  }
  if (!spec.link_device.empty()) {
    add("-netdev", "tap,id=link,script=no,downscript=no,vhostforce=on,ifname=" +
                       spec.link_device);
    add("-device", "virtio-net-pci,netdev=link,romfile=");
  }
  return argv;
}

}  // namespace pvslice
