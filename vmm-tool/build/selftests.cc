// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/selftests.h"

#include "base/status.h"
#include "base/tree.h"
#include "build/kbuild.h"
#include "build/kernel.h"

namespace pvslice {
namespace {

constexpr const char* kKvmSelftests = "tools/testing/selftests/kvm";

absl::Status BuildKvmSelftests(const Workspace& workspace, const WorkTree& work,
                               const Path& out) {
  const Path folder = work.source / kKvmSelftests;
  const Path objects = work.source / "obj/selftests";
  std::vector<Path> programs = {
      objects / "steal_time", objects / "rseq_test",
      objects / "kvm_binary_stats_test",
      objects / (Exists(folder / "x86_64") ? "x86_64" : "x86") / "kvm_pv_test"};
  ASSIGN_OR_RETURN(const std::vector<std::string> ours,
                   ListTree(workspace.data / "host-kvm/files" / kKvmSelftests));
  for (Path file : ours) {
    if (file.extension() == ".c")
      programs.push_back(objects / file.replace_extension());
  }

  RETURN_IF_ERROR(MakeDirectories(objects));
  ProcessSpec spec = {.argv = {"make", JobsFlag(), "CC=ccache gcc",
                               "OUTPUT=" + objects.string(),
                               "KHDR_INCLUDES=-isystem " +
                                   (work.source / "obj/usr/include").string()},
                      .directory = folder};
  spec.argv.insert(spec.argv.end(), programs.begin(), programs.end());
  workspace.UseCompilerCache(work.source, &spec);
  RETURN_IF_ERROR(workspace.Step("building the selftests", spec));
  for (const Path& program : programs)
    RETURN_IF_ERROR(CopyFile(program, out / program.filename()));
  return absl::OkStatus();
}

// These also run on kernels without the optional patches, so the tree need not
// have them.
absl::Status BuildSchedulerSelftests(const Path& optional, const WorkTree& work,
                                     const Path& out) {
  ASSIGN_OR_RETURN(const std::vector<std::string> files, ListTree(optional));
  for (const Path file : files) {
    RETURN_IF_ERROR(
        OutputOf({.argv = {"gcc", "-O2", "-Wall", "-Werror", "-pthread",
                           "-iquote", work.source / file.parent_path(),
                           optional / file, "-o", out / file.stem()}})
            .status());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Path> BuildSelftests(const Workspace& workspace) {
  const Workspace ours = workspace.With(Flavour::Kind::kOurs);
  const Path optional = ours.data / "host-kvm/optional-files";
  ASSIGN_OR_RETURN(Digest inputs, KernelDigest(ours));
  RETURN_IF_ERROR(inputs.AddTree(optional));
  const std::string name = "selftests" + ours.flavour.suffix();
  return ours.Artifact(name, name, inputs, [&](const Path& out) {
    ASSIGN_OR_RETURN(const WorkTree work, OpenConfigured(ours));
    RETURN_IF_ERROR(
        ours.Step("exporting kernel headers", Kbuild(ours, work, {"headers"})));
    RETURN_IF_ERROR(BuildKvmSelftests(ours, work, out));
    return BuildSchedulerSelftests(optional, work, out);
  });
}

}  // namespace pvslice
