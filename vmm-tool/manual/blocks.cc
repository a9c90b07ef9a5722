// SPDX-License-Identifier: GPL-2.0-or-later
#include "manual/blocks.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"

namespace pvslice {

absl::StatusOr<std::string> FillBlocks(const std::string& page,
                                       NamedTexts* blocks) {
  std::vector<std::string> lines;
  std::string open;
  for (absl::string_view line : absl::StrSplit(page, '\n')) {
    if (line == "<!-- end -->") open.clear();
    if (open.empty()) lines.emplace_back(line);
    if (!absl::ConsumePrefix(&line, "<!-- generated: ")) continue;
    if (!open.empty()) break;
    open = std::string(absl::StripSuffix(line, " -->"));
    const auto block = blocks->extract(open);
    if (block.empty())
      return BadInput("the block \"", open, "\" is unknown, or stands twice");
    lines.push_back("\n" + block.mapped());
  }
  if (!open.empty())
    return BadInput("the block \"", open, "\" has no <!-- end -->");
  return absl::StrJoin(lines, "\n");
}

}  // namespace pvslice
