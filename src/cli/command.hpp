// A subcommand is one file with a `Command` and its factory, which is declared here and listed in main.cpp.
// The program gives each one --json and --threads, and turns its exceptions into messages and exit statuses.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "cli/console.hpp"

namespace multirung::cli {

struct Option {
  /// "-o,--output", or a bare word for a positional argument.
  std::string names;
  /// Stands for the value in the help, such as "FILE".
  std::string placeholder;
  std::string help;
  /// A bool is a flag, a plain string is required, and a vector may be repeated. Numbers may also be listed with
  /// commas.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::optional<int>*, std::optional<double>*,
               std::vector<std::string>*, std::vector<double>*, std::vector<Index>*>
      target;
};

inline std::vector<Option> operator+(std::vector<Option> first, const std::vector<Option>& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// What every command is given.
struct Context {
  Console console;
  std::optional<int> threads;
  Communicator ranks{};
};

class Command {
 public:
  virtual ~Command() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string summary() const = 0;
  /// Whether several ranks can run it together.
  [[nodiscard]] virtual bool can_share() const { return false; }
  /// Their targets are members of the command, which are set before `run`.
  virtual std::vector<Option> options() = 0;
  virtual void run(Context& context) = 0;
};

std::unique_ptr<Command> solve_command();
std::unique_ptr<Command> heat_command();
std::unique_ptr<Command> tortuosity_command();
std::unique_ptr<Command> matrix_command();
std::unique_ptr<Command> example_command();
std::unique_ptr<Command> train_command();
std::unique_ptr<Command> certify_command();
std::unique_ptr<Command> analyse_command();
std::unique_ptr<Command> reproduce_command();
std::unique_ptr<Command> federate_fit_command();
std::unique_ptr<Command> federate_predict_command();
std::unique_ptr<Command> federate_evaluate_command();

}  // namespace multirung::cli
