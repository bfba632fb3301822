// The options that choose a method and its model.
#pragma once

#include "cli/command.hpp"
#include "io/case.hpp"

namespace multirung::cli {

class MethodOptions {
 public:
  std::vector<Option> options(const std::string& usual_method) {
    return {
        {"--method", "NAME",
         "auto, unfixed-bias, multigrid, cg, chebyshev, sor, gauss-seidel or jacobi (default: " + usual_method + ")",
         &method_},
        {"--model", "NAME", "A model file, classical, or a shipped model (default: the learned cycle)", &model_},
        {"--theta", "X", "For unfixed-bias, in place of the model's", &theta_},
        {"--omega", "X", "For sor, in place of the best", &omega_},
        {"--device", "NAME", "Where to solve: cpu, cuda or cuda:N (default: cpu)", &device_}};
  }

  /// They take precedence over the problem's file.
  void override_file(io::Case& loaded, Context& context) const {
    SetupOptions& setup = loaded.setup;
    setup.method = method_.value_or(setup.method);
    if (model_) setup.model = *model_;
    if (theta_) setup.theta = theta_;
    if (omega_) setup.omega = omega_;
    setup.device = device_.value_or(setup.device);
    setup.threads = context.threads.value_or(setup.threads);
    setup.monitor = context.console.monitor();
  }

 private:
  std::optional<std::string> method_;
  std::optional<std::string> model_;
  std::optional<double> theta_;
  std::optional<double> omega_;
  std::optional<std::string> device_;
};

}  // namespace multirung::cli
