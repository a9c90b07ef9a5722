// SPDX-License-Identifier: GPL-2.0-or-later
#include "build/bochs.h"

#include <array>

#include "absl/strings/str_join.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/debian.h"
#include "build/source.h"

namespace pvslice {
namespace {

struct Firmware {
  const char* package;
  const char* file;
};

// From the same suite as the source, which has had its own removed.
constexpr std::array<Firmware, 4> kBochsFirmware = {
    {{"bochsbios", "usr/share/bochs/BIOS-bochs-latest"},
     {"vgabios", "usr/share/vgabios/vgabios.bin"},
     {"isolinux", "usr/lib/ISOLINUX/isolinux.bin"},
     {"syslinux-common", "usr/lib/syslinux/modules/bios/ldlinux.c32"}}};

absl::Status CompileBochs(const Workspace& workspace, const Upstream& upstream,
                          const std::vector<std::string>& configure,
                          const std::string& digest, const Path& out) {
  if (!OutputOf({.argv = {"g++", "--version"}}).ok())
    return CannotRunHere("building Bochs needs Debian's package g++");
  ASSIGN_OR_RETURN(const WorkTree work,
                   OpenWorkTree(workspace, upstream, "bochs-3.0"));
  const Path objects = work.folder / "obj";
  ProcessSpec spec = {.argv = configure, .directory = objects};
  workspace.UseCompilerCache(work.folder, &spec);
  // Its makefiles list dependencies by hand, and miss some. The compiler's
  // cache makes a fresh start cheap.
  if (ReadFile(objects / "configured").value_or("") != digest) {
    RETURN_IF_ERROR(RemoveTree(objects));
    RETURN_IF_ERROR(MakeDirectories(objects));
    RETURN_IF_ERROR(workspace.Step("configuring bochs", spec));
    RETURN_IF_ERROR(WriteFile(objects / "configured", digest));
  }
  spec.argv = {"make", JobsFlag(), "bochs"};
  RETURN_IF_ERROR(workspace.Step("building bochs", spec));
  return CopyFile(objects / "bochs", out / "bochs");
}

}  // namespace

absl::StatusOr<Path> BuildBochs(const Workspace& workspace) {
  // The oldest model with posted interrupts needs AVX.
  const std::vector<std::string> configure = {"../bochs/configure",
                                              "CC=ccache gcc",
                                              "CXX=ccache g++",
                                              "CFLAGS=-O2",
                                              "CXXFLAGS=-O2",
                                              "--with-nogui",
                                              "--enable-x86-64",
                                              "--enable-smp",
                                              "--enable-vmx=2",
                                              "--enable-avx",
                                              "--enable-pci",
                                              "--enable-repeat-speedups",
                                              "--enable-handlers-chaining",
                                              "--disable-show-ips",
                                              "--disable-stats",
                                              "--disable-large-ramfile",
                                              "--disable-readline",
                                              "--disable-docbook"};
  const Upstream upstream = Bochs(workspace);
  const std::string& suite = upstream.package.suite;
  ASSIGN_OR_RETURN(Digest inputs, PatchedDigest(workspace, upstream));
  inputs.Add(absl::StrJoin(configure, " "));
  const std::string compiled = inputs.hex();
  for (const auto& [package, file] : kBochsFirmware) {
    ASSIGN_OR_RETURN(const Path deb, Download(workspace, {package, suite}));
    inputs.Add(deb.filename().string());
  }
  return workspace.Artifact("bochs", "bochs", inputs, [&](const Path& out) {
    ASSIGN_OR_RETURN(const TempDir root, TempDir::Create(out));
    for (const auto& [package, file] : kBochsFirmware) {
      RETURN_IF_ERROR(Extract(workspace, {package, suite}, root.path()));
      RETURN_IF_ERROR(
          CopyFile(root.path() / file, out / Path(file).filename()));
    }
    return CompileBochs(workspace, upstream, configure, compiled, out);
  });
}

}  // namespace pvslice
