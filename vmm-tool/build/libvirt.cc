// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/libvirt.h"

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/source.h"

namespace pvslice {
namespace {

// The lab's host has no users but root, and no security module or namespaces.
constexpr const char* kQemuConf = R"(security_driver = "none"
dynamic_ownership = 0
remember_owner = 0
namespaces = []
stdio_handler = "file"
cgroup_controllers = ["cpu", "cpuset", "cpuacct"]
)";

std::vector<std::string> LibvirtSetup() {
  // Unoptimised, which halves the build. It is idle while guests are measured.
  return {"meson",
          "setup",
          "obj",
          "libvirt",
          "--buildtype=plain",
          "--auto-features=disabled",
          absl::StrCat("--prefix=", kLibvirtPrefix),
          "--libdir=lib",
          absl::StrCat("--localstatedir=", kLibvirtState),
          "-Drunstatedir=/run",
          "-Ddriver_libvirtd=enabled",
          "-Ddriver_remote=enabled",
          "-Ddriver_qemu=enabled",
          "-Djson_c=enabled",
          "-Dlibnl=enabled",
          "-Dtests=enabled",
          "-Dqemu_user=root",
          "-Dqemu_group=root",
          "-Dinit_script=none",
          "-Drpath=enabled"};
}

absl::StatusOr<Digest> LibvirtInputs(const Workspace& workspace) {
  const Upstream upstream = Libvirt(workspace);
  ASSIGN_OR_RETURN(Digest inputs, PatchedDigest(workspace, upstream));
  return inputs.Add(absl::StrJoin(LibvirtSetup(), " ")).Add(kQemuConf);
}

ProcessSpec InLibvirt(const Workspace& workspace, const WorkTree& work,
                      std::vector<std::string> argv) {
  ProcessSpec spec = {.argv = std::move(argv),
                      .directory = work.folder,
                      .environment = {{"CC", "ccache gcc"}}};
  workspace.UseCompilerCache(work.folder, &spec);
  return spec;
}

absl::StatusOr<WorkTree> OpenLibvirt(const Workspace& workspace) {
  const Upstream upstream = Libvirt(workspace);
  ASSIGN_OR_RETURN(WorkTree work, OpenWorkTree(workspace, upstream,
                                               "libvirt-" + upstream.series));
  const std::string wanted = absl::StrJoin(LibvirtSetup(), " ");
  const Path stamp = work.folder / "obj/configured";
  if (ReadFile(stamp).value_or("") != wanted) {
    RETURN_IF_ERROR(RemoveTree(work.folder / "obj"));
    RETURN_IF_ERROR(workspace.Step("configuring libvirt",
                                   InLibvirt(workspace, work, LibvirtSetup())));
    RETURN_IF_ERROR(WriteFile(stamp, wanted));
  }
  return work;
}

// Ninja's default target has some hundred test programs too.
absl::Status CompileLibvirt(const Workspace& workspace, const WorkTree& work,
                            const std::string& title,
                            const std::vector<std::string>& targets) {
  std::vector<std::string> argv = {"ninja", "-C", "obj", JobsFlag()};
  argv.insert(argv.end(), targets.begin(), targets.end());
  return workspace.Step(title, InLibvirt(workspace, work, argv));
}

}  // namespace

absl::StatusOr<Path> BuildLibvirt(const Workspace& workspace) {
  ASSIGN_OR_RETURN(const Digest inputs, LibvirtInputs(workspace));
  return workspace.Artifact("libvirt", "libvirt", inputs, [&](const Path& out) {
    ASSIGN_OR_RETURN(const WorkTree work, OpenLibvirt(workspace));
    // From the object folder to the prefix.
    const std::map<std::string, std::string> files = {
        {"src/libvirtd", "sbin/libvirtd"},
        {"src/libvirt_iohelper", "libexec/libvirt_iohelper"},
        {"tools/virsh", "bin/virsh"},
        {"src/libvirt_driver_qemu.so",
         "lib/libvirt/connection-driver/libvirt_driver_qemu.so"}};
    std::vector<std::string> targets;
    targets.reserve(files.size());
    for (const auto& file : files) targets.push_back(file.first);
    RETURN_IF_ERROR(
        CompileLibvirt(workspace, work, "building libvirt", targets));
    const Path objects = work.folder / "obj";
    for (const auto& [from, to] : files)
      RETURN_IF_ERROR(CopyFile(objects / from, out / to));
    for (const char* library :
         {"libvirt.so.0", "libvirt-qemu.so.0", "libvirt-lxc.so.0"}) {
      RETURN_IF_ERROR(
          CopyFile(objects / "src" / library, out / "lib" / library));
    }
    for (const auto& [from, to] : {std::pair{"src/cpu_map", "cpu_map"},
                                   {"src/conf/schemas", "schemas"}}) {
      ASSIGN_OR_RETURN(const std::vector<std::string> names,
                       ListTree(work.source / from));
      for (const std::string& name : names)
        RETURN_IF_ERROR(CopyFile(work.source / from / name,
                                 out / "share/libvirt" / to / name));
    }
    RETURN_IF_ERROR(MakeDirectories(out / "etc/libvirt"));
    return WriteFile(out / "etc/libvirt/qemu.conf", kQemuConf);
  });
}

absl::StatusOr<Path> TestLibvirt(const Workspace& workspace) {
  ASSIGN_OR_RETURN(const Digest inputs, LibvirtInputs(workspace));
  ASSIGN_OR_RETURN(
      const Path folder,
      workspace.Artifact(
          "libvirt-tests", "libvirt-tests", inputs, [&](const Path& out) {
            ASSIGN_OR_RETURN(const WorkTree work, OpenLibvirt(workspace));
            std::vector<std::string> targets = {"tests/qemuxmlconftest"};
            for (const char* mock : {"qemuxml2argv", "domaincaps", "virrandom",
                                     "qemucpu", "virpci", "virnuma"}) {
              targets.push_back(absl::StrCat("tests/lib", mock, "mock.so"));
            }
            RETURN_IF_ERROR(CompileLibvirt(
                workspace, work, "building libvirt's tests", targets));
            ProcessSpec spec = InLibvirt(
                workspace, work, {work.folder / "obj/tests/qemuxmlconftest"});
            spec.environment.insert({{"LC_ALL", "C"}, {"VIR_TEST_DEBUG", "1"}});
            RETURN_IF_ERROR(workspace.Step("testing libvirt", spec));
            return CopyFile(workspace.cache / "logs/testing-libvirt.log",
                            out / "log");
          }));
  return folder / "log";
}

}  // namespace pvslice
