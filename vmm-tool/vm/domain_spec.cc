// SPDX-License-Identifier: GPL-2.0-or-later
#include "vm/domain_spec.h"

#include <unistd.h>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "libvirt/domain_flag.h"
#include "libvirt/xml_text.h"

namespace pvslice {
namespace {

std::string DomainDevices(const VmSpec& spec,
                          const DomainSurroundings& around) {
  const std::string log = XmlEscape(spec.console_log);
  std::string xml =
      around.terminal.empty()
          ? absl::StrFormat(
                "    <serial type='file'><source path='%s'/></serial>\n", log)
          : absl::StrFormat(
                "    <serial type='dev'><source path='%s'/><log "
                "file='%s'/></serial>\n",
                XmlEscape(around.terminal), log);
  const std::string source = absl::StrFormat(
      "<source mode='connect' path='%s'/>", XmlEscape(around.agent_socket));
  if (spec.own.kernel.empty()) {
    absl::StrAppend(&xml, "    <controller type='virtio-serial' ports='2'>",
                    HasPci(spec) ? "" : "<address type='virtio-mmio'/>",
                    "</controller>\n", "    <channel type='unix'>", source,
                    "<target type='virtio' name='pvslice.agent'/></channel>\n");
  } else {
    absl::StrAppend(&xml, "    <serial type='unix'>", source,
                    "<target port='1'/></serial>\n");
  }
  if (!spec.own.disk.empty()) {
    absl::StrAppendFormat(&xml, R"(    <disk type='file'>
      <driver name='qemu' type='%s'/>
      <source file='%s'/>
      <target dev='vda' bus='virtio'/>
      <transient shareBacking='yes'/>
    </disk>
)",
                          DiskFormat(spec.own.disk), XmlEscape(spec.own.disk));
  }
  if (!spec.link_device.empty()) {
    absl::StrAppendFormat(&xml, R"(    <interface type='ethernet'>
      <target dev='%s'/>
      <model type='virtio'/>
      <driver name='vhost'/>
      <rom enabled='no'/>
    </interface>
)",
                          spec.link_device);
  }
  return xml;
}

// libvirt knows only some of QEMU's CPU flags by name.
std::string CpuFlagArguments(const std::string& flags) {
  std::string xml;
  for (absl::string_view flag :
       absl::StrSplit(flags, ',', absl::SkipWhitespace())) {
    const char* value = absl::ConsumePrefix(&flag, "-") ? "=off"
                        : absl::StrContains(flag, '=')  ? ""
                                                        : "=on";
    absl::StrAppend(
        &xml, "    <qemu:arg value='-global'/><qemu:arg value='x86_64-cpu.",
        XmlEscape(std::string(absl::StripPrefix(flag, "+"))), value, "'/>\n");
  }
  return xml.empty()
             ? ""
             : absl::StrCat("  <qemu:commandline xmlns:qemu='", kQemuNamespace,
                            "'>\n", xml, "  </qemu:commandline>\n");
}

}  // namespace

absl::StatusOr<std::string> DomainXml(const VmSpec& spec,
                                      const DomainSurroundings& around) {
  // It runs as it would as our child: as our user, who can read the cache.
  std::string labels = absl::StrFormat(
      "  <seclabel type='static' model='dac' "
      "relabel='no'><label>+%d:+%d</label></seclabel>\n",
      getuid(), getgid());
  if (!around.security_model.empty())
    absl::StrAppend(&labels, "  <seclabel type='none' model='",
                    around.security_model, "'/>\n");
  std::string xml = absl::StrFormat(
      R"(<domain type='kvm'>
  <name>%s</name>
  <memory unit='MiB'>%d</memory>
  <vcpu%s>%d</vcpu>
  <os>
    <type arch='x86_64' machine='%s'>hvm</type>
    <kernel>%s</kernel>
    <initrd>%s</initrd>
    <cmdline>%s</cmdline>
  </os>
  <features>
    <acpi/>
  </features>
  <cpu mode='host-passthrough'/>
  <on_reboot>destroy</on_reboot>
  <devices>
    <emulator>%s</emulator>
    <controller type='usb' model='none'/>
    <memballoon model='none'/>
%s  </devices>
%s%s</domain>
)",
      XmlEscape(around.name), spec.memory_mib,
      spec.host_cpus.empty()
          ? ""
          : " cpuset='" + absl::StrJoin(spec.host_cpus, ",") + "'",
      spec.cpus, HasPci(spec) ? "q35" : "microvm", XmlEscape(spec.kernel),
      XmlEscape(spec.initrd), XmlEscape(KernelCommandLine(spec)),
      XmlEscape(spec.qemu), DomainDevices(spec, around), labels,
      CpuFlagArguments(spec.features.cpu_flags));
  if (!spec.features.pv_slice) return xml;
  return SetDomainFlag(xml, around.name, around.form);
}

}  // namespace pvslice
