// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/queue.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/process.h"
#include "base/status.h"
#include "base/tree.h"

namespace pvslice {
namespace {

absl::Status AddFilesOf(const Path& root, std::set<std::string>* names) {
  ASSIGN_OR_RETURN(const std::vector<std::string> found, ListTree(root));
  names->insert(found.begin(), found.end());
  return absl::OkStatus();
}

// A line for each hunk or file that `patch`, by its output, could not change.
std::string FailedHunks(const std::string& output) {
  std::string failed;
  absl::string_view file;
  for (absl::string_view line : absl::StrSplit(output, '\n')) {
    if (absl::ConsumePrefix(&line, "patching file ")) {
      file = line;
    } else if (absl::ConsumePrefix(&line, "|+++ b/")) {
      absl::StrAppend(&failed, "  ", line, ": no such file\n");
    } else if (absl::ConsumePrefix(&line, "Hunk ") &&
               absl::StrContains(line, " FAILED ")) {
      absl::StrAppend(&failed, "  ", file, ": hunk ",
                      line.substr(0, line.find(' ')), "\n");
    }
  }
  return failed;
}

// Goes on after a patch that fails, so that `failures` shows all that a port to
// this tree needs.
absl::Status Apply(const Queue& queue, const Path& stage,
                   std::string* failures) {
  RETURN_IF_ERROR(CopyOverlay(queue, stage));
  ASSIGN_OR_RETURN(const std::vector<Path> patches, ReadSeries(queue));
  for (const Path& patch : patches) {
    // One line of fuzz follows a series through its point releases.
    ASSIGN_OR_RETURN(
        const ProcessResult result,
        Capture(
            {.argv = {"patch", "-p1", "--force", "--fuzz=1", "--reject-file=-",
                      "--no-backup-if-mismatch", "--input", patch},
             .directory = stage}));
    if (result.exit_status != 0) {
      absl::StrAppend(failures, patch.string(), " does not apply:\n",
                      FailedHunks(result.output), result.error);
    }
  }
  return absl::OkStatus();
}

absl::Status Mirror(const Path& from, const Path& to) {
  if (!Exists(from)) return RemoveTree(to);
  ASSIGN_OR_RETURN(const std::string wanted, ReadFile(from));
  const absl::StatusOr<std::string> present = ReadFile(to);
  return present.ok() && *present == wanted ? absl::OkStatus()
                                            : CopyFile(from, to);
}

}  // namespace

absl::Status AddTouchedFiles(const Path& patch, std::set<std::string>* names) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(patch));
  for (absl::string_view line : absl::StrSplit(text, '\n')) {
    if (!absl::ConsumePrefix(&line, "--- a/") &&
        !absl::ConsumePrefix(&line, "+++ b/"))
      continue;
    const Path name =
        Path(std::string(line.substr(0, line.find_first_of("\t\r"))))
            .lexically_normal();
    if (name.empty() || name.is_absolute() || *name.begin() == "..") {
      return BadInput(patch.string(), " names ", name.string(),
                      ", which is outside the tree");
    }
    names->insert(name);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::map<std::string, Path>> ReadOverlay(const Queue& queue) {
  std::map<std::string, Path> overlay;
  for (const Path& root : {queue.files, queue.series_files}) {
    if (root.empty()) continue;
    ASSIGN_OR_RETURN(const std::vector<std::string> names, ListTree(root));
    for (const std::string& name : names) overlay[name] = root / name;
  }
  return overlay;
}

absl::Status CopyOverlay(const Queue& queue, const Path& tree) {
  ASSIGN_OR_RETURN(const auto overlay, ReadOverlay(queue));
  for (const auto& [name, file] : overlay)
    RETURN_IF_ERROR(CopyFile(file, tree / name));
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Path>> ReadSeries(const Queue& queue) {
  const Path series = queue.patches / "series";
  const absl::StatusOr<std::string> text = ReadFile(series);
  RETURN_IF_ERROR(AsBadInput(text.status()));
  std::vector<Path> patches;
  for (absl::string_view line :
       absl::StrSplit(absl::StripPrefix(*text, "\xEF\xBB\xBF"), '\n')) {
    line = absl::StripAsciiWhitespace(line.substr(0, line.find('#')));
    if (line.empty()) continue;
    patches.push_back(queue.patches / std::string(line));
    if (!Exists(patches.back())) {
      return BadInput(series.string(), " lists ", line,
                      ", which does not exist");
    }
  }
  return patches;
}

absl::Status AddToDigest(const std::vector<Queue>& queues, Digest* digest) {
  for (const Queue& queue : queues) {
    ASSIGN_OR_RETURN(const std::vector<Path> patches, ReadSeries(queue));
    for (const Path& patch : patches) RETURN_IF_ERROR(digest->AddFile(patch));
    RETURN_IF_ERROR(digest->AddTree(queue.files));
    if (!queue.series_files.empty())
      RETURN_IF_ERROR(digest->AddTree(queue.series_files));
  }
  return absl::OkStatus();
}

absl::Status ApplyQueues(const std::vector<Queue>& queues, const Path& tree,
                         const Path& originals) {
  const Path present = UpstreamsVersions(originals);
  const Path absent = originals / "absent";
  std::set<std::string> names;
  RETURN_IF_ERROR(AddFilesOf(present, &names));
  RETURN_IF_ERROR(AddFilesOf(absent, &names));
  for (const Queue& queue : queues) {
    ASSIGN_OR_RETURN(const auto overlay, ReadOverlay(queue));
    for (const auto& entry : overlay) names.insert(entry.first);
    ASSIGN_OR_RETURN(const std::vector<Path> patches, ReadSeries(queue));
    for (const Path& patch : patches)
      RETURN_IF_ERROR(AddTouchedFiles(patch, &names));
  }

  RETURN_IF_ERROR(MakeDirectories(originals));
  ASSIGN_OR_RETURN(const TempDir stage, TempDir::Create(originals));
  for (const std::string& name : names) {
    if (Exists(absent / name)) continue;
    if (!Exists(present / name)) {
      if (!Exists(tree / name)) {
        RETURN_IF_ERROR(MakeDirectories((absent / name).parent_path()));
        RETURN_IF_ERROR(WriteFile(absent / name, ""));
        continue;
      }
      RETURN_IF_ERROR(CopyFile(tree / name, present / name));
    }
    RETURN_IF_ERROR(CopyFile(present / name, stage.path() / name));
  }
  std::string failures;
  for (const Queue& queue : queues)
    RETURN_IF_ERROR(Apply(queue, stage.path(), &failures));
  if (!failures.empty()) return BadInput(absl::StripAsciiWhitespace(failures));
  for (const std::string& name : names)
    RETURN_IF_ERROR(Mirror(stage.path() / name, tree / name));
  return absl::OkStatus();
}

}  // namespace pvslice
