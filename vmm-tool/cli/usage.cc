// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/usage.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "cli/lab_commands.h"
#include "report/tables.h"

namespace pvslice {
namespace {

std::string Roff(const std::string& text) {
  return "\\&" + absl::StrReplaceAll(
                     text, {{"\\", "\\e"}, {"-", "\\-"}, {"\"", "\\(dq"}});
}

void AddToManual(const Usage& command, const std::string& path,
                 std::string* page) {
  for (const Usage& subcommand : command.subcommands)
    AddToManual(subcommand, path + " " + subcommand.name, page);
  if (!command.subcommands.empty()) return;
  std::string synopsis = path;
  std::string details;
  for (const Usage::Argument& argument : command.arguments) {
    const std::string names = absl::StrJoin(argument.names, ", ");
    if (names.ends_with("--help")) continue;
    if (argument.positional())
      synopsis += argument.required ? " " + names : " [" + names + "]";
    absl::StrAppend(
        &details, ".TP\n\\fB", Roff(names),
        argument.takes_value && !argument.positional() ? "\\fR \\fIVALUE" : "",
        "\\fR\n", Roff(argument.help), "\n");
  }
  absl::StrAppend(page, ".SS \"", Roff(synopsis), "\"\n",
                  Roff(command.description), ".\n", details);
}

void AddToReference(const Usage& command, const std::string& path,
                    std::string* page) {
  for (const Usage& subcommand : command.subcommands)
    AddToReference(subcommand, path + " " + subcommand.name, page);
  if (!command.subcommands.empty()) return;
  Table table = {{{"argument", false}, {"meaning", false}}};
  for (const Usage::Argument& argument : command.arguments) {
    const std::string names = absl::StrJoin(argument.names, ", ");
    if (names.ends_with("--help")) continue;
    table.rows.push_back(
        {absl::StrCat(
             "`", names,
             argument.takes_value && !argument.positional() ? " VALUE" : "",
             argument.required ? "` (required)" : "`"),
         absl::StrReplaceAll(argument.help, {{"|", "\\|"}, {"<", "&lt;"}})});
  }
  absl::StrAppend(page, page->empty() ? "" : "\n", "### ", path, "\n\n",
                  command.description, ".\n",
                  table.rows.empty() ? "" : "\n" + TableAsMarkdown(table));
}

// Adds a branch of a shell `case` for each command, and for each of its flags
// that takes a value.
void AddToCompletion(const Usage& command, const std::string& path,
                     std::string* commands, std::string* values) {
  std::vector<std::string> words;
  std::vector<std::string> flags;
  std::vector<std::string> subcommands;
  for (const Usage::Argument& argument : command.arguments) {
    if (argument.positional()) {
      words.insert(words.end(), argument.words.begin(), argument.words.end());
      continue;
    }
    for (const std::string& name : argument.names) {
      flags.push_back(name);
      if (argument.takes_value)
        absl::StrAppend(values, "  '", path, " ", name, "') words='",
                        absl::StrJoin(argument.words, " "), "' ;;\n");
    }
  }
  for (const Usage& subcommand : command.subcommands) {
    subcommands.push_back(subcommand.name);
    AddToCompletion(subcommand, path + " " + subcommand.name, commands, values);
  }
  absl::StrAppend(commands, "  '", path, "') subcommands='",
                  absl::StrJoin(subcommands, " "), "' words='",
                  absl::StrJoin(words, " "), "' flags='",
                  absl::StrJoin(flags, " "), "' ;;\n");
}

}  // namespace

std::string ManualPage(const Usage& root, const std::string& version) {
  std::string commands;
  AddToManual(root, root.name, &commands);
  const auto name = [](std::string* list, const Command::Title& title) {
    *list += title.name;
  };
  return absl::StrCat(".TH PVSLICE 1 \"\" \"pvslice ", version, R"roff("
.SH NAME
pvslice \- measure and remove the cost of overcommitting KVM guests
.SH SYNOPSIS
.B pvslice
.I COMMAND
.RI [ FLAG ...]
.RI [ ARGUMENT ...]
.SH DESCRIPTION
Start with
.BR "pvslice check" ,
which says on any kernel why this host's VMs are waiting.
The other commands build the patched kernel, QEMU and libvirt, turn slice extension on for a VM, and measure the gain.
.PP
These commands need the package pvslice\-lab, and exit with 77 without it:
)roff",
                      absl::StrJoin(kLabCommands, ", ", name),
                      ".\n.SH COMMANDS\n", commands, R"roff(.SH ENVIRONMENT
.TP
.B PVSLICE_CACHE
Where downloads and builds are kept; by default ~/.cache/pvslice.
.TP
.BR PVSLICE_LINUX_SOURCE ", " PVSLICE_QEMU_SOURCE ", " PVSLICE_LIBVIRT_SOURCE
A tarball or tree to use in place of Debian's source.
.TP
.B PVSLICE_MIRROR
The address of Debian's archive.
.TP
.B PVSLICE_JOBS
Parallel jobs in a build.
.SH EXIT STATUS
0 fine, 1 failed, 2 usage or bad input, 77 this machine cannot run it, 124 timed out.
.SH SEE ALSO
The full manual is in /usr/share/doc/pvslice.
)roff");
}

std::string CommandReference(const Usage& root) {
  std::string page;
  AddToReference(root, root.name, &page);
  return page;
}

std::string BashCompletion(const Usage& root) {
  std::string commands;
  std::string values;
  AddToCompletion(root, root.name, &commands, &values);
  return absl::StrCat(
      "# shellcheck shell=bash\n_pvslice_describe() {\n  case $1 in\n",
      commands, R"(  esac
}

_pvslice() {
  local command=pvslice word=${COMP_WORDS[COMP_CWORD]} subcommands words flags earlier
  _pvslice_describe "$command"
  for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ $earlier == -- ]] && return
    if [[ " $subcommands " == *" $earlier "* ]]; then
      command+=" $earlier"
      _pvslice_describe "$command"
    fi
  done
  case "$command ${COMP_WORDS[COMP_CWORD - 1]}" in
)",
      values,
      R"(  *) [[ $word == -* ]] && words=$flags || words+=" $subcommands" ;;
  esac
  # shellcheck disable=SC2207
  COMPREPLY=($(compgen -W "$words" -- "$word"))
}

complete -o default -F _pvslice pvslice
)");
}

}  // namespace pvslice
