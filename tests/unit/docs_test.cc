// SPDX-License-Identifier: GPL-2.0-or-later
// Every link in the manual leads somewhere, and the tool has every subcommand
// and flag that the manual names. Links to other sites are not followed.
#include <cmark.h>

#include <map>
#include <memory>
#include <regex>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "support/testing.h"

namespace pvslice {
namespace {

using Complaints = std::vector<std::string>;

struct ManualPage {
  std::set<std::string> anchors;
  std::vector<std::string> links;
  std::vector<std::string> code;  // Spans, and the lines of blocks.
};

// The name that GitHub and GitLab give a heading in a link.
std::string AnchorOf(cmark_node* heading) {
  std::string anchor;
  for (cmark_node* part = cmark_node_first_child(heading); part != nullptr;
       part = cmark_node_next(part)) {
    const char* text = cmark_node_get_literal(part);
    anchor += text != nullptr ? text : AnchorOf(part);
  }
  anchor = std::regex_replace(anchor, std::regex("[^\\w -]"), "");
  return absl::StrReplaceAll(absl::AsciiStrToLower(anchor), {{" ", "-"}});
}

void CollectInto(ManualPage& page, cmark_node* node) {
  const cmark_node_type type = cmark_node_get_type(node);
  if (type == CMARK_NODE_HEADING) page.anchors.insert(AnchorOf(node));
  if (type == CMARK_NODE_LINK || type == CMARK_NODE_IMAGE)
    page.links.emplace_back(cmark_node_get_url(node));
  if (type == CMARK_NODE_CODE || type == CMARK_NODE_CODE_BLOCK) {
    const std::string text =
        absl::StrReplaceAll(cmark_node_get_literal(node), {{"\\\n", " "}});
    for (const absl::string_view line : absl::StrSplit(text, '\n'))
      page.code.emplace_back(line);
  }
  for (cmark_node* child = cmark_node_first_child(node); child != nullptr;
       child = cmark_node_next(child))
    CollectInto(page, child);
}

ManualPage ReadManualPage(const Path& file) {
  const std::string text = ReadFile(file).value();
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(
      cmark_parse_document(text.data(), text.size(), CMARK_OPT_DEFAULT),
      cmark_node_free);
  ManualPage page;
  CollectInto(page, document.get());
  return page;
}

Complaints BrokenLinks(const Path& file) {
  Complaints broken;
  for (const std::string& link : ReadManualPage(file).links) {
    if (absl::StrContains(link, "://")) continue;
    const auto [name, anchor] =
        std::pair<std::string, std::string>(absl::StrSplit(link, '#'));
    const Path target = name.empty() ? file : file.parent_path() / name;
    if (!Exists(target) ||
        (!anchor.empty() && !ReadManualPage(target).anchors.contains(anchor)))
      broken.push_back(link);
  }
  return broken;
}

// What `--help` lists, by command: "", "queue", "queue lint".
using FlagsByCommand = std::map<std::string, std::set<std::string>>;

void ReadHelpInto(FlagsByCommand& commands, std::vector<std::string> path,
                  const std::string& command) {
  path.emplace_back("--help");
  const std::string help = RunTool(path).output;
  const std::regex entry(R"(^  (?:-\w,)?((?:--)?[a-z][\w-]*))");
  for (const absl::string_view view : absl::StrSplit(help, '\n')) {
    const std::string line(view);
    std::smatch match;
    if (!std::regex_search(line, match, entry)) continue;
    const std::string name = match[1];
    if (name.starts_with("--")) {
      commands[command].insert(name);
    } else {
      path.back() = name;
      ReadHelpInto(commands, path,
                   command.empty() ? name : absl::StrCat(command, " ", name));
    }
  }
}

std::vector<Path> Pages() {
  std::vector<Path> pages;
  for (const Path& folder : {SourceDir(), SourceDir() / "docs"}) {
    for (const Path& file : std::filesystem::directory_iterator(folder))
      if (file.extension() == ".md") pages.push_back(file);
  }
  return pages;
}

class ToolHelp {
 public:
  ToolHelp() { ReadHelpInto(commands_, {}, ""); }

  Complaints UnknownWords(const Path& file) const {
    // A command runs up to the shell's next separator, a comment or `--`.
    const std::regex whole(
        R"((?:^|/|sudo |\$ |-- |\| |&& )pvslice ([a-z]+)(?= |$)(.*?)(?= -- | [|&;#]|$))");
    // The prose also has `tune --undo`, and `--undo` alone.
    const std::regex part(R"(^([a-z]*) ?(--[a-z].*))");
    Complaints unknown;
    for (const std::string& line : ReadManualPage(file).code) {
      for (std::sregex_iterator found(line.begin(), line.end(), whole), end;
           found != end; ++found)
        CheckCommand((*found)[1], (*found)[2], unknown);
      std::smatch match;
      if (std::regex_match(line, match, part) && commands_.contains(match[1]))
        CheckCommand(match[1], match[2], unknown);
    }
    return unknown;
  }

 private:
  // A flag may belong to any subcommand under `command`.
  bool Takes(const std::string& command, const std::string& flag) const {
    // Those of ./dev, apt and Firecracker that the prose names alone.
    const std::set<std::string> foreign = {"--full", "--no-install-recommends",
                                           "--id"};
    if (command.empty() && foreign.contains(flag)) return true;
    return std::ranges::any_of(commands_, [&](const auto& entry) {
      return entry.first.starts_with(command) && entry.second.contains(flag);
    });
  }

  void CheckCommand(const std::string& command, const std::string& arguments,
                    Complaints& unknown) const {
    if (!commands_.contains(command)) {
      unknown.push_back(command);
      return;
    }
    const std::regex flag(R"(--[a-z][\w-]*)");
    for (std::sregex_iterator found(arguments.begin(), arguments.end(), flag),
         end;
         found != end; ++found) {
      if (!Takes(command, found->str()))
        unknown.push_back(absl::StrCat(command, " ", found->str()));
    }
  }

  FlagsByCommand commands_;
};

using Manual = ScratchTest;

TEST_F(Manual, LinksLeadSomewhere) {
  ASSERT_THAT(Pages(), testing::Contains(SourceDir() / "docs/lab.md"));
  for (const Path& page : Pages())
    EXPECT_THAT(BrokenLinks(page), testing::IsEmpty()) << page;
}

TEST_F(Manual, NamesOnlyCommandsAndFlagsThatExist) {
  const ToolHelp help;
  for (const Path& page : Pages())
    EXPECT_THAT(help.UnknownWords(page), testing::IsEmpty()) << page;
}

TEST_F(Manual, ProseIsWrappedAtOneWidth) {
  for (const Path& page : Pages()) {
    const std::string text = ReadFile(page).value();
    bool in_code = false;
    for (const absl::string_view line : absl::StrSplit(text, '\n')) {
      const absl::string_view words = absl::StripAsciiWhitespace(line);
      in_code ^= absl::StartsWith(words, "```");
      if (in_code || absl::StartsWith(words, "|") ||
          !absl::StrContains(words, ' '))
        continue;
      // Bytes that continue a UTF-8 character take no column.
      EXPECT_LE(std::ranges::count_if(
                    line, [](char c) { return (c & 0xc0) != 0x80; }),
                100)
          << page << ": " << line;
    }
  }
}

TEST_F(Manual, ABrokenLinkIsFound) {
  Write("other.md", "## The `tuned` host, *really*\n");
  EXPECT_THAT(
      BrokenLinks(Write("page.md",
                        "# Top\n[a](#top) [b](#bottom) ![c](gone.svg)\n"
                        "[d](other.md#the-tuned-host-really) [e](other.md#top)"
                        "\n[f](https://example.org) `[g](code)`")),
      testing::ElementsAre("#bottom", "gone.svg", "other.md#top"));
}

TEST_F(Manual, AWrongCommandOrFlagIsFound) {
  EXPECT_THAT(
      ToolHelp().UnknownWords(Write(
          "page.md",
          "`--lab`, `--labs`, `tune --undo`, `tune --lab`, `pvslice cure`\n"
          "```sh\nsudo pvslice run redis --lab \\\n  --undo # --comment\n"
          "pvslice lab --cpus 2 -- pvslice check --cpus 2 | sort --unique\n"
          "apt-get purge pvslice qemu --yes\n```\n")),
      testing::ElementsAre(" --labs", "tune --lab", "cure", "run --undo",
                           "check --cpus"));
}

}  // namespace
}  // namespace pvslice
