// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/debian_kernel.h"

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status.h"
#include "base/tree.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

const char* FolderOf(KernelRole role) {
  return role == KernelRole::kGuest ? "guest-modules" : "host-modules";
}

Words ModulesFor(KernelRole role) {
  if (role == KernelRole::kGuest)
    return {"virtio_pci", "virtio_mmio", "virtio_console", "virtio_net"};
  return {"virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay",
          "tun",        "vhost_net"};
}

// The files that `modules` need, each once, in the order of loading.
absl::StatusOr<std::vector<Path>> FilesOfModules(const Path& root,
                                                 const std::string& release,
                                                 const Words& modules) {
  ASSIGN_OR_RETURN(const std::string index,
                   ReadFile(root / "lib/modules" / release / "modules.dep"));
  Words argv = {"/sbin/modprobe", "--config=/dev/null",
                "--dirname",      root,
                "--set-version",  release,
                "--show-depends", "--all"};
  // Which are built in differs from series to series.
  std::ranges::copy_if(modules, std::back_inserter(argv),
                       [&](const std::string& name) {
                         return absl::StrContains(index, "/" + name + ".ko");
                       });
  ASSIGN_OR_RETURN(const std::string lines, OutputOf({.argv = argv}));
  std::vector<Path> files;
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    // "insmod FILE OPTIONS", unless the module is built in.
    if (!absl::StartsWith(line, "insmod ")) continue;
    const size_t end = line.find(' ', line.rfind(".ko"));
    const Path file =
        std::string(line.substr(0, end).substr(line.find(' ') + 1));
    if (std::ranges::count(files, file) == 0) files.push_back(file);
  }
  return files;
}

// Unpacked now, which is far quicker than on an emulated CPU.
absl::Status CopyModule(const Path& file, const Path& folder,
                        const std::string& prefix) {
  ASSIGN_OR_RETURN(
      const std::string module,
      OutputOf({.argv = {"xz", "--decompress", "--force", "--stdout", file}}));
  const std::string name = file.filename();
  RETURN_IF_ERROR(MakeDirectories(folder));
  return WriteFile(folder / (prefix + name.substr(0, name.find('.')) + ".ko"),
                   module);
}

absl::Status LayOutKernel(const Path& root, const std::string& release,
                          const Path& out) {
  if (!Exists(root / "lib/modules"))
    RETURN_IF_ERROR(Rename(root / "usr/lib", root / "lib"));
  RETURN_IF_ERROR(
      OutputOf({.argv = {"/sbin/depmod", "--basedir", root, release}})
          .status());
  for (const KernelRole role : {KernelRole::kGuest, KernelRole::kLabHost}) {
    ASSIGN_OR_RETURN(const std::vector<Path> files,
                     FilesOfModules(root, release, ModulesFor(role)));
    for (size_t i = 0; i < files.size(); ++i)
      RETURN_IF_ERROR(CopyModule(files[i], out / FolderOf(role),
                                 absl::StrFormat("%02d-", i)));
  }
  ASSIGN_OR_RETURN(const std::vector<Path> kvm,
                   FilesOfModules(root, release, {"kvm-amd", "kvm-intel"}));
  for (const Path& file : kvm) RETURN_IF_ERROR(CopyModule(file, out, ""));
  const Path image = root / "lib/modules" / release / "vmlinuz.unsigned";
  return CopyFile(
      Exists(image) ? image : root / "boot" / ("vmlinuz-" + release),
      out / "bzImage");
}

}  // namespace

absl::StatusOr<KernelPackages> DebianKernelPackages(
    const Workspace& workspace) {
  const std::string& series = workspace.flavour.series;
  const std::string suite = series == "6.1"    ? "bookworm"
                            : series == "6.12" ? "trixie"
                                               : "trixie-backports";
  // From 7.0 on, the image and its modules are two packages. The unsigned image
  // enters and leaves the archive with the modules; the signed one is days
  // late.
  const bool split = !series.starts_with("6.");
  const std::string prefix = split ? "linux-modules-" : "linux-image-";
  ASSIGN_OR_RETURN(const std::string newest,
                   NewestPackage(workspace, suite, prefix + series + ".",
                                 R"([0-9]+(-[0-9]+|\+deb[0-9.+]+)-amd64)"));
  KernelPackages kernel = {newest.substr(prefix.size()), {{newest, suite}}};
  if (split)
    kernel.packages.push_back(
        {"linux-binary-unsigned-" + kernel.release, suite});
  return kernel;
}

absl::StatusOr<Path> UnpackDebianKernel(const Workspace& workspace) {
  ASSIGN_OR_RETURN(const KernelPackages kernel,
                   DebianKernelPackages(workspace));
  Digest inputs;
  inputs.Add(kernel.release);
  for (const KernelRole role : {KernelRole::kGuest, KernelRole::kLabHost})
    inputs.Add(absl::StrJoin(ModulesFor(role), " "));
  const std::string name = "kernel" + workspace.flavour.suffix();
  return workspace.Artifact(name, name, inputs, [&](const Path& out) {
    ASSIGN_OR_RETURN(const TempDir root, TempDir::Create(out));
    for (const DebianPackage& package : kernel.packages)
      RETURN_IF_ERROR(Extract(workspace, package, root.path()));
    return LayOutKernel(root.path(), kernel.release, out);
  });
}

absl::StatusOr<std::map<std::string, Path>> BootModules(const Path& kernel,
                                                        KernelRole role) {
  const Path folder = kernel / FolderOf(role);
  ASSIGN_OR_RETURN(const Words names, ListTree(folder));
  std::map<std::string, Path> files;
  for (const std::string& name : names)
    files["modules/" + name] = folder / name;
  return files;
}

}  // namespace pvslice
