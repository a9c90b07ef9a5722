// SPDX-License-Identifier: GPL-2.0-or-later
#include "libvirt/domain_flag.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/status.h"
#include "host/qemu_settings.h"
#include "libvirt/xml_text.h"

namespace pvslice {
namespace {

constexpr const char* kFlagElement = "<pvslice state='on'/>";
// A second -cpu would replace libvirt's. This sets the property on any model.
constexpr const char* kFlagGlobal = "x86_64-cpu.kvm-pv-slice=on";

absl::StatusOr<XmlText> ParseDomain(const std::string& xml,
                                    const std::string& origin) {
  absl::StatusOr<XmlText> document = XmlText::Parse(xml);
  if (!document.ok()) return BadInput(origin, ":", document.status().message());
  if (const XmlElement& root = document->root();
      root.name != "domain" || !root.space.empty()) {
    return BadInput(origin, " is not a libvirt domain: its root is <",
                    root.prefix, root.name, ">",
                    root.space.empty() ? "" : " in " + root.space);
  }
  return document;
}

// libvirt reads the children of every <features>, and of every command line.
struct Mention {
  const XmlElement* parent;
  const XmlElement* element;
};

bool MeansOn(absl::string_view value) {
  const std::string word =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(value));
  return word.empty() || word == "on" || word == "true" || word == "yes";
}

// The children of each <features> that have this name.
std::vector<Mention> Features(const XmlElement& domain, const char* name) {
  std::vector<Mention> mentions;
  for (const XmlElement& parent : domain.children) {
    if (parent.name != "features" || !parent.space.empty()) continue;
    for (const XmlElement& child : parent.children) {
      if (child.name == name) mentions.push_back({&parent, &child});
    }
  }
  return mentions;
}

bool ElementIsOn(const XmlElement& domain) {
  const std::vector<Mention> mentions = Features(domain, "pvslice");
  return !mentions.empty() &&
         MeansOn(mentions.back().element->Attribute("state"));
}

// The user's own arguments, which libvirt puts after its own.
struct OwnArguments {
  explicit OwnArguments(const XmlElement& domain) {
    std::vector<std::string> argv(1);
    for (const XmlElement& parent : domain.children) {
      if (parent.name != "commandline" || parent.space != kQemuNamespace)
        continue;
      for (const XmlElement& child : parent.children) {
        if (child.name != "arg") continue;
        words.push_back({&parent, &child});
        argv.push_back(child.Attribute("value"));
      }
    }
    qemu = host::ParseQemuArguments(argv);
  }

  std::vector<Mention> words = std::vector<Mention>(1);  // As in argv.
  host::QemuSettings qemu;
};

// A parent that held nothing else goes too, so that disabling undoes enabling.
absl::Status RemoveChild(XmlText* document, const Mention& mention) {
  const ptrdiff_t parent = mention.parent - document->root().children.data();
  RETURN_IF_ERROR(document->Remove(*mention.element));
  const XmlElement& left = document->root().children[parent];
  return document->IsBlank(left) ? document->Remove(left) : absl::OkStatus();
}

// Each removal parses the document again.
absl::Status CheckFewMentions(size_t count) {
  constexpr size_t kMostMentions = 16;
  if (count <= kMostMentions) return absl::OkStatus();
  return BadInput("the flag is set more than the limit of ", kMostMentions,
                  " times");
}

absl::Status RemoveElements(XmlText* document) {
  size_t left = Features(document->root(), "pvslice").size();
  RETURN_IF_ERROR(CheckFewMentions(left));
  for (; left > 0; --left)
    RETURN_IF_ERROR(
        RemoveChild(document, Features(document->root(), "pvslice").back()));
  return absl::OkStatus();
}

absl::Status RemoveArguments(XmlText* document) {
  std::vector<host::CpuProperty> flags =
      OwnArguments(document->root()).qemu.assignments;
  std::erase_if(flags, [](const host::CpuProperty& one) {
    return one.name != host::kPvSliceProperty;
  });
  RETURN_IF_ERROR(CheckFewMentions(flags.size()));
  const auto word = [&](size_t index) {
    return OwnArguments(document->root()).words[index];
  };
  // From the last, so that the others keep their indices.
  for (; !flags.empty(); flags.pop_back()) {
    const host::CpuProperty& flag = flags.back();
    if (flag.part.empty()) {
      RETURN_IF_ERROR(RemoveChild(document, word(flag.argument)));
      RETURN_IF_ERROR(RemoveChild(document, word(flag.argument - 1)));
    } else {
      RETURN_IF_ERROR(document->RemoveFromTag(*word(flag.argument).element,
                                              "," + flag.part));
    }
  }
  return absl::OkStatus();
}

absl::Status AddElement(XmlText* document) {
  const XmlElement& domain = document->root();
  if (OwnArguments(domain).qemu.names_cpu) {
    return BadInput(
        "its own -cpu argument replaces libvirt's, so the element would do "
        "nothing; add --commandline");
  }
  if (const std::vector<Mention> mentions = Features(domain, "pvslice");
      !mentions.empty()) {
    const XmlElement& last = *mentions.back().element;
    const bool as_libvirt_spells_it =
        last.attributes.empty() || last.Attribute("state") == "on";
    return as_libvirt_spells_it ? absl::OkStatus()
                                : document->Replace(last, kFlagElement);
  }
  if (const XmlElement* features = domain.Child("features"))
    return document->Append(*features, {kFlagElement});
  const XmlText::Markup features = {
      "<features>", absl::StrCat("\t", kFlagElement), "</features>"};
  const XmlElement* os = domain.Child("os");
  return os != nullptr ? document->InsertAfter(*os, features)
                       : document->Append(domain, features);
}

absl::Status AddArguments(XmlText* document) {
  if (OwnArguments(document->root()).qemu.OffersPvSlice())
    return absl::OkStatus();
  RETURN_IF_ERROR(RemoveArguments(document));
  const auto argument = [](const std::string& prefix, const char* value) {
    return absl::StrCat("<", prefix, "arg value='", value, "'/>");
  };
  if (const XmlElement* line =
          document->root().Child("commandline", kQemuNamespace)) {
    return document->Append(*line, {argument(line->prefix, "-global"),
                                    argument(line->prefix, kFlagGlobal)});
  }
  return document->Append(
      document->root(),
      {absl::StrCat("<qemu:commandline xmlns:qemu='", kQemuNamespace, "'>"),
       "\t" + argument("qemu:", "-global"),
       "\t" + argument("qemu:", kFlagGlobal), "</qemu:commandline>"});
}

// The guest finds the feature among KVM's CPUID leaves.
bool HidesKvm(const XmlElement& domain) {
  const host::QemuSettings qemu = OwnArguments(domain).qemu;
  for (const Mention& kvm : Features(domain, "kvm")) {
    const XmlElement* hidden = kvm.element->Child("hidden");
    if (hidden != nullptr && MeansOn(hidden->Attribute("state")) &&
        !qemu.names_cpu)
      return true;
  }
  return qemu.CpuFlag("kvm") == false;
}

absl::Status CheckSuitable(const XmlElement& domain,
                           const std::string& origin) {
  if (const std::string type = domain.Attribute("type");
      !absl::EqualsIgnoreCase(type, "kvm")) {
    return BadInput(origin, " is a domain of type \"", type,
                    "\"; slice extension needs \"kvm\"");
  }
  if (HidesKvm(domain)) {
    return BadInput(origin,
                    " hides KVM from its guest, which then cannot see the "
                    "flag; remove <kvm><hidden> or kvm=off first");
  }
  const XmlElement* os = domain.Child("os");
  const XmlElement* type = os == nullptr ? nullptr : os->Child("type");
  const std::string arch =
      type == nullptr ? "" : absl::AsciiStrToLower(type->Attribute("arch"));
  if (arch.empty() || arch == "x86_64") return absl::OkStatus();
  return BadInput(origin, " is a domain for ", arch,
                  "; slice extension needs x86_64");
}

}  // namespace

absl::StatusOr<DomainFlag> ReadDomainFlag(const std::string& xml,
                                          const std::string& origin) {
  ASSIGN_OR_RETURN(const XmlText document, ParseDomain(xml, origin));
  const OwnArguments arguments(document.root());
  if (arguments.qemu.OffersPvSlice()) return DomainFlag::kCommandLine;
  // The element goes into libvirt's -cpu. That beats any -global, but another
  // -cpu replaces it.
  return ElementIsOn(document.root()) && !arguments.qemu.names_cpu
             ? DomainFlag::kElement
             : DomainFlag::kOff;
}

absl::StatusOr<std::string> SetDomainFlag(const std::string& xml,
                                          const std::string& origin,
                                          DomainFlag flag) {
  ASSIGN_OR_RETURN(XmlText document, ParseDomain(xml, origin));
  if (flag != DomainFlag::kOff)
    RETURN_IF_ERROR(CheckSuitable(document.root(), origin));
  RETURN_IF_ERROR(WithContext(flag == DomainFlag::kElement
                                  ? AddElement(&document)
                                  : RemoveElements(&document),
                              origin));
  RETURN_IF_ERROR(WithContext(flag == DomainFlag::kCommandLine
                                  ? AddArguments(&document)
                                  : RemoveArguments(&document),
                              origin));
  return document.Bytes();
}

}  // namespace pvslice
