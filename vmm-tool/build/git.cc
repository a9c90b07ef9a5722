// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/git.h"

#include "absl/strings/str_split.h"
#include "base/process.h"
#include "base/status.h"

namespace pvslice {

absl::StatusOr<std::vector<std::string>> Git(
    const Path& tree, std::vector<std::string> arguments) {
  arguments.insert(
      arguments.begin(),
      {"git", "-c", "user.name=pvslice", "-c", "user.email=pvslice@localhost",
       "-c", "gc.auto=0", "-c", "core.quotePath=false", "-C", tree});
  ASSIGN_OR_RETURN(const std::string output,
                   OutputOf({.argv = arguments,
                             .environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"},
                                             {"GIT_CONFIG_NOSYSTEM", "1"}}}));
  return std::vector<std::string>(
      absl::StrSplit(output, '\n', absl::SkipEmpty()));
}

absl::Status CommitUpstream(const Path& tree) {
  RETURN_IF_ERROR(
      Git(tree, {"init", "--quiet", "--initial-branch=pvslice"}).status());
  return CommitAll(tree, "upstream");
}

absl::Status CommitAll(const Path& tree, const std::string& subject) {
  RETURN_IF_ERROR(Git(tree, {"add", "--all", "--force"}).status());
  return Git(tree, {"commit", "--quiet", "--allow-empty", "-m", subject})
      .status();
}

absl::Status CommitPatch(const Path& tree, const Path& patch) {
  return AsBadInput(
      Git(tree, {"am", "--quiet", "-C2", "--keep-non-patch", patch}).status());
}

}  // namespace pvslice
