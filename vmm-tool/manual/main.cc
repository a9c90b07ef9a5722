// SPDX-License-Identifier: GPL-2.0-or-later
// pvslice-manual: writes the generated parts of the manual, in the source tree,
// and renews the runs that its figures come from.
#include <iostream>

#include "base/interrupt.h"
#include "base/jobs.h"
#include "base/process.h"
#include "base/status.h"
#include "manual/pages.h"
#include "manual/renewal.h"

namespace pvslice {
namespace {

absl::Status UpdateManual(const std::vector<std::string>& words) {
  const Path source = PVSLICE_SOURCE_DIR;
  const Path tool = OwnExecutable().replace_filename("pvslice");
  if (!words.empty()) {
    if (words[0] != "renew")
      return BadInput("usage: pvslice-manual [renew [NAME...]]");
    Renewal renewal = {source, {words.begin() + 1, words.end()}};
    renewal.jobs = ParallelJobs();
    RETURN_IF_ERROR(CheckRenewal(renewal, tool));
    sweep::ProcessRunner runner(tool, source);
    ASSIGN_OR_RETURN(const bool complete, Renew(renewal, &runner, std::cerr));
    if (!complete) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(const NamedTexts pages, StalePages(source, tool));
  for (const auto& [name, text] : pages) {
    RETURN_IF_ERROR(ReplaceFile(source / name, text));
    std::cout << "wrote " << name << "\n";
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace pvslice

int main(int argc, char** argv) {
  pvslice::CatchInterrupts();
  const absl::Status status = pvslice::UpdateManual({argv + 1, argv + argc});
  if (status.ok()) return 0;
  std::cerr << "pvslice-manual: " << status.message() << "\n";
  return pvslice::ExitCode(status);
}
