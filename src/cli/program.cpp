// CLI11 is slow to compile, so only this file sees it.
#include "cli/program.hpp"

#include <unistd.h>

#include <CLI/CLI.hpp>
#include <atomic>
#include <csignal>

#include "cli/job_ranks.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

std::atomic<bool> holds_signals = false;
std::atomic<int> held_signal = 0;

/// The process ends by the signal itself, at once, so that a shell loop round it stops too.
void end_by_signal(int number) {
  io::remove_unfinished_file();
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

void on_signal(int number) {
  if (!holds_signals || held_signal.exchange(number) != 0) end_by_signal(number);
}

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller had us ignore, as nohup does, stays ignored.
    if (std::signal(number, SIG_IGN) != SIG_IGN) static_cast<void>(std::signal(number, on_signal));
  }
  // A limit on file size then makes the write fail, and the usual clean-up runs.
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
}

void add_option(CLI::App& app, const Option& option) {
  const auto add = [&]<class T>(T* target) {
    if constexpr (std::is_same_v<T, bool>) {
      app.add_flag(option.names, *target, option.help);
    } else {
      app.add_option(option.names, *target, option.help)
          ->type_name(option.placeholder)
          ->delimiter(std::is_same_v<T, std::vector<double>> || std::is_same_v<T, std::vector<Index>> ? ',' : '\0')
          ->required(std::is_same_v<T, std::string>)
          ->allow_extra_args(!option.names.starts_with('-') && std::is_same_v<T, std::vector<std::string>>);
    }
  };
  std::visit(add, option.target);
}

/// The companion takes the place of this process, with the arguments after its name.
[[noreturn]] void hand_over(const Companion& companion, char** arguments) {
  const auto path = std::filesystem::read_symlink("/proc/self/exe").replace_filename("multirung-" + companion.name);
  execv(path.c_str(), arguments);
  if (errno != ENOENT) io::refuse("cannot run {}: {}", path.string(), std::generic_category().message(errno));
  io::refuse("{} is not part of this build. {}", companion.name, companion.how_to_get_it);
}

void add_commands(CLI::App& app, const Commands& commands, Context& context) {
  for (const auto& command : commands) {
    CLI::App& parser = *app.add_subcommand(command->name(), command->summary());
    for (const Option& option : command->options()) add_option(parser, option);
    add_option(parser, {"--threads", "N", "Number of threads (default: all cores)", &context.threads});
    parser.add_flag("--json")->description("Print one JSON object in place of text");
    parser.callback([&] { command->run(context); });
  }
}

/// Whether the arguments name a command that several ranks can run together.
bool names_shared_command(const Program& program, std::span<char*> arguments) {
  const auto is_among = [&](const Commands& commands, std::size_t place) {
    return place < arguments.size() &&
           std::ranges::any_of(
               commands,
               [&](const auto& command) { return arguments[place] == command->name() && command->can_share(); });
  };
  return is_among(program.commands, 1) || std::ranges::any_of(program.groups, [&](const CommandGroup& group) {
           return is_among(group.commands, 2) && arguments[1] == group.name;
         });
}

void dispatch(const Program& program, int argc, char** argv, Context& context) {
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", fmt::format("multirung {}", version()));
  app.footer("Exit status: 0 done, 1 did not converge, 2 bad input.");
  app.require_subcommand(0, 1);
  add_commands(app, program.commands, context);
  for (const CommandGroup& group : program.groups) {
    add_commands(*app.add_subcommand(group.name, group.summary)->require_subcommand(1), group.commands, context);
  }
  for (const Companion& companion : program.companions) {
    if (argc > 1 && argv[1] == companion.name) hand_over(companion, argv + 1);
    app.add_subcommand(companion.name, companion.summary);
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return;
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(fmt::format("{}\nRun with --help for the usage.", error.what()));
  }
  if (app.get_subcommands().empty()) throw std::invalid_argument("name a command\n\n" + app.help());
}

}  // namespace

int run(const Program& program, int argc, char** argv) {
  handle_signals();
  std::optional<JobRanks> job;
  if (names_shared_command(program, std::span(argv, argc))) job.emplace(std::span(argv, argc));
  // The first rank speaks for all.
  for (std::ostream* out : {&std::cout, &std::cerr}) {
    if (job && job->all().rank() > 0) out->rdbuf(nullptr);
  }
  // Looked for ahead of the parser, so that a usage error is reported in JSON too.
  Context context{
      Console(std::count(argv, argv + argc, std::string_view("--json")) > 0), {}, job ? job->all() : Communicator()};
  try {
    context.ranks.together([&] { dispatch(program, argc, argv, context); });
    return context.console.finish(Status::done);
  } catch (const std::exception& error) {
    const Failure failure = Failure::of(error);
    return context.console.finish(failure.status, failure.what());
  }
}

HeldSignals::HeldSignals() { holds_signals = true; }

HeldSignals::~HeldSignals() {
  holds_signals = false;
  deliver();
}

bool HeldSignals::has_one() { return held_signal != 0; }

void HeldSignals::deliver() {
  if (has_one()) end_by_signal(held_signal);
}

}  // namespace multirung::cli
