// SPDX-License-Identifier: GPL-2.0-or-later
#include "lab/enter.h"

#include <vector>

#include "absl/strings/str_split.h"
#include "base/status.h"

namespace pvslice {

bool MustEnterLab(bool lab_flag) {
  return lab_flag && LabAccelerator().empty();
}

absl::StatusOr<int> EnterLab(const Workspace& workspace, LabOptions options,
                             const LabVisit& visit) {
  ASSIGN_OR_RETURN(std::string words, ReadFile("/proc/self/cmdline"));
  words.pop_back();
  std::vector<std::string> argv = absl::StrSplit(words, '\0');
  argv[0] = OwnExecutable();
  // Right after the subcommand, which keeps it ahead of any "--".
  if (!visit.folder_flag.empty())
    argv.insert(argv.begin() + 2, {visit.folder_flag, visit.folder.string()});
  options.shares = {visit.folder};
  options.console_log = visit.logs / "lab.log";
  return RunInLab(workspace, options, argv, visit.interactive);
}

}  // namespace pvslice
