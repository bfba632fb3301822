// multirung solve
#include "cli/command.hpp"
#include "cli/solve_job.hpp"

namespace multirung::cli {
namespace {

class Solve : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "solve"; }
  [[nodiscard]] std::string summary() const override { return "Solve the problem in a .toml file or a .npz archive"; }

  [[nodiscard]] bool can_share() const override { return true; }

  std::vector<Option> options() override {
    return job_.options({{"problem", "FILE", "A .toml problem file or a .npz archive", &problem_}});
  }

  void run(Context& context) override { job_.run(problem_, context); }

 private:
  std::string problem_;
  SolveJob job_;
};

}  // namespace

std::unique_ptr<Command> solve_command() { return std::make_unique<Solve>(); }

}  // namespace multirung::cli
