// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice domain: the flag in a libvirt domain's file or definition.
#include <iostream>
#include <memory>

#include "absl/strings/match.h"
#include "base/json_lines.h"
#include "base/printable.h"
#include "base/status.h"
#include "cli/subcommands.h"
#include "libvirt/client.h"
#include "libvirt/domain_flag.h"
#include "libvirt/xml_text.h"

namespace pvslice {
namespace {

struct DomainFlags {
  std::string domain;
  std::string uri;
  bool commandline = false;
  bool json = false;

  // A domain's name cannot have a slash.
  bool NamesFile() const {
    std::error_code ignored;
    return domain == "-" || absl::StrContains(domain, '/') ||
           (uri.empty() && (absl::EndsWithIgnoreCase(domain, ".xml") ||
                            std::filesystem::is_regular_file(domain, ignored)));
  }

  absl::StatusOr<std::string> Read() const {
    absl::StatusOr<std::string> xml =
        ReadFile(domain == "-" ? "/dev/stdin" : domain, kLargestXml);
    RETURN_IF_ERROR(AsBadInput(xml.status()));
    return xml;
  }
};

Json FlagAsJson(DomainFlag flag) {
  return {{"enabled", flag != DomainFlag::kOff},
          {"form", flag == DomainFlag::kOff
                       ? Json()
                       : Json(flag == DomainFlag::kElement ? "element"
                                                           : "commandline")}};
}

const char* FlagAsText(DomainFlag flag) {
  return flag == DomainFlag::kOff       ? "off"
         : flag == DomainFlag::kElement ? "on"
                                        : "on (qemu:commandline)";
}

absl::StatusOr<DomainFlag> FlagOf(const LibvirtDomain& domain, bool live,
                                  const std::string& name) {
  ASSIGN_OR_RETURN(const std::string xml, domain.Xml(live));
  return ReadDomainFlag(xml, name);
}

absl::StatusOr<int> ShowDomain(const DomainFlags& flags) {
  DomainFlag defined = DomainFlag::kOff;
  std::optional<DomainFlag> running;
  if (flags.NamesFile()) {
    ASSIGN_OR_RETURN(const std::string xml, flags.Read());
    ASSIGN_OR_RETURN(defined, ReadDomainFlag(xml, flags.domain));
  } else {
    ASSIGN_OR_RETURN(const LibvirtClient client,
                     LibvirtClient::Connect(flags.uri));
    ASSIGN_OR_RETURN(const LibvirtDomain domain, client.Find(flags.domain));
    ASSIGN_OR_RETURN(defined, FlagOf(domain, false, flags.domain));
    if (domain.IsRunning()) {
      ASSIGN_OR_RETURN(running, FlagOf(domain, true, flags.domain));
    }
  }
  if (flags.json) {
    Json state = FlagAsJson(defined);
    state["running"] = running ? FlagAsJson(*running) : Json();
    std::cout << state.dump() << "\n";
    return 0;
  }
  std::cout << FlagAsText(defined) << "\n";
  if (running && *running != defined)
    std::cout << "until its next start: " << FlagAsText(*running) << "\n";
  return 0;
}

absl::StatusOr<int> ChangeDomain(const DomainFlags& flags, DomainFlag flag) {
  if (flags.NamesFile()) {
    ASSIGN_OR_RETURN(const std::string xml, flags.Read());
    ASSIGN_OR_RETURN(const std::string changed,
                     SetDomainFlag(xml, flags.domain, flag));
    std::cout << changed;
    return 0;
  }
  ASSIGN_OR_RETURN(const LibvirtClient client,
                   LibvirtClient::Connect(flags.uri));
  ASSIGN_OR_RETURN(const LibvirtDomain domain, client.Find(flags.domain));
  const std::string name = Printable(flags.domain);
  if (!domain.IsPersistent())
    return BadInput(name,
                    " is transient; change the XML that it is created from");
  ASSIGN_OR_RETURN(const std::string xml, domain.Xml(false));
  ASSIGN_OR_RETURN(const std::string changed, SetDomainFlag(xml, name, flag));
  if (changed == xml) {
    std::cerr << name << " is " << FlagAsText(flag) << " already\n";
    return 0;
  }
  const absl::Status defined = client.Define(changed);
  if (flag == DomainFlag::kElement &&
      absl::StrContains(defined.message(), "'pvslice'")) {
    return CannotRunHere(
        defined.message(),
        "; this libvirt lacks our patches, so add --commandline");
  }
  RETURN_IF_ERROR(defined);
  ASSIGN_OR_RETURN(const DomainFlag kept, FlagOf(domain, false, name));
  if (kept != flag) return Failed("libvirt dropped the flag from ", name);
  std::cerr << name << " is " << FlagAsText(flag)
            << (domain.IsRunning() ? " from its next start; a reboot inside "
                                     "the guest is not enough\n"
                                   : "\n");
  return 0;
}

}  // namespace

void AddDomain(Command root) {
  auto flags = std::make_shared<DomainFlags>();
  Command domain = root.Subcommand(
      "domain", "Show or set slice extension in a libvirt domain");
  const auto add = [&](const char* name, const char* description) {
    Command command = domain.Subcommand(name, description);
    command.Required("DOMAIN", &flags->domain,
                     "An XML file, - for standard input, or a defined domain's "
                     "name or UUID");
    command.Option("-c,--connect", &flags->uri,
                   "libvirt's URI (default: as for virsh)");
    return command;
  };
  Command show = add("show", "Say whether it is on");
  show.Flag("--json", &flags->json, "Print JSON");
  show.OnRun([flags] { return ShowDomain(*flags); });
  Command enable =
      add("enable", "Turn it on; a file's result goes to standard output");
  enable.Flag("--commandline", &flags->commandline,
              "Use <qemu:commandline>, for a libvirt without our patches");
  enable.OnRun([flags] {
    return ChangeDomain(*flags, flags->commandline ? DomainFlag::kCommandLine
                                                   : DomainFlag::kElement);
  });
  add("disable", "Turn it off; a file's result goes to standard output")
      .OnRun([flags] { return ChangeDomain(*flags, DomainFlag::kOff); });
}

}  // namespace pvslice
