// SPDX-License-Identifier: GPL-2.0-or-later
#include "lab/intel.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <termios.h>
#include <unistd.h>

#include <optional>
#include <thread>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/process.h"
#include "base/status.h"
#include "lab/boot_cd.h"
#include "lab/file_server.h"
#include "vm/machine.h"

namespace pvslice {
namespace {

// Bochs puts our terminal into raw mode, and leaves it there.
class SavedTerminal {
 public:
  SavedTerminal() { tcgetattr(STDIN_FILENO, &mode_); }
  SavedTerminal(const SavedTerminal&) = delete;
  ~SavedTerminal() { tcsetattr(STDIN_FILENO, TCSANOW, &mode_); }

 private:
  termios mode_ = {};
};

// MPERF, APERF and DEBUGCTL, which Bochs lacks. Linux reads them at every tick
// or entry to a guest, and each read would be a line of the log.
constexpr const char* kFurtherMsrs =
    "0x0e7 0 0 0 0 0 0 0\n"
    "0x0e8 0 0 0 0 0 0 0\n"
    "0x1d9 0 0 0 0 0 0 0\n";

// Each CPU runs 250 million instructions a second, as in the AMD lab of four.
// The speaker and the parallel port are left out.
std::string BochsSettings(const VmSpec& spec, bool smt) {
  const int threads = smt ? 2 : 1;
  return absl::StrFormat(
      R"(display_library: nogui
plugin_ctrl: speaker=0, parallel=0, virtio=1
cpu: model=corei7_skylake_x, count=1:%d:%d, ips=250000000, quantum=32
cpu: reset_on_triple_fault=0, msrs=msrs
memory: guest=%d, host=%d
clock: sync=%s, time0=utc
romimage: file=bochs/BIOS-bochs-latest, options=fastboot
vgaromimage: file=bochs/vgabios.bin
vga: update_freq=1, realtime=0
pci: enabled=1, chipset=i440fx
ata0-master: type=cdrom, path=boot.iso, status=inserted
boot: cdrom
%s
info: action=ignore
panic: action=fatal
)",
      spec.cpus / threads, threads, spec.memory_mib, spec.memory_mib,
      // An idle clock would otherwise race ahead of whoever is typing.
      spec.interactive ? "slowdown" : "none",
      // The agent gives a shell the first port.
      spec.interactive ? "com1: enabled=1, mode=term, dev=/dev/tty\n"
                         "com2: enabled=1, mode=file, dev=console"
                       : "com1: enabled=1, mode=file, dev=console");
}

class ChildBochs : public Machine {
 public:
  explicit ChildBochs(TempDir folder) : folder_(std::move(folder)) {}

  // Names in Bochs's settings cannot be quoted in general, so it runs in a
  // folder of our own, with links to the rest.
  absl::Status Prepare(const Path& bochs, const VmSpec& spec) {
    RETURN_IF_ERROR(WriteFile(folder_.path() / "msrs", kFurtherMsrs));
    RETURN_IF_ERROR(WriteFile(spec.console_log, ""));
    for (const auto& [name, target] :
         {std::pair{"bochs", bochs}, {"console", spec.console_log}}) {
      if (symlink(std::filesystem::absolute(target).c_str(),
                  (folder_.path() / name).c_str()) != 0) {
        return ErrnoFailed("cannot make a link in " + folder_.path().string());
      }
    }
    // Only a triple fault ends Bochs; any other reset would boot it again.
    const std::string command_line = absl::StrCat(
        "reboot=triple idle=halt ",
        absl::StrReplaceAll(
            KernelCommandLine(spec),
            {{"console=ttyS0", spec.interactive ? "console=ttyS1,115200"
                                                : "console=ttyS0,115200"}}));
    return WriteBootCd({bochs, spec.kernel, spec.initrd, command_line},
                       folder_.path() / "boot.iso");
  }

  // Gives our end of the agent's port.
  absl::StatusOr<Fd> Start(const VmSpec& spec, std::string settings,
                           const std::vector<LabExport>& exports) {
    log_ = Path(spec.console_log).replace_extension("bochs.log");
    ASSIGN_OR_RETURN(const Fd log, Open(log_, O_WRONLY | O_CREAT | O_TRUNC));
    // Its banner, which would come out last and hide why it has ended.
    ASSIGN_OR_RETURN(const Fd nowhere, Open("/dev/null", O_WRONLY));
    ProcessSpec process = {
        .argv = {folder_.path() / "bochs/bochs", "-q", "-f", "bochsrc"},
        .directory = folder_.path(),
        .output = nowhere.get(),
        .error = log.get(),
        .foreground = spec.interactive};
    // Only Bochs keeps the second ends, so its death closes them.
    std::vector<std::pair<Fd, Fd>> sockets;
    const auto plug = [&](const char* type, const std::string& name) {
      ASSIGN_OR_RETURN(sockets.emplace_back(), SocketPair());
      process.keep_fds.push_back(sockets.back().second.get());
      absl::StrAppend(&settings, "virtio: type=", type, ", name=", name,
                      ", fd=", process.keep_fds.back(), "\n");
      return absl::OkStatus();
    };
    for (const LabExport& each : exports) RETURN_IF_ERROR(plug("9p", each.tag));
    RETURN_IF_ERROR(plug("port", "pvslice.agent"));
    RETURN_IF_ERROR(WriteFile(folder_.path() / "bochsrc", settings));
    if (spec.interactive) terminal_.emplace();
    ASSIGN_OR_RETURN(Process bochs, Process::Start(process));
    bochs_.emplace(std::move(bochs));

    // A server holds a descriptor for each file in its client's cache.
    if (rlimit files = {}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
      files.rlim_cur = files.rlim_max;
      setrlimit(RLIMIT_NOFILE, &files);
    }
    for (size_t i = 0; i < exports.size(); ++i) {
      servers_.emplace_back(
          [each = exports[i], socket = std::move(sockets[i].first)] {
            FileServer(each.folder, each.writable).Serve(socket);
          });
    }
    return std::move(sockets.back().first);
  }

  pid_t pid() const override { return bochs_ ? bochs_->pid() : -1; }

  // One thread plays them all.
  absl::StatusOr<std::vector<pid_t>> VcpuThreads() override {
    return std::vector<pid_t>();
  }

  absl::Status SetPaused(bool paused) override {
    return paused ? Failed("Bochs cannot be paused") : absl::OkStatus();
  }

  absl::StatusOr<Json> Qmp(const std::string& command, const Json&) override {
    return Failed("Bochs has no QMP, for ", command);
  }

  // Its status is 1 even if the guest ended it.
  std::string CauseOfDeath() override {
    const int status = bochs_ ? bochs_->Wait(absl::Seconds(5)).value_or(0) : 0;
    const std::string last_words = TailOfFile(log_, 5);
    if (status == 0 || absl::StrContains(last_words, "with no resolution") ||
        absl::StrContains(last_words, "soft power off")) {
      return "";
    }
    return absl::StrCat("Bochs ended with status ", status, "\n", last_words);
  }

 private:
  TempDir folder_;
  Path log_;
  std::optional<SavedTerminal> terminal_;
  std::vector<std::jthread> servers_;  // They end once Bochs has.
  std::optional<Process> bochs_;
};

}  // namespace

Launcher IntelLauncher(const Path& bochs, const std::vector<LabExport>& exports,
                       bool smt) {
  return [=](const VmSpec& spec,
             Fd* agent) -> absl::StatusOr<std::unique_ptr<Machine>> {
    ASSIGN_OR_RETURN(TempDir folder, TempDir::Create());
    auto machine = std::make_unique<ChildBochs>(std::move(folder));
    RETURN_IF_ERROR(machine->Prepare(bochs, spec));
    ASSIGN_OR_RETURN(*agent,
                     machine->Start(spec, BochsSettings(spec, smt), exports));
    return machine;
  };
}

}  // namespace pvslice
