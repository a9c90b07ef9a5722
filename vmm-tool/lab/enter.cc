// SPDX-License-Identifier: GPL-2.0-or-later
#include "lab/enter.h"

#include <vector>

#include "base/command_line.h"
#include "base/environment.h"
#include "base/status.h"

namespace pvslice {

bool MustEnterLab(bool lab_flag) { return lab_flag && !InLab(); }

absl::StatusOr<int> EnterLab(const Workspace& workspace, LabOptions options,
                             const LabVisit& visit) {
  ASSIGN_OR_RETURN(std::vector<std::string> argv, OwnArguments());
  argv[0] = OwnExecutable();
  // Right after the subcommand, which keeps it ahead of any "--".
  if (!visit.folder_flag.empty())
    argv.insert(argv.begin() + 2, {visit.folder_flag, visit.folder.string()});
  options.shares = {visit.folder};
  options.console_log = visit.logs / "lab.log";
  return RunInLab(workspace, options, argv, visit.interactive);
}

}  // namespace pvslice
