// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/hand_over.h"

#include <unistd.h>

#include <string_view>

#include "base/process.h"
#include "base/status.h"
#include "base/tree.h"
#include "cli/lab_commands.h"

namespace pvslice {

const char* LabCommandIn(char** argv) {
  // No flag before the subcommand takes a value.
  char** word = argv + 1;
  while (*word != nullptr && **word == '-') ++word;
  if (*word == nullptr) return nullptr;
  for (const Command::Title& title : kLabCommands) {
    if (std::string_view(*word) == title.name) return title.name;
  }
  return nullptr;
}

absl::Status HandOverToLab(const char* command, char** argv) {
  const Path lab = OwnExecutable().replace_filename("pvslice-lab");
  if (!Exists(lab)) {
    return CannotRunHere("`pvslice ", command,
                         "` needs the package pvslice-lab; install it, from "
                         "the same `./dev deb` as this pvslice");
  }
  execv(lab.c_str(), argv);
  return ErrnoFailed("cannot start " + lab.string());
}

}  // namespace pvslice
