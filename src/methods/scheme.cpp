#include "methods/scheme.hpp"

#include <algorithm>
#include <stdexcept>

#include "grid/frame.hpp"
#include "methods/require.hpp"

namespace multirung {
namespace {

constexpr std::array<std::string_view, 8> method_names{"auto",      "unfixed-bias", "multigrid",    "cg",
                                                       "chebyshev", "sor",          "gauss-seidel", "jacobi"};

Scheme::Method method_named(const std::string& name) {
  const auto* found = std::ranges::find(method_names, name);
  if (found != method_names.end()) return static_cast<Scheme::Method>(found - method_names.begin());
  std::string names;
  for (const std::string_view known : method_names) names.append(", ").append(known);
  throw std::invalid_argument("method is '" + name + "'; use one of" + names.substr(1));
}

bool takes_model(Scheme::Method method) { return method <= Scheme::Method::multigrid; }

}  // namespace

Scheme::Scheme(const SetupOptions& options, int rank)
    : method(method_named(options.method)),
      model(options.model),
      theta(options.theta.value_or(model.theta())),
      omega(options.omega) {
  if (options.theta) {
    require(method == Method::unfixed_bias, "theta belongs to the method unfixed-bias, and not to " + options.method);
    require(theta >= 0 && theta <= 1, "theta is " + format_number(theta) + "; it must lie between 0 and 1");
  }
  if (omega) {
    require(method == Method::sor, "omega belongs to the method sor, and not to " + options.method);
    require(*omega > 0 && *omega < 2, "omega is " + format_number(*omega) + "; it must lie between 0 and 2");
  }
  if (!model.weights().architecture.is_network()) return;
  require(method == Method::unfixed_bias,
          "the model is a network (" + model.kind() + "), which only the method unfixed-bias takes");
  require(model.weights().axes >= rank,
          "the model has kernels of 2 axes, and the grid has 3; use conv2-3d or unet3-3d, or train one for 3 axes");
}

Scheme& Scheme::checked_for(const Ranks& ranks) {
  if (!ranks.are_several()) return *this;
  require(!model.weights().architecture.is_network(),
          "the model is a network (" + model.kind() + "), which runs on one rank only");
  std::vector<double> facts{static_cast<double>(method), theta, omega.value_or(0)};
  for (const LevelWeights& level : model.weights().cycle) {
    facts.insert(facts.end(), level.before.begin(), level.before.end());
    facts.push_back(level.correction);
    facts.insert(facts.end(), level.after.begin(), level.after.end());
  }
  ranks.require_same("their method or model", facts);
  return *this;
}

double Scheme::bytes_per_cell() const {
  if (!needs_grid()) return 0;
  const auto [kind, depth] = model.weights().architecture;
  return static_cast<double>(sizeof(float)) * (4 + (kind == Architecture::Kind::unet ? 14 : depth));
}

std::string Scheme::subject() const {
  return takes_model(method) ? "the model" : std::string(method_names[static_cast<int>(method)]);
}

}  // namespace multirung
