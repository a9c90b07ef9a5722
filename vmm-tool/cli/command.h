// SPDX-License-Identifier: GPL-2.0-or-later
// A subcommand's flags and action. It keeps CLI11, which is slow to compile, in
// one file.
#ifndef PVSLICE_CLI_COMMAND_H_
#define PVSLICE_CLI_COMMAND_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace CLI {
class App;
}

namespace pvslice {

class Command {
 public:
  // Gives the exit code, or an error for main() to print.
  using Action = std::function<absl::StatusOr<int>()>;

  // Parses the command line against what `declare` adds, and runs the chosen
  // action. Returns the exit code.
  static int Main(int argc, char** argv,
                  const std::function<void(Command)>& declare);

  // Prints an error, and returns its exit code.
  static int Complain(const absl::Status& error);

  // --manual-page, --bash-completion and --reference, for the build and the
  // manual. --help leaves them out.
  void AddDescribingFlags();

  Command Subcommand(const std::string& name, const std::string& description);

  struct Title {
    const char* name;
    const char* description;
  };
  // One that --help lists under the package pvslice-lab.
  Command LabSubcommand(const Title& title);

  // A name without dashes is positional. `value` must outlive the action. T is
  // std::string, int or double, or an optional or a vector of strings.
  template <typename T>
  void Option(const std::string& name, T* value, const std::string& help);
  template <typename T>
  void Required(const std::string& name, T* value, const std::string& help);

  void Flag(const std::string& name, bool* value, const std::string& help);
  void Flag(const std::string& name, const std::function<void()>& when_given,
            const std::string& help);
  void Choice(const std::string& name, std::string* value,
              const std::vector<std::string>& choices, const std::string& help);
  // Takes "a,b" or "a, b", and may be repeated.
  void List(const std::string& name, std::vector<std::string>* values,
            const std::string& help);

  // What completion offers for the value of the flag or positional `name`.
  void Suggest(const std::string& name, const std::vector<std::string>& words);

  void OnRun(Action action);

 private:
  Command(CLI::App* app, Action* chosen) : app_(app), chosen_(chosen) {}

  CLI::App* app_;
  Action* chosen_;
};

}  // namespace pvslice

#endif  // PVSLICE_CLI_COMMAND_H_
