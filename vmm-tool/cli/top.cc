// SPDX-License-Identifier: GPL-2.0-or-later
#include "monitoring/top.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <iostream>
#include <memory>

#include "absl/time/clock.h"
#include "base/interrupt.h"
#include "base/status.h"
#include "cli/interval.h"
#include "cli/subcommands.h"
#include "monitoring/exporter.h"
#include "monitoring/prometheus.h"

namespace pvslice {
namespace {

struct TopFlags {
  std::string root = "/";
  bool json = false;
  bool prometheus = false;
  std::optional<std::string> interval;
  std::optional<int> count;
  std::optional<std::string> listen;
};

// Zero is no end. A script that names no interval wants one answer.
int Refreshes(const TopFlags& flags) {
  const bool watching =
      flags.interval || (!flags.prometheus && isatty(STDOUT_FILENO) != 0);
  return flags.count.value_or(watching ? 0 : 1);
}

// Null if there is no use for one, or this host has none to give.
std::unique_ptr<host::WaitTracer> TracerFor(const TopFlags& flags,
                                            const host::SystemFiles& files) {
  // Totals that are printed at once would hold no wait yet.
  if (flags.prometheus && !flags.listen && Refreshes(flags) == 1)
    return nullptr;
  absl::StatusOr<std::unique_ptr<host::WaitTracer>> tracer =
      host::WaitTracer::Start(files);
  if (tracer.ok()) return *std::move(tracer);
  if (flags.listen && files.is_own_system()) {
    std::cerr << "The metrics have no histogram of waits: "
              << tracer.status().message() << "\n";
  }
  return nullptr;
}

std::string Frame(const TopFlags& flags, const host::SystemFiles& files,
                  const std::vector<host::TopRow>& rows) {
  if (flags.prometheus)
    return BackEndAsPrometheus(files) + TopAsPrometheus(rows);
  if (flags.json) return TopAsJson(rows, absl::Now());
  if (Refreshes(flags) == 1) return TopAsText(rows);
  winsize terminal = {};
  if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal) != 0) {
    return TopAsText(rows) + "\n";
  }
  constexpr const char* kClearScreen = "\x1b[H\x1b[J";
  return kClearScreen + TopAsText(rows, terminal.ws_row - 1);
}

absl::StatusOr<int> Top(const TopFlags& flags) {
  if (flags.json && flags.prometheus) {
    return BadInput("choose one of --json and --prometheus");
  }
  if (flags.listen && (flags.json || flags.count))
    return BadInput("--listen takes neither --json nor --count");
  const int refreshes = Refreshes(flags);
  if (refreshes < 0) return BadInput("--count must not be negative");
  ASSIGN_OR_RETURN(
      const absl::Duration interval,
      ParseInterval(flags.interval.value_or(flags.listen ? "30" : "3")));
  if (interval == absl::ZeroDuration()) {
    return BadInput("--interval must be above zero");
  }
  ASSIGN_OR_RETURN(const auto files, host::SystemFiles::Open(flags.root));
  const std::unique_ptr<host::WaitTracer> tracer = TracerFor(flags, files);
  if (flags.listen) {
    RETURN_IF_ERROR(host::Export(files, tracer.get(), *flags.listen, interval,
                                 [](const std::string& url) {
                                   std::cout << "serving " << url << std::endl;
                                 }));
    return 0;
  }

  host::Top top(files,
                flags.prometheus ? host::TopDetail::kEverything
                : flags.json     ? host::TopDetail::kCounters
                                 : host::TopDetail::kTable,
                tracer.get());
  // Rates need an earlier reading; Prometheus takes totals.
  if (!flags.prometheus) top.Refresh(MonotonicNow());
  for (int64_t shown = 0; refreshes == 0 || shown < refreshes; ++shown) {
    if (shown > 0 || !flags.prometheus) {
      const absl::Status slept = Sleep(interval);
      if (absl::IsCancelled(slept) && refreshes == 0) {
        break;  // The way to leave.
      }
      RETURN_IF_ERROR(slept);
    }
    if (!(std::cout << Frame(flags, files, top.Refresh(MonotonicNow()))
                    << std::flush)) {
      break;
    }
  }
  return 0;
}

}  // namespace

void AddTop(Command root) {
  auto flags = std::make_shared<TopFlags>();
  Command command =
      root.Subcommand("top", "Show each VM's contention for CPUs, live");
  command.Option("--root", &flags->root,
                 "Read /proc and /sys under this folder");
  command.Flag("--json", &flags->json,
               "Print one line of JSON for each VM at each refresh");
  command.Flag("--prometheus", &flags->prometheus,
               "Print totals in Prometheus's text format");
  command.Option("--listen", &flags->listen,
                 "Serve that format, and check's findings, on PORT of loopback "
                 "or on HOST:PORT");
  command.Option("--interval", &flags->interval,
                 "Seconds between refreshes (default: 3), or with --listen "
                 "between diagnoses (30)");
  command.Option("--count", &flags->count,
                 "Refreshes to print; 0 is no end (default: 0 on a terminal or "
                 "with --interval, else 1)");
  command.OnRun([flags] { return Top(*flags); });
}

}  // namespace pvslice
