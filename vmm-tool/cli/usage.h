// SPDX-License-Identifier: GPL-2.0-or-later
// The commands and their flags as data, and the manual page, reference and
// shell completion that follow from them.
#ifndef PVSLICE_CLI_USAGE_H_
#define PVSLICE_CLI_USAGE_H_

#include <string>
#include <vector>

namespace pvslice {

struct Usage {
  struct Argument {
    std::vector<std::string>
        names;  // With their dashes; a positional has none.
    std::string help;
    bool takes_value = false;
    bool required = false;
    std::vector<std::string> words;  // What completion offers for its value.

    bool positional() const { return !names.front().starts_with('-'); }
  };

  std::string name;
  std::string description;
  std::vector<Argument> arguments;
  std::vector<Usage> subcommands;
};

std::string ManualPage(const Usage& root, const std::string& version);

// In Markdown, for docs/reference.md.
std::string CommandReference(const Usage& root);

// For bash, and for zsh through bashcompinit.
std::string BashCompletion(const Usage& root);

}  // namespace pvslice

#endif  // PVSLICE_CLI_USAGE_H_
