// SPDX-License-Identifier: GPL-2.0-or-later
#include "lab/lab.h"

#include <cmath>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/environment.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/bochs.h"
#include "build/debian_kernel.h"
#include "build/image.h"
#include "build/kernel.h"
#include "build/libvirt.h"
#include "build/qemu.h"
#include "lab/intel.h"
#include "vm/vm.h"

namespace pvslice {
namespace {

using Words = std::vector<std::string>;

// In real time. The agent speaks every two emulated seconds.
constexpr absl::Duration kPatience = absl::Minutes(5);
constexpr const char* kRoot = "/host";

// The kernel leaves a loadable module's MODULE.NAME=VALUE words to whoever
// loads it. As in modprobe, `-` and `_` are the same in MODULE.
Words InsertModule(const Path& file, const std::string& command_line) {
  const auto canonical = [](absl::string_view name) {
    return absl::StrReplaceAll(name, {{"-", "_"}});
  };
  Words command = {"insmod", "/lower" + file.string()};
  for (const absl::string_view word : absl::StrSplit(
           command_line, absl::ByAnyChar(" \t\n"), absl::SkipEmpty())) {
    const size_t dot = word.find('.');
    if (dot != absl::string_view::npos &&
        canonical(word.substr(0, dot)) == canonical(file.stem().string())) {
      command.emplace_back(word.substr(dot + 1));
    }
  }
  return command;
}

// Lays this machine's files out under kRoot, and loads KVM.
std::vector<Words> SetUpCommands(const LabOptions& options,
                                 const Path& kernel) {
  const std::string root = kRoot;
  const std::string ninep = "trans=virtio,version=9p2000.L,msize=512000";
  std::vector<Words> commands = {
      {"mkdir", "-p", root, "/lower", "/tmp/upper", "/tmp/work"},
      {"mount", "-t", "9p", "-o", ninep + ",ro,cache=loose", "root", "/lower"},
      {"mount", "-t", "overlay", "-o",
       "lowerdir=/lower,upperdir=/tmp/upper,workdir=/tmp/work", "overlay",
       root},
      {"mount", "-t", "cgroup2", "cgroup2", "/sys/fs/cgroup"},
      {"mount", "-t", "debugfs", "debugfs", "/sys/kernel/debug"},
      {"mount", "-t", "tracefs", "tracefs", "/sys/kernel/tracing"},
      {"mount", "-t", "tmpfs", "tmpfs", root + "/run"}};
  for (const char* folder : {"/proc", "/sys", "/dev"}) {
    commands.push_back({"mount", "--rbind", folder, root + folder});
  }
  for (size_t i = 0; i < options.shares.size(); ++i) {
    const std::string target = root + options.shares[i].string();
    commands.push_back({"mkdir", "-p", target});
    commands.push_back({"mount", "-t", "9p", "-o", ninep + ",cache=mmap",
                        absl::StrCat("share", i), target});
  }
  // Only Debian's kvm_amd needs ccp.
  for (const char* module : {"irqbypass.ko", "ccp.ko", "kvm.ko",
                             options.intel ? "kvm-intel.ko" : "kvm-amd.ko"}) {
    if (Exists(kernel / module))
      commands.push_back(InsertModule(kernel / module, options.append));
  }
  return commands;
}

std::vector<LabExport> Exports(const LabOptions& options) {
  std::vector<LabExport> exports = {{"root", "/"}};
  for (size_t i = 0; i < options.shares.size(); ++i)
    exports.push_back({absl::StrCat("share", i), options.shares[i], true});
  return exports;
}

absl::Status ValidateForIntel(const LabOptions& options) {
  const LabOptions usual;
  for (const auto& [flag, given] :
       {std::pair{"--parallel", options.parallel},
        {"--slowdown", options.slowdown != usual.slowdown},
        {"--kernel-pause-only", options.kernel_pause_only},
        {"--speed", options.speed != usual.speed},
        {"--exit-cost", options.exit_cost_ns != usual.exit_cost_ns},
        {"--switch-cost", options.switch_cost_ns != usual.switch_cost_ns},
        {"--quantum", options.quantum != usual.quantum},
        {"--pause-cost", options.pause_cost != usual.pause_cost}}) {
    if (given) {
      return BadInput(flag, " is a setting of QEMU's emulator, but --intel ",
                      "runs on Bochs; leave one of them out");
    }
  }
  if (absl::StrContains(options.append, "kvm_amd.") ||
      absl::StrContains(options.append, "kvm-amd.")) {
    return BadInput("the Intel lab loads kvm_intel, and not kvm_amd");
  }
  if (options.cpus < 1 || options.cpus > kMostIntelCpus) {
    return BadInput("the Intel lab can have 1 to ", kMostIntelCpus,
                    " CPUs, not ", options.cpus);
  }
  if (options.memory_mib > kMostIntelMemoryMib) {
    return BadInput("the Intel lab can have ", kMostIntelMemoryMib,
                    " MiB of memory at most");
  }
  if (options.shares.size() > kMostIntelShares) {
    return BadInput("the Intel lab can share ", kMostIntelShares,
                    " folders at most, the current one among them");
  }
  return absl::OkStatus();
}

std::string Describe(const LabOptions& options) {
  if (options.intel) return "Intel, on Bochs";
  std::string text =
      options.parallel
          ? "parallel"
          : absl::StrCat("lockstep, speed ", options.speed, ", exit ",
                         options.exit_cost_ns, " ns, switch ",
                         options.switch_cost_ns, " ns, quantum ",
                         options.quantum, ", PAUSE ", options.pause_cost);
  if (options.slowdown != 1)
    absl::StrAppend(&text, ", slowdown ", options.slowdown);
  if (options.kernel_pause_only) text += ", no PAUSE exits in user mode";
  return text;
}

}  // namespace

absl::Status LabOptions::Validate() const {
  if (intel) RETURN_IF_ERROR(ValidateForIntel(*this));
  if (cpus < 1 || cpus > 64)
    return BadInput("the lab can have 1 to 64 CPUs, not ", cpus);
  if (memory_mib < 256)
    return BadInput("the lab needs 256 MiB of memory or more");
  if (!(speed >= 0.01 && speed <= 10))
    return BadInput(
        "the lab's speed must be from 0.01 to 10 billion instructions a "
        "second");
  if (std::min(exit_cost_ns, switch_cost_ns) < 0 ||
      std::max(exit_cost_ns, switch_cost_ns) > 1'000'000)
    return BadInput(
        "the cost of an exit or a switch must be from 0 to 1000000 ns");
  if (const LabOptions usual;
      parallel && (speed != usual.speed || exit_cost_ns != usual.exit_cost_ns ||
                   switch_cost_ns != usual.switch_cost_ns))
    return BadInput(
        "only lockstep has a speed and charges for exits and switches; in "
        "parallel mode, use the slowdown");
  if (quantum < 600 || quantum > 60000)
    return BadInput("the quantum must be from 600 to 60000");
  if (pause_cost < 1 || pause_cost > 100)
    return BadInput("the cost of PAUSE must be from 1 to 100");
  if (slowdown < 1 || slowdown > 100)
    return BadInput("the slowdown must be from 1 to 100");
  if (slowdown != 1 && !parallel)
    return BadInput("only the lab's parallel mode can be slowed down");
  for (const Path& share : shares) {
    std::error_code ignored;
    if (!std::filesystem::is_directory(share, ignored)) {
      return BadInput("cannot share ", share.string(), ": it is not a folder");
    }
  }
  return absl::OkStatus();
}

// All CPUs read one TSC, which in lockstep counts nanoseconds; `lpj` spares
// each of them a long loop that finds this out. Bochs gives its frequency in
// CPUID.
std::string LabKernelArguments(const LabOptions& options) {
  const bool lockstep = !options.intel && !options.parallel;
  return absl::StrCat("tsc=reliable no_timer_check ", kNoMitigations,
                      lockstep ? " tsc_early_khz=1000000 lpj=4000000 " : " ",
                      options.append);
}

std::vector<std::string> LabMachine(const LabOptions& options) {
  Words words = {"-machine",
                 "q35,smm=off,sata=off,smbus=off,i8042=off",
                 "-cpu",
                 "EPYC,+svm,+npt,+pause-filter,+pfthreshold,check=off",
                 "-accel",
                 options.parallel ? absl::StrCat("tcg,thread=multi,slowdown=",
                                                 options.slowdown)
                                  : "tcg,thread=single"};
  if (!options.parallel) {
    words.insert(
        words.end(),
        {"-icount", absl::StrCat("shift=0,quantum=", options.quantum,
                                 ",pause=", options.pause_cost,
                                 ",mips=", std::lround(1000 * options.speed),
                                 ",exit-ns=", options.exit_cost_ns,
                                 ",switch-ns=", options.switch_cost_ns)});
  }
  if (options.kernel_pause_only)
    words.insert(words.end(), {"-global", "x86_64-cpu.x-user-pause-exits=off"});
  if (options.smt) words.insert(words.end(), {"-smp", "threads=2"});
  for (const auto& [tag, folder, writable] : Exports(options)) {
    words.insert(
        words.end(),
        {"-fsdev",
         absl::StrCat("local,id=", tag,
                      ",security_model=none,multidevs=remap,path=",
                      QemuEscape(folder), writable ? "" : ",readonly=on"),
         "-device",
         absl::StrCat("virtio-9p-pci,fsdev=", tag, ",mount_tag=", tag)});
  }
  return words;
}

absl::StatusOr<int> RunInLab(const Workspace& workspace,
                             const LabOptions& options,
                             const std::vector<std::string>& argv,
                             bool interactive) {
  RETURN_IF_ERROR(options.Validate());
  ASSIGN_OR_RETURN(const Path kernel,
                   BuildKernel(workspace.With(options.HostFlavour(workspace))));
  VmSpec spec = {.name = "the lab's host",
                 .kernel = kernel / "bzImage",
                 .cpus = options.cpus + (options.smt ? options.cpus % 2 : 0),
                 .memory_mib = options.memory_mib,
                 .append = LabKernelArguments(options),
                 .console_log = options.console_log,
                 .interactive = interactive,
                 .boot_timeout = kPatience};
  // Either host's guests need it.
  ASSIGN_OR_RETURN(spec.qemu, BuildQemu(workspace));
  if (options.intel) {
    ASSIGN_OR_RETURN(const Path bochs, BuildBochs(workspace));
    spec.launcher = IntelLauncher(bochs, Exports(options), options.smt);
  } else {
    spec.emulation = LabMachine(options);
  }
  Recipe drivers;
  ASSIGN_OR_RETURN(drivers.files, BootModules(kernel, KernelRole::kLabHost));
  ASSIGN_OR_RETURN(spec.initrd, BuildImageOf(workspace, "image", drivers));
  std::vector<Words> commands = SetUpCommands(options, kernel);
  // Unlike QEMU's, the serial port of Bochs is as slow as it is set to be.
  if (options.intel && interactive)
    commands.push_back({"stty", "-F", "/dev/ttyS0", "115200"});
  if (options.libvirt) {
    ASSIGN_OR_RETURN(const Path libvirt, BuildLibvirt(workspace));
    const std::string prefix = kLibvirtPrefix;
    commands.push_back(
        {"mkdir", "-p", absl::StrCat(kRoot, kLibvirtState, "/log/libvirt")});
    commands.push_back(
        {"ln", "-s", "/run", absl::StrCat(kRoot, kLibvirtState, "/run")});
    commands.push_back({"ln", "-s", libvirt, kRoot + prefix});
    commands.push_back({"chroot", kRoot, "env",
                        "LD_LIBRARY_PATH=" + prefix + "/lib",
                        prefix + "/sbin/libvirtd", "--daemon"});
  }
  ASSIGN_OR_RETURN(const std::unique_ptr<Vm> vm, Vm::Create(spec));
  RETURN_IF_ERROR(vm->Boot().status());
  for (const Words& command : commands) {
    ASSIGN_OR_RETURN(const int status, vm->Run({.argv = command}, kPatience));
    if (status != 0) {
      return Failed("setting up the lab: `", absl::StrJoin(command, " "),
                    "` failed; see ", options.console_log.string());
    }
  }

  GuestCommand command = {
      .argv = argv.empty() ? Words{"/bin/bash"} : argv,
      .root = kRoot,
      .directory = Resolved("."),
      .environment = {{"PVSLICE_CACHE", workspace.cache},
                      {"PVSLICE_LINUX", workspace.flavour.name()},
                      {kLabAcceleratorVariable, options.accelerator()},
                      {kLabSlowdownVariable, absl::StrCat(options.slowdown)},
                      {kLabMachineVariable, Describe(options)}},
      .on_console = interactive};
  for (const char* name : {"PATH", "HOME", "TERM", "PVSLICE_LINUX_SOURCE",
                           "PVSLICE_QEMU_SOURCE", "PVSLICE_LIBVIRT_SOURCE"}) {
    if (!Variable(name).empty()) command.environment[name] = Variable(name);
  }
  if (options.libvirt) {
    command.environment["PATH"].insert(0,
                                       absl::StrCat(kLibvirtPrefix, "/bin:"));
    command.environment["LD_LIBRARY_PATH"] =
        absl::StrCat(kLibvirtPrefix, "/lib");
  }
  return vm->Run(command, kPatience);
}

}  // namespace pvslice
