// What the programs share: parsing, signals, and the exit status.
#pragma once

#include "cli/command.hpp"

namespace multirung::cli {

/// A subcommand that is a program of its own, in the same folder, so that the others do not load its libraries.
struct Companion {
  /// Its file is multirung-NAME.
  std::string name;
  std::string summary;
  std::string how_to_get_it;
};

using Commands = std::vector<std::shared_ptr<Command>>;

/// Commands that follow a common first word.
struct CommandGroup {
  std::string name;
  std::string summary;
  Commands commands;
};

struct Program {
  std::string name;
  std::string summary;
  Commands commands;
  std::vector<Companion> companions{};
  std::vector<CommandGroup> groups{};
};

/// Runs the command that the arguments name, and returns the exit status.
int run(const Program& program, int argc, char** argv);

/// While it lives, a first signal to stop is only noted, so that work can be saved. A second ends the process.
class HeldSignals {
 public:
  HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals();

  [[nodiscard]] static bool has_one();
  /// Ends the process by the signal, if one has come.
  static void deliver();
};

}  // namespace multirung::cli
