// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice boot: a command, or a shell, in one guest.
#include <unistd.h>

#include <memory>

#include "base/parse.h"
#include "base/printable.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/guest_flags.h"
#include "cli/lab_commands.h"
#include "cli/lab_flags.h"
#include "control/back_end.h"
#include "lab/enter.h"
#include "vm/vm.h"

namespace pvslice {
namespace {

struct BootFlags {
  std::vector<std::string> command;
  bool lab = false;
  LabOptions lab_options;
  GuestFlags guest;
  std::optional<std::string> name;
  bool stock = false;
  std::string cpus = "4";
  std::string memory = "256";
  std::string append;
  std::string cpu_flags;
  std::string timeout = "30s";
  std::string logs;
};

// No two running boots have the same process ID.
absl::StatusOr<std::string> BootName(const std::optional<std::string>& given) {
  if (!given) return absl::StrCat("guest-", getpid());
  if (given->empty() || given->size() > 64 || Printable(*given) != *given)
    return BadInput("--name takes 1 to 64 bytes of printable text");
  return *given;
}

absl::StatusOr<int> Boot(const BootFlags& flags) {
  const bool shell = flags.command.empty();
  if (shell && isatty(STDIN_FILENO) == 0) {
    return BadInput(
        "a shell needs a terminal; or name a command: pvslice boot -- CMD");
  }
  ASSIGN_OR_RETURN(const std::string name, BootName(flags.name));
  const CaseSettings settings({{"cpus", flags.cpus}, {"memory", flags.memory}});
  RETURN_IF_ERROR(settings.status());
  ASSIGN_OR_RETURN(const absl::Duration timeout,
                   ParseTime(flags.timeout, absl::Seconds(3)));
  ASSIGN_OR_RETURN(const OwnGuest own, flags.guest.Apply({}));
  const bool enter_lab = MustEnterLab(flags.lab);
  RETURN_IF_ERROR(enter_lab ? flags.lab_options.Validate() : CheckKvm());

  ASSIGN_OR_RETURN(const Workspace workspace,
                   Workspace::FromEnvironment(flags.guest.flavour));
  ASSIGN_OR_RETURN(const Path logs, flags.logs.empty() ? NewLogFolder(workspace)
                                                       : Resolved(flags.logs));
  RETURN_IF_ERROR(MakeDirectories(logs));
  ASSIGN_OR_RETURN(
      const GuestFiles files,
      flags.guest.Build(workspace, own, nullptr, workspace.flavour));
  if (enter_lab) {
    LabOptions options = flags.lab_options;
    options.memory_mib = settings.memory + 1024;
    options.libvirt = flags.guest.libvirt;
    return EnterLab(workspace, options,
                    {.folder = logs,
                     .folder_flag = flags.logs.empty() ? "--logs" : "",
                     .logs = logs,
                     .interactive = shell});
  }

  const VmSpec spec = {
      .name = name,
      .qemu = files.qemu,
      .kernel = files.kernel,
      .initrd = files.initrd,
      .own = own,
      .cpus = settings.cpus,
      .memory_mib = settings.memory,
      .append = flags.append,
      .features = {.pv_slice = !flags.stock &&
                               (host::MechanismsOfHost() & host::kSlice) != 0,
                   .cpu_flags = flags.cpu_flags},
      .launcher = files.launcher,
      .console_log = logs / "guest.log",
      .interactive = shell,
      .boot_timeout = timeout};
  ASSIGN_OR_RETURN(const std::unique_ptr<Vm> vm, Vm::Create(spec));
  RETURN_IF_ERROR(vm->Boot().status());
  return vm->Run(
      {.argv = shell ? std::vector<std::string>{"sh"} : flags.command,
       .on_console = shell},
      timeout);
}

}  // namespace

void AddBoot(Command root) {
  auto flags = std::make_shared<BootFlags>();
  Command command = root.LabSubcommand(kBootCommand);
  command.Option("CMD", &flags->command, "After \"--\"; without it, a shell");
  command.Flag("--lab", &flags->lab, "Boot it on the emulated host");
  command.Option("--name", &flags->name,
                 "What top, check and errors call it (default: guest-PID)");
  command.Flag("--stock", &flags->stock,
               "Do not offer the guest slice extension");
  command.Option("--cpus", &flags->cpus, "vCPUs (default: 4)");
  command.Option("--memory", &flags->memory,
                 "In MiB, or with M or G (default: 256)");
  command.Option("--append", &flags->append,
                 "Add to the guest's kernel command line");
  command.Option("--cpu-flags", &flags->cpu_flags, "Add to QEMU's -cpu");
  command.Option("--timeout", &flags->timeout,
                 "How long a silent guest is given (default: 30s)");
  command.Option("--logs", &flags->logs,
                 "The folder for console logs (default: in the cache)");
  flags->guest.Declare(command);
  AddLabFlags(command, "--lab-", &flags->lab_options);
  command.OnRun([flags] { return Boot(*flags); });
}

}  // namespace pvslice
