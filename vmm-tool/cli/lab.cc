// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice lab: a command, or a shell, on the emulated host.
#include "lab/lab.h"

#include <unistd.h>

#include <memory>

#include "base/status.h"
#include "base/tree.h"
#include "build/kernel.h"
#include "cli/lab_commands.h"
#include "cli/lab_flags.h"
#include "workloads/workload.h"

namespace pvslice {
namespace {

struct LabFlags {
  LabOptions options;
  std::string flavour;
  std::vector<std::string> shares;
  std::vector<std::string> command;
};

absl::StatusOr<int> Lab(const LabFlags& flags) {
  if (flags.command.empty() && isatty(STDIN_FILENO) == 0) {
    return BadInput(
        "a shell needs a terminal; or name a command: pvslice lab -- CMD");
  }
  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::FromEnvironment(flags.flavour));
  LabOptions options = flags.options;
  if (Resolved(".") != "/") options.shares.push_back(Resolved("."));
  for (const std::string& share : flags.shares)
    options.shares.push_back(Resolved(share));
  RETURN_IF_ERROR(options.Validate());
  // The lab builds nothing, and `pvslice boot` there needs the guest's image.
  // A second kernel would take too long to build on the chance that it is used.
  if (!options.kernel) {
    ASSIGN_OR_RETURN(const Path kernel, BuildKernel(workspace));
    RETURN_IF_ERROR(BuildImageFor(workspace, {}, {}, kernel).status());
  }
  ASSIGN_OR_RETURN(const Path logs, NewLogFolder(workspace));
  options.console_log = logs / "lab.log";
  return RunInLab(workspace, options, flags.command, flags.command.empty());
}

}  // namespace

void AddLab(Command root) {
  auto flags = std::make_shared<LabFlags>();
  Command command = root.LabSubcommand(kLabCommand);
  command.Option("CMD", &flags->command, "After \"--\"; without it, a shell");
  command.Flag("--intel", &flags->options.intel,
               "An Intel host, on Bochs: for correctness, not for figures");
  command.Option("--cpus", &flags->options.cpus,
                 "The host's CPUs (default: 4)");
  command.Option("--memory", &flags->options.memory_mib,
                 "The host's memory in MiB (default: 2048)");
  command.Option("--share", &flags->shares,
                 "A folder that the lab may write to, besides the current one");
  command.Flag("--libvirt", &flags->options.libvirt,
               "Run the patched libvirtd there");
  AddLinuxFlag(command, &flags->flavour);
  AddLabFlags(command, "--", &flags->options);
  command.OnRun([flags] { return Lab(*flags); });
}

}  // namespace pvslice
