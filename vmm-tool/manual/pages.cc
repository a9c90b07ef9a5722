// SPDX-License-Identifier: GPL-2.0-or-later
#include "manual/pages.h"

#include "base/status.h"
#include "manual/figures.h"
#include "manual/reference.h"

namespace pvslice {

absl::StatusOr<NamedTexts> StalePages(const Path& source, const Path& tool) {
  const Path tables = source / "docs/figures/tables.toml";
  ASSIGN_OR_RETURN(const std::string layout, ReadFile(tables));
  ASSIGN_OR_RETURN(const StoredRuns runs, ReadStoredRuns(tables.parent_path()));
  absl::StatusOr<NamedTexts> figures = FigureBlocks(layout, runs);
  RETURN_IF_ERROR(WithContext(figures.status(), tables));
  ASSIGN_OR_RETURN(NamedTexts blocks,
                   ReferenceBlocks(source / "vmm-tool/workloads", tool));
  NamedTexts pages = {{"docs/figures/headline.svg", (*figures)["plot"]}};
  figures->erase("plot");
  blocks.merge(*figures);
  if (!figures->empty())
    return BadInput("the reference has a block \"", figures->begin()->first,
                    "\" too; rename that table");

  for (const char* name :
       {"README.md", "docs/performance.md", "docs/reference.md"}) {
    ASSIGN_OR_RETURN(const std::string old, ReadFile(source / name));
    const absl::StatusOr<std::string> page = FillBlocks(old, &blocks);
    RETURN_IF_ERROR(WithContext(page.status(), name));
    pages[name] = *page;
  }
  if (!blocks.empty())
    return BadInput("no page has <!-- generated: ", blocks.begin()->first,
                    " -->");
  std::erase_if(pages, [&](const auto& page) {
    return ReadFile(source / page.first).value_or("") == page.second;
  });
  return pages;
}

}  // namespace pvslice
