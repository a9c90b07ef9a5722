// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice build: fetches, patches and builds, and prints where the results are.
#include <cstdlib>
#include <functional>
#include <iostream>
#include <memory>

#include "base/parse.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/bochs.h"
#include "build/image.h"
#include "build/kernel.h"
#include "build/kernel_deb.h"
#include "build/libvirt.h"
#include "build/qemu.h"
#include "build/qemu_deb.h"
#include "build/selftests.h"
#include "build/source.h"
#include "cli/lab_commands.h"
#include "cli/lab_flags.h"
#include "experiment/experiment.h"

namespace pvslice {
namespace {

struct BuildFlags {
  std::vector<std::string> targets;
  std::string linux_source;
  std::string qemu_source;
  std::string libvirt_source;
  std::string config;
  std::string flavour;
};

using Target = std::function<absl::StatusOr<Path>(const Workspace&)>;

std::map<std::string, Target> Targets(const Path& config) {
  using In = const Workspace&;
  std::map<std::string, Target> targets = {
      {"kernel", BuildKernel},
      {"unpatched-kernel",
       [](In workspace) {
         return BuildKernel(workspace.With(Flavour::Kind::kDebian));
       }},
      {"kernel-deb",
       [=](In workspace) { return BuildKernelDebs(workspace, config); }},
      {"selftests", BuildSelftests},
      {"qemu", BuildQemu},
      {"bochs", BuildBochs},
      {"libvirt", BuildLibvirt},
      {"libvirt-tests", TestLibvirt},
      {"image", [](In workspace) { return BuildImage(workspace); }}};
  for (const Flavour& flavour : AllFlavours()) {
    targets["kernel-" + flavour.name()] = [=](In workspace) {
      return BuildKernel(workspace.With(flavour));
    };
  }
  for (const char* series : kLinuxSeries) {
    targets[absl::StrCat("selftests-", series)] = [=](In workspace) {
      return BuildSelftests(workspace.With({series}));
    };
  }
  for (const char* series : kQemuSeries) {
    targets[absl::StrCat("qemu-", series, "-deb")] = [=](In workspace) {
      return BuildQemuDeb(workspace, series);
    };
  }
  for (const std::string& name : WorkloadNames()) {
    targets["image-" + name] = [=](In workspace) {
      return BuildImageFor(workspace, WorkloadNamed(name));
    };
  }
  return targets;
}

std::vector<std::string> TargetNames() {
  std::vector<std::string> names;
  for (const auto& target : Targets({})) names.push_back(target.first);
  return names;
}

absl::StatusOr<int> Build(const BuildFlags& flags) {
  ASSIGN_OR_RETURN(Workspace workspace,
                   Workspace::FromEnvironment(flags.flavour));
  if (!flags.linux_source.empty())
    workspace.linux_source = Resolved(flags.linux_source);
  const char* inherited = getenv("PVSLICE_LINUX");
  if (!workspace.linux_source.empty() && flags.flavour.empty() &&
      (inherited == nullptr || *inherited == '\0'))
    workspace.flavour.series = LinuxSeriesFor(workspace.linux_source);
  if (!flags.qemu_source.empty())
    workspace.qemu_source = Resolved(flags.qemu_source);
  if (!flags.libvirt_source.empty())
    workspace.libvirt_source = Resolved(flags.libvirt_source);

  std::vector<std::string> chosen = flags.targets;
  if (chosen.empty()) chosen = {"kernel", "qemu", "image"};
  for (std::string& name : chosen) {
    ASSIGN_OR_RETURN(name, Choose("target", name, TargetNames()));
  }
  if (!flags.config.empty() &&
      std::count(chosen.begin(), chosen.end(), "kernel-deb") == 0)
    return BadInput("--config is for the target kernel-deb");
  for (const std::string& name : chosen) {
    ASSIGN_OR_RETURN(const Path result,
                     Targets(flags.config).at(name)(workspace));
    std::cout << result.string() << "\n" << std::flush;
  }
  return 0;
}

}  // namespace

void AddBuild(Command root) {
  auto flags = std::make_shared<BuildFlags>();
  Command command = root.LabSubcommand(kBuildCommand);
  command.Option("TARGET", &flags->targets,
                 "kernel, qemu, image (the default three), image-WORKLOAD, "
                 "kernel-LINUX, selftests, selftests-SERIES, unpatched-kernel, "
                 "bochs, libvirt, libvirt-tests, "
                 "kernel-deb, qemu-10.0-deb or qemu-11.1-deb");
  command.Suggest("TARGET", TargetNames());
  AddLinuxFlag(command, &flags->flavour);
  command.Option("--linux-source", &flags->linux_source,
                 "A tarball or tree of Linux, in place of Debian's; it gets "
                 "the queues of the nearest series");
  command.Option("--qemu-source", &flags->qemu_source,
                 "A tarball or tree of QEMU, in place of Debian's");
  command.Option("--libvirt-source", &flags->libvirt_source,
                 "A tarball or tree of libvirt, in place of Debian's");
  command.Option("--config", &flags->config,
                 "The .config for kernel-deb, in place of Debian's");
  command.OnRun([flags] { return Build(*flags); });
}

}  // namespace pvslice
