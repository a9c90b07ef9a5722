// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/queue_mail.h"

#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/git.h"

namespace pvslice {
namespace {

absl::Status ReadCoverLetter(const Path& file, Posting& posting) {
  const absl::StatusOr<std::string> read = ReadFile(file);
  RETURN_IF_ERROR(AsBadInput(read.status()));
  const std::string text = absl::StrReplaceAll(*read, {{"\r\n", "\n"}});
  auto [subject, prose] = std::pair<absl::string_view, absl::string_view>(
      absl::StrSplit(text, absl::MaxSplits("\n\n", 1)));
  const bool labelled = absl::ConsumePrefix(&subject, "Subject: ");
  if (absl::StartsWith(subject, "[PATCH"))
    subject.remove_prefix(subject.find(']') + 1);
  posting.subject = std::string(subject);
  absl::RemoveExtraAsciiWhitespace(&posting.subject);  // It may be folded.
  posting.prose = std::string(absl::StripTrailingAsciiWhitespace(prose));
  if (labelled && !posting.subject.empty() && !posting.prose.empty())
    return absl::OkStatus();
  return BadInput(file.string(),
                  " must be \"Subject: ...\", a blank line, and the text");
}

// Moves the trailers of the patch's message to `names`.
std::string WithoutTrailers(const std::string& patch,
                            std::vector<std::string>& names) {
  std::vector<absl::string_view> kept;
  bool in_message = true;
  for (absl::string_view line : absl::StrSplit(patch, '\n')) {
    in_message &= absl::StripTrailingAsciiWhitespace(line) != "---" &&
                  !absl::StartsWith(line, "--- a/");
    if (in_message && absl::ConsumePrefix(&line, "Overlay:")) {
      names.emplace_back(absl::StripAsciiWhitespace(line));
    } else {
      kept.push_back(line);
    }
  }
  return absl::StrJoin(kept, "\n");
}

// The rest of the source would change nothing, and take minutes to commit.
absl::Status CommitFilesToChange(const Posting& posting, const Path& upstream,
                                 const Path& tree) {
  std::set<std::string> names;
  for (const Posting::Patch& patch : posting.patches) {
    RETURN_IF_ERROR(AddTouchedFiles(patch.file, &names));
    for (const auto& entry : patch.overlay) names.insert(entry.first);
  }
  RETURN_IF_ERROR(MakeDirectories(tree));
  for (const std::string& name : names) {
    if (Exists(upstream / name))
      RETURN_IF_ERROR(CopyFile(upstream / name, tree / name));
  }
  return CommitUpstream(tree);
}

// The overlay goes first, as in a build, where a patch may change it.
absl::Status CommitWithOverlay(const Posting::Patch& patch, const Path& tree) {
  for (const auto& [name, file] : patch.overlay)
    RETURN_IF_ERROR(CopyFile(file, tree / name));
  RETURN_IF_ERROR(CommitAll(tree, "overlay"));
  const Path message = tree.parent_path() / "message";
  RETURN_IF_ERROR(WriteFile(message, patch.text));
  RETURN_IF_ERROR(WithContext(CommitPatch(tree, message),
                              patch.file.string() + " does not apply"));
  RETURN_IF_ERROR(Git(tree, {"reset", "--soft", "HEAD~2"}).status());
  return Git(tree, {"commit", "--quiet", "--reuse-message=ORIG_HEAD"}).status();
}

// The cover letter is from the author of the last patch.
absl::Status FormatPosting(const Posting& posting, const Path& tree,
                           const std::string& prefix, const Path& out) {
  ASSIGN_OR_RETURN(
      const std::vector<std::string> author,
      Git(tree, {"log", "-1", "--format=user.name=%an%nuser.email=%ae"}));
  RETURN_IF_ERROR(
      Git(tree,
          {"-c", author.front(), "-c", author.back(), "-c",
           absl::StrCat("branch.pvslice.description=", posting.subject, "\n\n",
                        posting.prose),
           "format-patch", "--cover-letter", "--cover-from-description=subject",
           "--numbered", "--subject-prefix=" + prefix, "--zero-commit",
           "--no-signature", "--no-renames", "--abbrev=12", "-o", out,
           absl::StrCat("HEAD~", posting.patches.size(), "..pvslice")})
          .status());
  // `git am` would stop at it, as at any patch without a diff.
  return Rename(out / "0000-cover-letter.patch", out / "0000-cover-letter");
}

}  // namespace

absl::StatusOr<Posting> ReadPosting(const Queue& queue) {
  Posting posting;
  RETURN_IF_ERROR(ReadCoverLetter(queue.patches / "cover-letter", posting));
  ASSIGN_OR_RETURN(const std::vector<Path> files, ReadSeries(queue));
  if (files.empty()) return BadInput("the queue ", queue.name, " has no patch");
  ASSIGN_OR_RETURN(const auto overlay, ReadOverlay(queue));
  std::map<std::string, Path> unnamed = overlay;
  std::string errors;
  for (const Path& file : files) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(file));
    std::vector<std::string> names;
    Posting::Patch patch = {file, WithoutTrailers(text, names)};
    for (const std::string& name : names) {
      if (unnamed.contains(name)) {
        patch.overlay.insert(unnamed.extract(name));
        continue;
      }
      absl::StrAppend(&errors, "\n  ", file.filename().string(), " names ",
                      name,
                      overlay.contains(name) ? ", which is named already"
                                             : ", which the overlay lacks");
    }
    posting.patches.push_back(std::move(patch));
  }
  for (const auto& entry : unnamed)
    absl::StrAppend(&errors, "\n  no patch names ", entry.first);
  if (errors.empty()) return posting;
  return BadInput("each overlay file of the queue ", queue.name,
                  " needs a line \"Overlay: PATH\" in the message of one patch "
                  "in ",
                  queue.patches.string(), ", but", errors);
}

absl::Status CheckMailFolder(const Path& folder) {
  std::error_code ignored;
  if (!Exists(folder) || (std::filesystem::is_directory(folder, ignored) &&
                          std::filesystem::is_empty(folder, ignored)))
    return absl::OkStatus();
  return BadInput(folder.string(), " is in use; name a new or empty folder");
}

absl::Status WritePosting(const Posting& posting, const Path& upstream,
                          const std::string& prefix, const Path& folder) {
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  const Path tree = Resolved(scratch.path()) / "tree";
  const Path out = Resolved(scratch.path()) / "out";
  RETURN_IF_ERROR(CommitFilesToChange(posting, upstream, tree));
  for (const Posting::Patch& patch : posting.patches)
    RETURN_IF_ERROR(CommitWithOverlay(patch, tree));
  RETURN_IF_ERROR(FormatPosting(posting, tree, prefix, out));

  RETURN_IF_ERROR(CheckMailFolder(folder));
  RETURN_IF_ERROR(AsBadInput(MakeDirectories(folder)));
  ASSIGN_OR_RETURN(const std::vector<std::string> names, ListTree(out));
  for (const std::string& name : names)
    RETURN_IF_ERROR(CopyFile(out / name, folder / name));
  return absl::OkStatus();
}

}  // namespace pvslice
