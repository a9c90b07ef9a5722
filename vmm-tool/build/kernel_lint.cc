// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/kernel_lint.h"

#include <set>

#include "absl/strings/match.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/kbuild.h"
#include "build/kernel.h"

namespace pvslice {
namespace {

absl::Status CheckObjects(const Workspace& workspace, const WorkTree& work,
                          const std::set<std::string>& files) {
  // Two things that the kernel's headers use and Debian 12's sparse lacks.
  const Path shim = work.source / "obj/sparse.h";
  RETURN_IF_ERROR(WriteFile(shim,
                            "#define __typeof_unqual__ __typeof__\n"
                            "#define __builtin_strlen(s) (sizeof(s) - 1)\n"));
  // One file is built only into the debug kernel.
  std::vector<std::string> arguments = {
      "C=2", "CHECK=sparse -include " + shim.string(),
      "CONFIG_PARAVIRT_SLICE_DEBUG=y",
      "CFLAGS_pv_slice_debug.o=-DCONFIG_PARAVIRT_SLICE_DEBUG"};
  ASSIGN_OR_RETURN(const std::string config,
                   ReadFile(work.source / "obj/.config"));
  for (Path file : files) {
    if (file.extension() != ".c" || *file.begin() == "tools" ||
        (file.stem() == "pv_slice_user" &&
         !absl::StrContains(config, "_SLICE_USER=y"))) {
      continue;
    }
    if (file.parent_path() == "kernel/sched")
      file = "kernel/sched/fair.c";  // Includes them.
    arguments.push_back(file.replace_extension(".o"));
    arguments.push_back(
        absl::StrCat("CFLAGS_", file.filename().string(), "+=-Werror"));
  }
  ASSIGN_OR_RETURN(const ProcessResult checked,
                   Capture(Kbuild(workspace, work, arguments)));
  if (checked.exit_status != 0 || !absl::StrContains(checked.output, "CHECK")) {
    return Failed("-Werror or sparse failed:\n", checked.error);
  }
  // Upstream's headers have findings of their own.
  std::vector<std::string> findings;
  for (absl::string_view line : absl::StrSplit(checked.error, '\n')) {
    for (const std::string& file : files) {
      if (absl::StrContains(line, file + ":") &&
          !absl::StrContains(line, "note: in included")) {
        findings.emplace_back(line);
      }
    }
  }
  if (findings.empty()) return absl::OkStatus();
  return Failed("sparse found:\n", absl::StrJoin(findings, "\n"));
}

}  // namespace

absl::Status Checkpatch(const Workspace& workspace, const WorkTree& work,
                        const std::string& what,
                        const std::vector<std::string>& arguments) {
  // Whoever posts the series signs it off and adds the MAINTAINERS entry.
  ProcessSpec spec = {.argv = {"scripts/checkpatch.pl", "--quiet",
                               "--no-signoff", "--ignore", "FILE_PATH_CHANGES"},
                      .directory = work.source};
  spec.argv.insert(spec.argv.end(), arguments.begin(), arguments.end());
  return workspace.Step("running checkpatch on " + what, spec);
}

absl::Status LintKernel(const Workspace& workspace) {
  const Upstream all = Linux(workspace.With(Flavour::Kind::kOptional));
  ASSIGN_OR_RETURN(const WorkTree work, OpenConfigured(workspace));
  std::set<std::string> names;
  std::vector<std::string> files = {"--file"};
  for (const Queue& queue : all.queues) {
    ASSIGN_OR_RETURN(const std::vector<Path> patches, ReadSeries(queue));
    RETURN_IF_ERROR(Checkpatch(workspace, work,
                               "the " + queue.name + " patches",
                               {patches.begin(), patches.end()}));
    ASSIGN_OR_RETURN(const auto overlay, ReadOverlay(queue));
    for (const auto& [name, file] : overlay) {
      // Some checks go by the path in the tree, which has no optional files.
      if (names.insert(name).second)
        files.push_back(Exists(work.source / name) ? name : file.string());
    }
  }
  RETURN_IF_ERROR(Checkpatch(workspace, work, "our kernel files", files));
  // BPF mirrors the kernel's types, lacks its macros, and has a few of its own.
  std::vector<std::string> scheduler = {
      "--ignore",
      "FLEXIBLE_ARRAY,VOLATILE,PREFER_DEFINED_ATTRIBUTE_MACRO,STATIC_CONST_"
      "CHAR_ARRAY,"
      "COMPLEX_MACRO,MULTISTATEMENT_MACRO_USE_DO_WHILE,FUNCTION_ARGUMENTS",
      "--file"};
  const Path folder = workspace.data / "host-kvm/scx";
  ASSIGN_OR_RETURN(const std::vector<std::string> sources, ListTree(folder));
  for (const std::string& source : sources) {
    scheduler.push_back(folder / source);
    files.push_back(folder / source);
  }
  RETURN_IF_ERROR(
      Checkpatch(workspace, work, "our sched_ext scheduler", scheduler));
  // In a file a long line is only a remark, but in a mailed patch a warning.
  files.insert(files.begin(),
               {"--strict", "--types", "LONG_LINE,LONG_LINE_COMMENT"});
  RETURN_IF_ERROR(Checkpatch(workspace, work, "the lengths of lines", files));
  return CheckObjects(workspace, work, names);
}

}  // namespace pvslice
