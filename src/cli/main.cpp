// Arguments in, exit status out. CLI11 is slow to compile, so only this file sees it.
#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "cli/command.hpp"
#include "cli/job_ranks.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

/// The process ends by the signal itself, at once, so that a shell loop round it stops too.
void end_by_signal(int number) {
  io::remove_unfinished_file();
  static_cast<void>(std::signal(number, SIG_DFL));
  static_cast<void>(std::raise(number));
}

void handle_signals() {
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    // A signal that the caller had us ignore, as nohup does, stays ignored.
    if (std::signal(number, SIG_IGN) != SIG_IGN) static_cast<void>(std::signal(number, end_by_signal));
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

/// Parses the arguments and runs the command that they name.
void dispatch(int argc, char** argv, Context& context) {
  const std::array commands{solve_command(),   heat_command(),    tortuosity_command(),
                            matrix_command(),  example_command(), train_command(),
                            certify_command(), analyse_command(), reproduce_command()};

  CLI::App app("Solves -div(k grad u) + c u = f on masked grids, by multigrid.", "multirung");
  app.set_version_flag("--version", fmt::format("multirung {}", version()));
  app.footer("Exit status: 0 done, 1 did not converge, 2 bad input.");
  app.require_subcommand(0, 1);
  for (const auto& command : commands) {
    CLI::App& parser = *app.add_subcommand(command->name(), command->summary());
    for (const Option& option : command->options()) add_option(parser, option);
    add_option(parser, {"--threads", "N", "Number of threads (default: all cores)", &context.threads});
    parser.add_flag("--json")->description("Print one JSON object in place of text");
    parser.callback([&] {
      if (context.ranks.size() > 1 && !command->can_share()) io::refuse("{} runs on one rank; start it without mpirun", command->name());
      command->run(context);
    });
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

int run(int argc, char** argv) {
  handle_signals();
  const JobRanks job(std::span(argv, argc));
  // The first rank speaks for all.
  for (std::ostream* out : {&std::cout, &std::cerr}) {
    if (job.all().rank() > 0) out->rdbuf(nullptr);
  }
  // Looked for ahead of the parser, so that a usage error is reported in JSON too.
  Context context{Console(std::count(argv, argv + argc, std::string_view("--json")) > 0), {}, job.all()};
  try {
    context.ranks.together([&] { dispatch(argc, argv, context); });
    return context.console.finish(Status::done);
  } catch (const std::exception& error) {
    const Failure failure = Failure::of(error);
    return context.console.finish(failure.status, failure.what());
  }
}

}  // namespace
}  // namespace multirung::cli

int main(int argc, char** argv) { return multirung::cli::run(argc, argv); }
