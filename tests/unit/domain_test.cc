// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice domain, on files and on libvirt's own test driver, and the domains
// that run and boot write.
#include <rapidcheck.h>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "libvirt/domain_flag.h"
#include "libvirt/xml_text.h"
#include "support/testing.h"
#include "vm/domain_spec.h"

namespace pvslice {
namespace {

using testing::HasSubstr;

std::string DomainFile(const char* name) {
  return ReadFile(SourceDir() / "tests/testdata" / name).value();
}

std::string With(const std::string& xml,
                 DomainFlag flag = DomainFlag::kElement) {
  return SetDomainFlag(xml, "vm.xml", flag).value();
}

std::string InDomain(const std::string& content) {
  return "<domain type='kvm'>" + content + "</domain>";
}

std::string AsUtf16(const std::string& ascii) {
  std::string wide = "\xFF\xFE";
  for (char c : ascii) wide += {c, '\0'};
  return wide;
}

TEST(DomainFlagTest, ElementIsTheOnlyLineAdded) {
  const std::string xml = DomainFile("desktop.xml");
  EXPECT_EQ(ReadDomainFlag(xml, "").value(), DomainFlag::kOff);
  EXPECT_EQ(
      With(xml),
      absl::StrReplaceAll(xml, {{"  </features>",
                                 "    <pvslice state='on'/>\n  </features>"}}));
}

TEST(DomainFlagTest, NewMarkupFollowsTheFilesQuotesIndentsAndPrefix) {
  const std::string xml = DomainFile("cloud.xml");
  EXPECT_EQ(ReadDomainFlag(xml, "").value(), DomainFlag::kOff);
  EXPECT_EQ(With(xml),
            absl::StrReplaceAll(xml, {{"</os>\n",
                                       "</os>\n\t<features>\n\t\t<pvslice "
                                       "state=\"on\"/>\n\t</features>\n"}}));
  EXPECT_EQ(With(xml, DomainFlag::kCommandLine),
            absl::StrReplaceAll(
                xml, {{"</q:arg>\n",
                       "</q:arg>\n\t\t<q:arg value=\"-global\"/>\n\t\t<q:arg "
                       "value=\"x86_64-cpu.kvm-pv-slice=on\"/>\n"}}));
}

TEST(DomainFlagTest, EmptyAndOddFeaturesAreFilledIn) {
  const std::string on = InDomain("<features><pvslice state='on'/></features>");
  for (const char* features :
       {"", "<features/>", "<features></features>",
        "<features><pvslice state = \"off\"></pvslice></features>",
        "<features><pvslice state='ON'/></features>"}) {
    EXPECT_EQ(With(InDomain(features)), on) << features;
  }
  EXPECT_EQ(With("<domain type='kvm'/>"), on);
  EXPECT_EQ(
      With(InDomain("\n <features />\n")),
      InDomain("\n <features >\n  <pvslice state='on'/>\n </features>\n"));
}

TEST(DomainFlagTest, LineEndsAndEncodingsAreKept) {
  const std::string xml = DomainFile("desktop.xml");
  const auto windows = [](const std::string& text) {
    return "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", "\r\n"}});
  };
  EXPECT_EQ(With(windows(xml)), windows(With(xml)));
  EXPECT_EQ(With(AsUtf16(xml)), AsUtf16(With(xml)));
  for (const auto& [encoding, text] : {std::pair("ISO-8859-1", "\xFC"),
                                       {"latin1", "\xFC"},
                                       {"windows-1252", "\x80\x80"},
                                       {"utf8", "ü"},
                                       {"KOI8-R", "\xC1"}}) {
    const std::string head = absl::StrCat("<?xml version='1.0' encoding='",
                                          encoding, "'?><!-- ", text, " -->");
    EXPECT_EQ(With(head + xml), head + With(xml)) << encoding;
  }
  const std::string padding = "<!--" + std::string(100000, 'x') + "-->";
  EXPECT_EQ(With(padding + xml), padding + With(xml));
}

std::string OwnArguments(const std::string& words) {
  std::string xml = absl::StrCat("<commandline xmlns='", kQemuNamespace, "'>");
  for (absl::string_view word : absl::StrSplit(words, ' '))
    absl::StrAppend(&xml, "<arg value='", word, "'/>");
  return xml + "</commandline>";
}

TEST(DomainFlagTest, EverySpellingThatQemuTakesIsSeenAndRemoved) {
  for (const auto& [with, without] :
       std::vector<std::pair<std::string, std::string>>{
           {"-cpu host,kvm_pv_slice=on", "-cpu host"},
           {"--cpu host,kvm-pv-slice=y,avx", "--cpu host,avx"},
           {"-cpu host,kvm-pv-slice=off,kvm-pv-slice", "-cpu host"},
           {"-cpu host,+kvm-pv-slice,kvm-pv-slice=off", "-cpu host"},
           {"-global driver=x86_64-cpu,property=kvm-pv-slice,value=on -S",
            "-S"},
           {"-S --global x86_64-cpu.kvm-pv-slice=true", "-S"}}) {
    const std::string xml = InDomain(OwnArguments(with));
    EXPECT_EQ(ReadDomainFlag(xml, "").value(), DomainFlag::kCommandLine)
        << with;
    EXPECT_EQ(With(xml, DomainFlag::kOff), InDomain(OwnArguments(without)));
  }
}

TEST(DomainFlagTest, ElementBeatsGlobalButNotAnotherCpuOption) {
  const auto flag = [](const char* words) {
    return ReadDomainFlag(InDomain("<features><pvslice/></features>" +
                                   OwnArguments(words)),
                          "")
        .value();
  };
  EXPECT_EQ(flag("-global x86_64-cpu.kvm-pv-slice=off"), DomainFlag::kElement);
  EXPECT_EQ(flag("-cpu host"), DomainFlag::kOff);
}

TEST(DomainFlagTest, UsersOwnCpuArgumentLosesOnlyTheFlag) {
  const auto domain = [](const char* cpu) {
    return InDomain(absl::StrCat("<commandline xmlns='", kQemuNamespace,
                                 "'><arg value='-cpu'/><arg value='", cpu,
                                 "'/></commandline>"));
  };
  EXPECT_EQ(ReadDomainFlag(domain("host,+kvm-pv-slice,-avx"), "").value(),
            DomainFlag::kCommandLine);
  EXPECT_EQ(ReadDomainFlag(domain("host,kvm-pv-slice=off"), "").value(),
            DomainFlag::kOff);
  EXPECT_EQ(With(domain("host,+kvm-pv-slice,-avx"), DomainFlag::kOff),
            domain("host,-avx"));
}

TEST(DomainFlagTest, AnyChangesReadBackAndDisablingRestoresEveryByte) {
  const std::vector<std::string> pieces = {"<os><type>hvm</type></os>",
                                           "<!-- <features> -->",
                                           "\n",
                                           "\n  ",
                                           "\r\n\t",
                                           " ",
                                           "<features>\n <acpi/>\n</features>",
                                           "<features><pae/></features>",
                                           "<name>a&lt;b</name>",
                                           "<?note x?>"};
  EXPECT_TRUE(rc::check([&] {
    std::string content;
    for (const std::string& piece :
         *rc::gen::container<std::vector<std::string>>(
             rc::gen::elementOf(pieces)))
      content += piece;
    std::string xml = InDomain(content);
    for (int step = 0; step < 3; ++step) {
      const DomainFlag flag = *rc::gen::element(
          DomainFlag::kOff, DomainFlag::kElement, DomainFlag::kCommandLine);
      xml = With(xml, flag);
      RC_ASSERT(ReadDomainFlag(xml, "").value() == flag);
      RC_ASSERT(With(xml, flag) == xml);
    }
    RC_ASSERT(With(xml, DomainFlag::kOff) == InDomain(content));
  }));
}

TEST(DomainFlagTest, BadInputNamesItsCause) {
  std::string deep;
  for (int i = 0; i < 100000; ++i) deep += "<a>";
  for (const auto& [xml, cause] :
       std::vector<std::pair<std::string, std::string>>{
           {"", "vm.xml:1: bad XML"},
           {"<domain type='kvm'>\n<os>\n</domain>",
            "vm.xml:3: bad XML: Opening and ending tag mismatch"},
           {InDomain("<features><kvm><hidden state='on'/></kvm></features>"),
            "hides KVM"},
           {InDomain(OwnArguments("-cpu host")), "add --commandline"},
           {"<?xml version='1.0' encoding='none'?><domain/>", "encoding none"},
           {InDomain("\xFF"), "UTF-8"},
           {"<network/>", "its root is <network>"},
           {"<domain type='xen'/>", "of type \"xen\""},
           {InDomain("<os><type arch='aarch64'/></os>"), "for aarch64"},
           {"<!DOCTYPE d [<!ENTITY e SYSTEM 'other.xml'>]>" + InDomain("&e;"),
            "DOCTYPE"},
           {InDomain("&e;"), "not defined"},
           {InDomain(deep), "limit of 64 deep"},
           {InDomain(std::string(kLargestXml, ' ')), "limit of 4 MiB"},
           {AsUtf16("<a/>") + "x", "not valid UTF-16"}}) {
    EXPECT_THAT(SetDomainFlag(xml, "vm.xml", DomainFlag::kElement),
                FailsWith(2, cause));
  }
}

using DomainCommand = ScratchTest;

TEST_F(DomainCommand, FileIsPrintedAndNotChanged) {
  const std::string xml = DomainFile("desktop.xml");
  const Path file = Write("vm.xml", xml);
  EXPECT_EQ(RunTool({"domain", "show", file}).output, "off\n");
  const Path enabled = Write(
      "on.xml", RunTool({"domain", "enable", "--commandline", file}).output);
  EXPECT_EQ(ReadFile(file).value(), xml);
  EXPECT_EQ(RunTool({"domain", "show", "--json", enabled}).output,
            "{\"enabled\":true,\"form\":\"commandline\",\"running\":null}\n");
  EXPECT_EQ(RunTool({"domain", "disable", enabled}).output, xml);

  const ProcessResult missing = RunTool({"domain", "enable", "missing.xml"});
  EXPECT_EQ(missing.exit_status, 2);
  EXPECT_EQ(missing.output, "");
}

// Debian's libvirt, which lacks our patches, with its driver that runs nothing.
TEST_F(DomainCommand, UnpatchedLibvirtIsOfferedTheCommandLine) {
  const std::string uri =
      "test://" +
      Write("node.xml", "<node>" + DomainFile("desktop.xml") + "</node>")
          .string();
  EXPECT_EQ(RunTool({"domain", "show", "-c", uri, "desktop"}).output, "off\n");
  const ProcessResult refused =
      RunTool({"domain", "enable", "-c", uri, "desktop"});
  EXPECT_EQ(refused.exit_status, 77);
  EXPECT_THAT(refused.error, HasSubstr("add --commandline"));
  EXPECT_EQ(RunTool({"domain", "show", "-c", uri, "other"}).exit_status, 2);
}

TEST(DomainOfAGuest, UsersTextStaysText) {
  ASSERT_OK_AND_ASSIGN(
      const std::string xml,
      DomainXml({.own = {.disk = "/a'<&>"},
                 .append = "</cmdline>",
                 .features = {.pv_slice = true, .cpu_flags = "-avx,+x'y"}},
                {.name = "a&b"}));
  ASSERT_OK_AND_ASSIGN(const XmlText document, XmlText::Parse(xml));
  EXPECT_EQ(document.root()
                .Child("devices")
                ->Child("disk")
                ->Child("source")
                ->Attribute("file"),
            "/a'<&>");
  const std::vector<XmlElement>& arguments =
      document.root().Child("commandline", kQemuNamespace)->children;
  EXPECT_EQ(arguments.at(1).Attribute("value"), "x86_64-cpu.avx=off");
  EXPECT_EQ(arguments.at(3).Attribute("value"), "x86_64-cpu.x'y=on");
  EXPECT_EQ(ReadDomainFlag(xml, "").value(), DomainFlag::kElement);
}

}  // namespace

}  // namespace pvslice
