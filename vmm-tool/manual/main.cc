// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice-manual: writes the generated parts of the manual, in the source tree.
#include <iostream>

#include "absl/strings/str_join.h"
#include "base/process.h"
#include "base/status.h"
#include "manual/pages.h"
#include "manual/stored_runs.h"

namespace pvslice {
namespace {

absl::Status UpdateManual(const std::vector<std::string>& words) {
  const Path source = PVSLICE_SOURCE_DIR;
  if (words.size() > 3 && words[0] == "store") {
    RETURN_IF_ERROR(StoreRun(words[2],
                             absl::StrJoin(words.begin() + 3, words.end(), " "),
                             source / "docs/figures" / words[1]));
  } else if (!words.empty()) {
    return BadInput("usage: pvslice-manual [store NAME RESULTS COMMAND...]");
  }
  ASSIGN_OR_RETURN(
      const NamedTexts pages,
      StalePages(source, OwnExecutable().replace_filename("pvslice")));
  for (const auto& [name, text] : pages) {
    RETURN_IF_ERROR(ReplaceFile(source / name, text));
    std::cout << "wrote " << name << "\n";
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace pvslice

int main(int argc, char** argv) {
  const absl::Status status = pvslice::UpdateManual({argv + 1, argv + argc});
  if (status.ok()) return 0;
  std::cerr << "pvslice-manual: " << status.message() << "\n";
  return pvslice::ExitCode(status);
}
