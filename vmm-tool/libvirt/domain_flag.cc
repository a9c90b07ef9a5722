// SPDX-License-Identifier: GPL-2.0-or-later
#include "libvirt/domain_flag.h"

#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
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
  bool on;
  const XmlElement* option = nullptr;  // The "-global" before it.
  std::string cpu_property;            // If it is one of several after "-cpu".
};

bool MeansOn(absl::string_view value) {
  const std::string word =
      absl::AsciiStrToLower(absl::StripAsciiWhitespace(value));
  return word.empty() || word == "on" || word == "true" || word == "yes";
}

// Of "kvm-pv-slice=on", "+kvm-pv-slice" and their like; empty for any other.
std::optional<bool> PropertyState(absl::string_view property) {
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(property, absl::MaxSplits('=', 1));
  if (parts.first == "-kvm-pv-slice") return false;
  if (parts.first != "kvm-pv-slice" && parts.first != "+kvm-pv-slice")
    return std::nullopt;
  return MeansOn(parts.second);
}

std::vector<Mention> ElementMentions(const XmlElement& domain) {
  std::vector<Mention> mentions;
  for (const XmlElement& parent : domain.children) {
    if (parent.name != "features" || !parent.space.empty()) continue;
    for (const XmlElement& child : parent.children) {
      if (child.name == "pvslice")
        mentions.push_back(
            {&parent, &child, MeansOn(child.Attribute("state"))});
    }
  }
  return mentions;
}

std::vector<Mention> ArgumentMentions(const XmlElement& domain) {
  std::vector<Mention> mentions;
  for (const XmlElement& parent : domain.children) {
    if (parent.name != "commandline" || parent.space != kQemuNamespace)
      continue;
    const XmlElement* previous = nullptr;
    for (const XmlElement& child : parent.children) {
      if (child.name != "arg") continue;
      const std::string option =
          previous == nullptr ? "" : previous->Attribute("value");
      const std::string value = child.Attribute("value");
      if (option == "-global") {
        if (const auto on = PropertyState(value.substr(value.find('.') + 1)))
          mentions.push_back({&parent, &child, *on, previous});
      } else if (option == "-cpu") {
        for (absl::string_view property : absl::StrSplit(value, ',')) {
          if (const auto on = PropertyState(property))
            mentions.push_back(
                {&parent, &child, *on, nullptr, std::string(property)});
        }
      }
      previous = &child;
    }
  }
  return mentions;
}

bool IsOn(const std::vector<Mention>& mentions) {
  return !mentions.empty() && mentions.back().on;
}

// A parent that held nothing else goes too, so that disabling undoes enabling.
absl::Status RemoveMentions(XmlText* document,
                            std::vector<Mention> (*find)(const XmlElement&)) {
  constexpr size_t kMostMentions = 16;
  std::vector<Mention> mentions = find(document->root());
  if (mentions.size() > kMostMentions)
    return BadInput("the flag is set more than the limit of ", kMostMentions,
                    " times");
  for (; !mentions.empty(); mentions = find(document->root())) {
    const Mention& mention = mentions.back();
    if (!mention.cpu_property.empty()) {
      RETURN_IF_ERROR(document->RemoveFromTag(*mention.element,
                                              "," + mention.cpu_property));
      continue;
    }
    const ptrdiff_t parent = mention.parent - document->root().children.data();
    const ptrdiff_t option =
        mention.option == nullptr
            ? -1
            : mention.option - mention.parent->children.data();
    RETURN_IF_ERROR(document->Remove(*mention.element));
    if (option >= 0)
      RETURN_IF_ERROR(
          document->Remove(document->root().children[parent].children[option]));
    if (const XmlElement& left = document->root().children[parent];
        document->IsBlank(left))
      RETURN_IF_ERROR(document->Remove(left));
  }
  return absl::OkStatus();
}

absl::Status AddElement(XmlText* document) {
  const XmlElement& domain = document->root();
  if (const std::vector<Mention> mentions = ElementMentions(domain);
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
  if (IsOn(ArgumentMentions(document->root()))) return absl::OkStatus();
  RETURN_IF_ERROR(RemoveMentions(document, ArgumentMentions));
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

absl::Status CheckSuitable(const XmlElement& domain,
                           const std::string& origin) {
  if (const std::string type = domain.Attribute("type");
      !absl::EqualsIgnoreCase(type, "kvm")) {
    return BadInput(origin, " is a domain of type \"", type,
                    "\"; slice extension needs \"kvm\"");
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
  // These come later on QEMU's command line, so they win.
  if (const std::vector<Mention> arguments = ArgumentMentions(document.root());
      !arguments.empty()) {
    return IsOn(arguments) ? DomainFlag::kCommandLine : DomainFlag::kOff;
  }
  return IsOn(ElementMentions(document.root())) ? DomainFlag::kElement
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
                                  : RemoveMentions(&document, ElementMentions),
                              origin));
  RETURN_IF_ERROR(WithContext(flag == DomainFlag::kCommandLine
                                  ? AddArguments(&document)
                                  : RemoveMentions(&document, ArgumentMentions),
                              origin));
  return document.Bytes();
}

}  // namespace pvslice
