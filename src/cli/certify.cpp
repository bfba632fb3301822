// multirung certify
#include <multirung/learning.hpp>
#include <nlohmann/json.hpp>

#include "cli/method_options.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

class Certify : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "certify"; }
  [[nodiscard]] std::string summary() const override {
    return "Estimate the spectral radius of a model on a problem's geometry";
  }

  std::vector<Option> options() override {
    const std::vector<Option> own{{"problem", "FILE", "A .toml problem file or a .npz archive", &problem_},
                                  {"--steps", "N", "The most steps of power iteration (default: by size)", &steps_}};
    return own + method_.options("unfixed-bias");
  }

  void run(Context& context) override {
    io::Case loaded = io::read_case(problem_);
    method_.override_file(loaded, context);
    const Certificate found = certify(loaded.problem, loaded.setup, steps_);
    const bool diverges = found.spectral_radius - found.uncertainty > 1;
    context.console.say(
        fmt::format("spectral radius {:.6f} +- {:.1e}, an estimate from {} steps of power iteration\n{}",
                    found.spectral_radius, found.uncertainty, found.steps,
                    found.converges ? "below 1: it should converge on this geometry for any right side, though a solve "
                                      "falls back if that is too slow"
                    : diverges      ? "above 1: it diverges here, and a solve would fall back"
                                    : "too near 1 to tell; more --steps may decide"));
    context.console.json() = {{"spectral_radius", found.spectral_radius},
                              {"uncertainty", found.uncertainty},
                              {"steps", found.steps},
                              {"converges", found.converges}};
  }

 private:
  std::string problem_;
  std::optional<int> steps_;
  MethodOptions method_;
};

}  // namespace

std::unique_ptr<Command> certify_command() { return std::make_unique<Certify>(); }

}  // namespace multirung::cli
