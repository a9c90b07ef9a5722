// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/queue_git.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/git.h"

namespace pvslice {
namespace {

using Lines = std::vector<std::string>;

// A queue's commits follow the one with this subject, which survives a rebase.
std::string OverlaySubject(const Queue& queue) {
  return "pvslice overlay: " + queue.name;
}

struct Section {
  const Queue* queue;
  std::string overlay_commit;
  std::string last_commit;
};

absl::StatusOr<std::vector<Section>> FindSections(
    const std::vector<Queue>& queues, const Path& tree) {
  ASSIGN_OR_RETURN(const Lines log,
                   Git(tree, {"log", "--reverse", "--format=%H %s"}));
  std::vector<Section> sections;
  for (const std::string& line : log) {
    const std::pair<std::string, std::string> commit =
        absl::StrSplit(line, absl::MaxSplits(' ', 1));
    for (const Queue& queue : queues) {
      if (commit.second == OverlaySubject(queue))
        sections.push_back({&queue, commit.first});
    }
    if (!sections.empty()) sections.back().last_commit = commit.first;
  }
  return sections;
}

// Writes through a link, so that a header shared by several queues stays one.
absl::Status ExportOverlay(const Queue& queue, const Path& tree,
                           const Lines& overlay) {
  ASSIGN_OR_RETURN(const auto old, ReadOverlay(queue));
  for (const auto& [name, file] : old) {
    if (std::find(overlay.begin(), overlay.end(), name) == overlay.end() ||
        !Exists(tree / name)) {
      RETURN_IF_ERROR(RemoveTree(file));
    }
  }
  for (const std::string& name : overlay) {
    if (!Exists(tree / name)) continue;
    RETURN_IF_ERROR(CopyFile(
        tree / name,
        Resolved(old.contains(name) ? old.at(name) : queue.files / name)));
  }
  return absl::OkStatus();
}

absl::Status ExportPatches(const Section& section, const Path& tree,
                           const Lines& overlays) {
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  Lines arguments = {"format-patch",
                     "--zero-commit",
                     "--no-signature",
                     "--no-numbered",
                     "--no-renames",
                     "--abbrev=12",
                     "-o",
                     scratch.path(),
                     section.overlay_commit + ".." + section.last_commit,
                     "--",
                     "."};
  for (const std::string& name : overlays)
    arguments.push_back(":(exclude,literal)" + name);
  RETURN_IF_ERROR(Git(tree, arguments).status());

  const Queue& queue = *section.queue;
  ASSIGN_OR_RETURN(const Lines fresh, ListTree(scratch.path()));
  const std::vector<Path> old = ReadSeries(queue).value_or(std::vector<Path>());
  std::string series;
  for (const std::string& name : fresh) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(scratch.path() / name));
    // Blob ids differ with every point release, and with the queues beneath.
    Lines lines = absl::StrSplit(text, '\n');
    for (size_t i = lines.size(); i-- > 1;) {
      if (lines[i].starts_with("index ") &&
          lines[i - 1].starts_with("diff --git ")) {
        lines.erase(lines.begin() + static_cast<ptrdiff_t>(i));
      }
    }
    RETURN_IF_ERROR(MakeDirectories(queue.patches));
    RETURN_IF_ERROR(
        ReplaceFile(queue.patches / name, absl::StrJoin(lines, "\n")));
    absl::StrAppend(&series, name, "\n");
  }
  RETURN_IF_ERROR(ReplaceFile(queue.patches / "series", series));
  for (const Path& patch : old) {
    if (!Exists(scratch.path() / patch.filename()))
      RETURN_IF_ERROR(RemoveTree(patch));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ImportQueues(const std::vector<Queue>& queues, const Path& tree) {
  RETURN_IF_ERROR(CommitUpstream(tree));
  for (const Queue& queue : queues) {
    RETURN_IF_ERROR(CopyOverlay(queue, tree));
    RETURN_IF_ERROR(CommitAll(tree, OverlaySubject(queue)));
    ASSIGN_OR_RETURN(const std::vector<Path> patches, ReadSeries(queue));
    for (const Path& patch : patches) {
      RETURN_IF_ERROR(WithContext(CommitPatch(tree, patch),
                                  patch.string() + " does not apply"));
    }
  }
  return absl::OkStatus();
}

absl::Status ExportQueues(const std::vector<Queue>& queues, const Path& tree) {
  if (!Exists(tree / ".git"))
    return BadInput(tree.string(), " is not a git repository");
  ASSIGN_OR_RETURN(const Lines dirty, Git(tree, {"status", "--porcelain",
                                                 "--untracked-files=no"}));
  if (!dirty.empty()) {
    return BadInput(tree.string(), " has changes that are not committed:\n",
                    absl::StrJoin(dirty, "\n"));
  }
  ASSIGN_OR_RETURN(const std::vector<Section> sections,
                   FindSections(queues, tree));
  if (sections.empty()) {
    return BadInput(tree.string(), " was not made by `pvslice queue import`");
  }

  // A file that upstream lacks belongs to the overlay of the queue that adds
  // it.
  std::vector<Lines> added;
  Lines all_added;
  for (const Section& section : sections) {
    ASSIGN_OR_RETURN(
        Lines names,
        Git(tree, {"diff", "--name-only", "--no-renames", "--diff-filter=A",
                   section.overlay_commit + "^", section.last_commit}));
    ASSIGN_OR_RETURN(const Lines own, ListTree(section.queue->files));
    std::copy_if(own.begin(), own.end(), std::back_inserter(names),
                 [&](const std::string& name) {
                   return std::find(all_added.begin(), all_added.end(), name) !=
                          all_added.end();
                 });
    all_added.insert(all_added.end(), names.begin(), names.end());
    added.push_back(std::move(names));
  }
  for (size_t i = 0; i < sections.size(); ++i) {
    RETURN_IF_ERROR(ExportOverlay(*sections[i].queue, tree, added[i]));
    RETURN_IF_ERROR(ExportPatches(sections[i], tree, all_added));
  }
  return absl::OkStatus();
}

}  // namespace pvslice
