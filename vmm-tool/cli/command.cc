// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/command.h"

#include <CLI/CLI.hpp>
#include <iostream>
#include <sstream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/interrupt.h"
#include "base/printable.h"
#include "base/status.h"
#include "cli/usage.h"

namespace pvslice {
namespace {

template <typename T>
CLI::Option* Add(CLI::App* app, const std::string& name, T* value,
                 const std::string& help) {
  CLI::Option* option = app->add_option(name, *value, help);
  // A repeatable flag takes one word each time, and leaves positionals alone.
  if (name.starts_with('-')) option->allow_extra_args(false);
  return option;
}

constexpr const char* kSuggestions = "suggestions";

Usage UsageOf(CLI::App* app) {
  Usage usage = {app->get_name(), app->get_description()};
  for (CLI::Option* option : app->get_options()) {
    if (option->get_group().empty()) continue;
    Usage::Argument& argument = usage.arguments.emplace_back();
    for (const std::string& name : option->get_snames())
      argument.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames())
      argument.names.push_back("--" + name);
    if (argument.names.empty()) argument.names.push_back(option->get_name());
    argument.help = option->get_description();
    argument.takes_value = option->get_expected_max() > 0;
    argument.required = option->get_required();
    try {
      argument.words = absl::StrSplit(
          option->get_validator(kSuggestions)->active(true).get_description(),
          ' ');
    } catch (const CLI::OptionNotFound&) {
      // The shell offers file names.
    }
  }
  for (CLI::App* subcommand : app->get_subcommands({}))
    usage.subcommands.push_back(UsageOf(subcommand));
  return usage;
}

}  // namespace

int Command::Main(int argc, char** argv,
                  const std::function<void(Command)>& declare) {
  CLI::App app("Measure and remove the cost of overcommitting KVM guests.",
               "pvslice");
  app.set_version_flag("--version", "pvslice " PVSLICE_VERSION);
  app.require_subcommand(0, 1);
  Action chosen;
  declare(Command(&app, &chosen));
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    std::ostringstream complaint;
    const int status = app.exit(error, std::cout, complaint);
    std::cerr << PrintableLines(complaint.str());
    return status == 0 ? 0 : kExitBadInput;
  }
  if (!chosen) {
    std::cerr << app.help();
    return kExitBadInput;
  }
  CatchInterrupts();
  absl::StatusOr<int> result = chosen();
  if (result.ok() && !std::cout.flush())
    result = Failed("cannot write to standard output");
  return result.ok() ? *result : Complain(result.status());
}

int Command::Complain(const absl::Status& error) {
  std::cerr << "pvslice: " << PrintableLines(error.message()) << "\n";
  return ExitCode(error);
}

void Command::AddDescribingFlags() {
  const auto print_on = [app = app_](const char* flag, auto describe) {
    const auto print = [app, describe] {
      std::cout << describe(UsageOf(app));
      throw CLI::Success();
    };
    app->add_flag_callback(flag, print)->group("");
  };
  print_on("--manual-page",
           [](const Usage& root) { return ManualPage(root, PVSLICE_VERSION); });
  print_on("--bash-completion", BashCompletion);
  print_on("--reference", CommandReference);
}

Command Command::Subcommand(const std::string& name,
                            const std::string& description) {
  return {app_->add_subcommand(name, description), chosen_};
}

Command Command::LabSubcommand(const Title& title) {
  const Command command = Subcommand(title.name, title.description);
  command.app_->group("Subcommands that need the package pvslice-lab");
  return command;
}

template <typename T>
void Command::Option(const std::string& name, T* value,
                     const std::string& help) {
  Add(app_, name, value, help);
}

template <typename T>
void Command::Required(const std::string& name, T* value,
                       const std::string& help) {
  Add(app_, name, value, help)->required();
}

using Text = const std::string&;
template void Command::Option(Text, std::string*, Text);
template void Command::Option(Text, int*, Text);
template void Command::Option(Text, double*, Text);
template void Command::Option(Text, std::optional<int>*, Text);
template void Command::Option(Text, std::optional<std::string>*, Text);
template void Command::Option(Text, std::vector<std::string>*, Text);
template void Command::Required(Text, std::string*, Text);
template void Command::Required(Text, std::vector<std::string>*, Text);

void Command::Flag(const std::string& name, bool* value,
                   const std::string& help) {
  app_->add_flag(name, *value, help);
}

void Command::Flag(const std::string& name,
                   const std::function<void()>& when_given,
                   const std::string& help) {
  app_->add_flag_callback(name, when_given, help);
}

void Command::Choice(const std::string& name, std::string* value,
                     const std::vector<std::string>& choices,
                     const std::string& help) {
  Add(app_, name, value, help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case));
  Suggest(name, choices);
}

void Command::Suggest(const std::string& name,
                      const std::vector<std::string>& words) {
  // CLI11 has no other place for them. An inactive validator checks nothing,
  // and --help leaves it out.
  CLI::Validator suggestions(absl::StrJoin(words, " "));
  app_->get_option(name)->check(suggestions.active(false), kSuggestions);
}

void Command::List(const std::string& name, std::vector<std::string>* values,
                   const std::string& help) {
  Add(app_, name, values, help)
      ->delimiter(',')
      ->transform([](const std::string& item) {
        return std::string(absl::StripAsciiWhitespace(item));
      });
}

void Command::OnRun(Action action) {
  app_->callback(
      [chosen = chosen_, action = std::move(action)] { *chosen = action; });
}

}  // namespace pvslice
