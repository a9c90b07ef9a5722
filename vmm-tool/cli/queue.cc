// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice queue: the patch queues as git commits, as mail, and linted.
#include <iostream>
#include <memory>

#include "base/parse.h"
#include "base/status.h"
#include "base/tree.h"
#include "build/kernel_lint.h"
#include "build/qemu.h"
#include "build/queue_git.h"
#include "build/queue_mail.h"
#include "build/source.h"
#include "cli/lab_commands.h"

namespace pvslice {
namespace {

struct QueueFlags {
  std::string queue;
  std::string tree;
  std::string folder;
  std::string series;
};

absl::StatusOr<Upstream> UpstreamOf(const Workspace& workspace,
                                    const std::string& queue) {
  for (const char* series : kLinuxSeries) {
    const Flavour flavour = {series};
    if (queue == "linux" + flavour.suffix())
      return Linux(workspace.With(flavour));
  }
  std::string names;
  for (Upstream upstream : AllUpstreams(workspace)) {
    for (const Queue& each : upstream.queues)
      absl::StrAppend(&names, each.name, ", ");
    std::erase_if(upstream.queues,
                  [&](const Queue& each) { return each.name != queue; });
    if (!upstream.queues.empty()) return upstream;
  }
  return BadInput("there is no queue \"", queue, "\"; there are ", names,
                  "and linux or linux-6.12 for a host and a guest queue");
}

absl::StatusOr<int> Import(const QueueFlags& flags) {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::FromEnvironment());
  ASSIGN_OR_RETURN(const Upstream upstream, UpstreamOf(workspace, flags.queue));
  const Path tree = Resolved(flags.tree);
  if (Exists(tree))
    return BadInput(flags.tree, " exists already; name a new folder");
  RETURN_IF_ERROR(Unpack(workspace, upstream, tree));
  std::cerr << "committing the source and the queue\n";
  RETURN_IF_ERROR(ImportQueues(upstream.queues, tree));
  return 0;
}

absl::StatusOr<int> Export(const QueueFlags& flags) {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::FromEnvironment());
  std::vector<Queue> queues;
  for (const Upstream& upstream : AllUpstreams(workspace))
    queues.insert(queues.end(), upstream.queues.begin(), upstream.queues.end());
  RETURN_IF_ERROR(ExportQueues(queues, Resolved(flags.tree)));
  return 0;
}

absl::StatusOr<int> Mail(const QueueFlags& flags) {
  ASSIGN_OR_RETURN(const std::string side,
                   Choose("queue to mail", flags.queue, {"host", "guest"}));
  if (!flags.series.empty()) {
    RETURN_IF_ERROR(Choose("series", flags.series,
                           {kLinuxSeries.begin(), kLinuxSeries.end()})
                        .status());
  }
  RETURN_IF_ERROR(CheckMailFolder(flags.folder));
  ASSIGN_OR_RETURN(const Workspace chosen,
                   Workspace::FromEnvironment(flags.series));
  const Flavour flavour = {chosen.flavour.series};
  const Workspace workspace = chosen.With(flavour);
  ASSIGN_OR_RETURN(const Upstream alone,
                   UpstreamOf(workspace, side + flavour.suffix()));
  ASSIGN_OR_RETURN(const Posting posting, ReadPosting(alone.queues.front()));
  // The kernel's own tree, which is seldom still to be unpacked.
  ASSIGN_OR_RETURN(
      const WorkTree work,
      OpenWorkTree(workspace, Linux(workspace), "linux-" + flavour.series));
  RETURN_IF_ERROR(WritePosting(
      posting, UpstreamsVersions(work.folder / "originals"),
      flavour.suffix().empty() ? "PATCH" : "PATCH " + flavour.series,
      flags.folder));
  ASSIGN_OR_RETURN(const std::vector<std::string> names,
                   ListTree(flags.folder));
  for (const std::string& name : names)
    std::cout << (Path(flags.folder) / name).string() << "\n";
  return 0;
}

absl::StatusOr<int> Lint() {
  ASSIGN_OR_RETURN(const Workspace workspace, Workspace::FromEnvironment());
  for (const char* series : kLinuxSeries)
    RETURN_IF_ERROR(LintKernel(workspace.With({series})));
  RETURN_IF_ERROR(LintQemu(workspace));
  return 0;
}

}  // namespace

void AddQueue(Command root) {
  auto flags = std::make_shared<QueueFlags>();
  Command command = root.LabSubcommand(kQueueCommand);
  Command load = command.Subcommand(
      "import", "Make a git tree of upstream's source and a queue");
  load.Required("QUEUE", &flags->queue,
                "host, guest, linux (both) or optional, each also with -6.12; "
                "qemu, qemu-11.1 or libvirt");
  load.Required("TREE", &flags->tree, "The folder to create");
  load.OnRun([flags] { return Import(*flags); });
  Command save = command.Subcommand(
      "export", "Rewrite the queues from the commits of such a tree");
  save.Required("TREE", &flags->tree, "A folder made by import");
  save.OnRun([flags] { return Export(*flags); });
  Command mail = command.Subcommand(
      "mail", "Write a kernel's queue as a cover letter and whole patches");
  mail.Required("QUEUE", &flags->queue, "host or guest");
  mail.Suggest("QUEUE", {"host", "guest"});
  mail.Required("DIR", &flags->folder, "A new or empty folder");
  mail.Option(
      "--linux", &flags->series,
      "The series, such as 6.12 (default: that of PVSLICE_LINUX, or 7.3)");
  mail.OnRun([flags] { return Mail(*flags); });
  command.Subcommand("lint", "Run checkpatch and sparse").OnRun(Lint);
}

}  // namespace pvslice
