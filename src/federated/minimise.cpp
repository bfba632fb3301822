// The choice of method, and the caller's own objectives.
#include <array>
#include <cmath>
#include <multirung/report.hpp>
#include <numeric>

#include "federated/methods.hpp"
#include "federated/refuse.hpp"
#include "federated/smooth_term.hpp"

namespace multirung::federated {
namespace {

struct NamedMethod {
  std::string_view name;
  void (*run)(Run&);
  bool is_dual = false;
};

constexpr std::array named_methods{NamedMethod{"dualfl", dualfl, true},
                                   NamedMethod{"dualfl-published", dualfl_published, true},
                                   NamedMethod{"scaffnew", scaffnew},
                                   NamedMethod{"scaffold", scaffold},
                                   NamedMethod{"fedavg", fedavg},
                                   NamedMethod{"gd", gradient_descent},
                                   NamedMethod{"sgd", stochastic_gradient_descent},
                                   NamedMethod{"psc", parallel_subspace_correction},
                                   NamedMethod{"ssc", successive_subspace_correction}};

const NamedMethod& method_named(std::string_view name) {
  std::string names;
  for (const NamedMethod& method : named_methods) {
    if (method.name == name) return method;
    names.append(names.empty() ? "" : ", ").append(method.name);
  }
  refuse("method is '", name, "'; use one of ", names);
}

class OwnTerm final : public SmoothTerm {
 public:
  OwnTerm(const Objective& objective, Vector start)
      : objective_(objective), start_(std::move(start)), smoothness_(objective.smoothness) {}

  Vector curvature(const Vector& x) override { return Vector::Constant(x.size(), smoothness()); }

  double smoothness() override {
    if (smoothness_) return *smoothness_;
    Vector here;
    evaluate(start_, here);
    const double h = 1e-6 * (1 + start_.norm());
    const auto hessian = [&](const Vector& v) {
      Vector there;
      evaluate(start_ + h * v, there);
      return Vector((there - here) / h);
    };
    const double measured = largest_eigenvalue(start_.size(), hessian, 1e-4);
    return *(smoothness_ = measured > 0 ? measured : 1);
  }

  double room(const Vector& x) override {
    Vector gradient;
    evaluate(x, gradient);
    return gradient.squaredNorm() / (2 * smoothness());
  }

  /// Unknown, and so taken to be worth a thread.
  [[nodiscard]] Index cost() const override { return Index{1} << 30; }

 private:
  void differentiate_at(Point& point) override {
    auto& [x, gradient, value] = point;
    gradient.setZero(x.size());
    value = objective_.evaluate(std::span(x.data(), x.size()), std::span(gradient.data(), x.size()));
    if (value == INFINITY) {
      gradient.setConstant(NAN);  // A trial step has overflowed, and will be shortened.
    } else if (!std::isfinite(value) || !gradient.allFinite()) {
      throw std::runtime_error("its value or its gradient is not finite");
    }
  }

  const Objective& objective_;
  Vector start_;
  std::optional<double> smoothness_;
};

void require_positive(std::string_view name, std::optional<double> value) {
  if (value && !(*value > 0 && std::isfinite(*value))) refuse(name, " is ", *value, "; it must be positive");
}

}  // namespace

void check_options(const Options& options) {
  const NamedMethod& method = method_named(options.method);
  if (!(options.l2 >= 0 && std::isfinite(options.l2))) refuse("l2 is ", options.l2, "; it must be 0 or more");
  require_positive("the tolerance", options.tol);
  require_positive("the limit on rounds", options.max_rounds);
  require_positive("the step", options.step);
  require_positive("the number of local steps", options.local_steps);
  require_positive("the number of blocks", options.blocks);
  if (options.step && (method.is_dual || method.name == "ssc")) refuse(method.name, " takes no step; leave it out");
  const auto real = [](auto count) { return static_cast<double>(count); };
  options.ranks.require_same("their options",
                             std::array{real(&method - named_methods.data()), options.l2, options.tol.value_or(0),
                                        real(options.max_rounds.value_or(0)), options.step.value_or(0),
                                        real(options.local_steps), real(options.blocks), real(options.seed)});
}

void check_size(const Federation& federation, Index size) {
  constexpr double vectors_of_a_client = 4;
  constexpr double vectors_of_the_server = 30;
  const double vectors = vectors_of_a_client * static_cast<double>(federation.members().size()) + vectors_of_the_server;
  if (const double bytes = vectors * static_cast<double>(size) * sizeof(double); bytes > memory_limit()) {
    throw TooLargeError(sentence("a model of ", size, " numbers on ", federation.members().size(), " clients needs ",
                                 format_bytes(bytes), ", and there are ", format_bytes(memory_limit())));
  }
}

Result solve(Federation& federation, ConvexProblem problem, const Options& options) {
  const NamedMethod& method = method_named(options.method);
  if (!problem.is_smooth && !method.is_dual) refuse(method.name, " needs a smooth loss; for the hinge use dualfl");
  return Run(federation, std::move(problem), options).complete(method.run);
}

Result minimise(std::span<const Objective> objectives, std::span<const double> start, const Options& options) {
  return Ranks(options.ranks).together([&] {
    check_options(options);
    const Vector theta = Vector::Map(start.data(), std::ssize(start));
    if (start.empty() || !theta.allFinite()) refuse("the start must have one or more values, all finite");
    options.ranks.require_same("their start", start);
    std::vector<Federation::Member> members;
    for (const Objective& objective : objectives) {
      require_positive("the smoothness", objective.smoothness);
      members.push_back({"", objective.weight});
    }
    Federation federation(members, options);
    check_size(federation, theta.size());
    federation.each([&](Client& client) {
      client.term = std::make_unique<OwnTerm>(objectives[client.place], theta);
      client.support.resize(start.size());
      std::ranges::iota(client.support, 0);
    });
    return solve(federation, {theta, Vector::Constant(theta.size(), options.l2)}, options);
  });
}

}  // namespace multirung::federated
