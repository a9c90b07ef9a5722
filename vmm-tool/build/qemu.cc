// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/qemu.h"

#include <cstdlib>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/debian.h"
#include "build/source.h"

namespace pvslice {
namespace {

constexpr const char* kProgram = "qemu-system-x86_64";

absl::StatusOr<WorkTree> OpenQemu(const Workspace& workspace,
                                  const Upstream& upstream,
                                  const std::string& purpose = "") {
  return OpenWorkTree(workspace, upstream, "qemu-" + upstream.series + purpose);
}

}  // namespace

absl::StatusOr<Path> CompileQemu(
    const Workspace& workspace, const Upstream& upstream,
    const std::string& purpose, const std::vector<std::string>& options,
    const std::string& libraries,
    const std::function<absl::Status(const WorkTree&, const Path& program,
                                     const Path& out)>& finish) {
  std::vector<std::string> configure = {"../qemu/configure",
                                        "--python=/usr/bin/python3",
                                        "--cc=ccache gcc",
                                        "--target-list=x86_64-softmmu",
                                        "--enable-kvm",
                                        "--enable-fdt=system",
                                        "--disable-download",
                                        "--disable-debug-info",
                                        "--disable-install-blobs",
                                        "--disable-werror",
                                        "--disable-qom-cast-debug"};
  configure.insert(configure.end(), options.begin(), options.end());
  const std::string wanted = absl::StrJoin(configure, " ") + libraries;
  ASSIGN_OR_RETURN(Digest inputs, PatchedDigest(workspace, upstream));
  inputs.Add(wanted);
  const std::string name = upstream.queues.front().name + purpose;
  const std::string target =
      purpose.empty() ? name : "qemu-" + upstream.series + purpose;
  return workspace.Artifact(name, target, inputs, [&](const Path& out) {
    ASSIGN_OR_RETURN(const WorkTree work,
                     OpenQemu(workspace, upstream, purpose));
    const Path meson = work.folder / "meson";
    const Path objects = work.folder / "obj";
    const char* path = getenv("PATH");
    ProcessSpec spec = {
        .directory = objects,
        .environment = {
            {"PYTHONPATH", meson / "usr/lib/python3/dist-packages"},
            {"PATH", absl::StrCat((meson / "usr/bin").string(), ":",
                                  path != nullptr ? path : "/usr/bin")}}};
    workspace.UseCompilerCache(work.folder, &spec);
    if (ReadFile(objects / "configured").value_or("") != wanted) {
      // Debian 12's own meson is too old.
      RETURN_IF_ERROR(
          Extract(workspace, {"meson", "bookworm-backports"}, meson));
      RETURN_IF_ERROR(RemoveTree(objects));
      RETURN_IF_ERROR(MakeDirectories(objects));
      spec.argv = configure;
      RETURN_IF_ERROR(workspace.Step("configuring " + name, spec));
      RETURN_IF_ERROR(WriteFile(objects / "configured", wanted));
    }
    spec.argv = {"ninja", JobsFlag(), kProgram};
    RETURN_IF_ERROR(workspace.Step("building " + name, spec));
    return finish(work, objects / kProgram, out);
  });
}

absl::StatusOr<Path> BuildQemu(const Workspace& workspace) {
  ASSIGN_OR_RETURN(
      const Path folder,
      CompileQemu(
          workspace, Qemu(workspace), "",
          {"--without-default-features", "--without-default-devices",
           "--with-devices-x86_64=pvslice", "--enable-tcg", "--enable-virtfs",
           "--enable-attr", "--enable-vhost-kernel", "--enable-vhost-net",
           "--firmwarepath=/usr/share/qemu:/usr/share/seabios"},
          /*libraries=*/"",
          [](const WorkTree&, const Path& program, const Path& out) {
            return CopyFile(program, out / kProgram);
          }));
  return folder / kProgram;
}

absl::Status LintQemu(const Workspace& workspace) {
  const Upstream upstream = Qemu(workspace);
  const Queue& queue = upstream.queues.front();
  ASSIGN_OR_RETURN(const WorkTree work, OpenQemu(workspace, upstream));
  ProcessSpec spec = {
      .argv = {"scripts/checkpatch.pl", "--quiet", "--no-signoff"},
      .directory = work.source};
  for (const char* series : kQemuSeries) {
    ASSIGN_OR_RETURN(const std::vector<Path> patches,
                     ReadSeries(Qemu(workspace, series).queues.front()));
    spec.argv.insert(spec.argv.end(), patches.begin(), patches.end());
  }
  RETURN_IF_ERROR(
      workspace.Step("running checkpatch on the qemu patches", spec));

  spec.argv = {"scripts/checkpatch.pl", "--quiet", "--file"};
  ASSIGN_OR_RETURN(const std::vector<std::string> files, ListTree(queue.files));
  for (const std::string& file : files) {
    // The ABI header is in the kernel's style.
    if (!file.starts_with("linux-headers/")) spec.argv.push_back(file);
  }
  return workspace.Step("running checkpatch on our qemu files", spec);
}

}  // namespace pvslice
