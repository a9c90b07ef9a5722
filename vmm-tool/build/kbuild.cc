// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/kbuild.h"

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/status.h"

namespace pvslice {

ProcessSpec Kbuild(const Workspace& workspace, const WorkTree& work,
                   const std::vector<std::string>& arguments) {
  // Objects go right below the source, which keeps paths relative for ccache.
  ProcessSpec spec = {.argv = {"make", "O=obj", "CC=ccache gcc", JobsFlag()},
                      .directory = work.source,
                      .environment = {{"KBUILD_BUILD_TIMESTAMP",
                                       "Thu Jan  1 00:00:00 UTC 1970"},
                                      {"KBUILD_BUILD_USER", "pvslice"},
                                      {"KBUILD_BUILD_HOST", "pvslice"},
                                      {"KBUILD_BUILD_VERSION", "1"},
                                      {"LOCALVERSION", ""}}};
  // GCC then seldom collects garbage, which saves a seventh of its time and
  // changes none of its output.
  spec.environment["KCFLAGS"] = "--param=ggc-min-heapsize=524288";
  spec.environment["CCACHE_IGNOREOPTIONS"] = "--param=ggc-*";
  spec.argv.insert(spec.argv.end(), arguments.begin(), arguments.end());
  workspace.UseCompilerCache(work.source, &spec);
  return spec;
}

absl::Status MergeConfig(const Workspace& workspace, const WorkTree& work,
                         const std::string& fragment) {
  const Path config = work.source / "obj/.config";
  ASSIGN_OR_RETURN(const TempDir scratch, TempDir::Create());
  RETURN_IF_ERROR(WriteFile(scratch.path() / "config", fragment));
  RETURN_IF_ERROR(
      OutputOf({.argv = {"scripts/kconfig/merge_config.sh", "-m", "-O", "obj",
                         config, scratch.path() / "config"},
                .directory = work.source})
          .status());
  RETURN_IF_ERROR(OutputOf(Kbuild(workspace, work, {"olddefconfig"})).status());

  // Kconfig drops an option with unmet dependencies without a word.
  ASSIGN_OR_RETURN(const std::string result, ReadFile(config));
  for (absl::string_view line : absl::StrSplit(fragment, '\n')) {
    if (absl::StartsWith(line, "CONFIG_") &&
        !absl::StrContains(result, absl::StrCat("\n", line, "\n"))) {
      return BadInput("this kernel source and configuration do not accept ",
                      line);
    }
  }
  return absl::OkStatus();
}

}  // namespace pvslice
