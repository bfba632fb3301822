#include "federated/run.hpp"

#include <cmath>
#include <iomanip>

#include "federated/refuse.hpp"

namespace multirung::federated {
namespace {

/// What a certificate is relative to may be 0. It is taken to be at least this share of its size at the start.
constexpr double least_reference = 1e-3;

void write_nothing(Client& /*client*/, const Letter& /*letter*/) {}

}  // namespace

Run::Run(Federation& federation, ConvexProblem problem, const Options& options)
    : federation_(federation),
      problem_(std::move(problem)),
      options_(options),
      tolerance_(options.tol.value_or(problem_.is_smooth ? 1e-7 : 1e-5)),
      max_rounds_(
          options.max_rounds.value_or(options.method == "dualfl" || options.method == "sgd" ? 10'000 : 1'000'000)) {
  result_.clients = std::ssize(federation.members());
  result_.objective = result_.certificate = NAN;
  result_.model = std::move(problem_.model);
  problem_.publish(problem_.start, result_.model);
}

Result Run::complete(void (*method)(Run&)) {
  try {
    const Vector mean = federation_.mean(size() + 1, [&](Client& client, Letter& letter) {
      const Vector start = client.restricted(problem_.start);
      client.extend(client.term->curvature(start), letter);
      letter[size()] = client.term->room(start);
    });
    if (!mean.allFinite()) refuse("the objective or its curvature overflows at the start; scale the values down");
    scales_ = (mean.head(size()) + problem_.penalty).unaryExpr([](double scale) { return scale > 0 ? scale : 1; });
    room_ = mean[size()];
    method(*this);
  } catch (const ClientFailure& failure) {
    result_.reason = "client-failed";
    explanation_ = failure.what();
  }
  if (!result_.model.converged && result_.is_worse_than_start()) {
    result_.objective = lowest_.objective;
    result_.certificate = lowest_.certificate;
    problem_.publish(lowest_theta_, result_.model);
  }
  result_.rounds = federation_.rounds();
  result_.bytes = federation_.bytes();
  if (!result_.model.converged) throw Unfinished(explanation_, std::move(result_));
  return std::move(result_);
}

double Run::dual_norm(const Vector& gradient) const {
  return std::sqrt((gradient.array().square() / scales_.array()).sum());
}

double Run::smoothness() {
  const double L = federation_.greatest([](Client& client) { return client.term->smoothness(); }) + options_.l2;
  return *(result_.smoothness = L > 0 ? L : 1);
}

Vector Run::unshifted(Vector theta) const {
  auto blocks = Eigen::MatrixXd::Map(theta.data(), size() / problem_.blocks, problem_.blocks);
  if (blocks.cols() > 1) blocks.colwise() -= Vector(blocks.rowwise().mean());
  return theta;
}

Run::Measured Run::exchange(const Vector& theta, Index length, FunctionRef<void(Client&, Letter&)> write) {
  const Vector mean = federation_.mean(2 + size() + length, [&](Client& client, Letter& letter) {
    Letter rest = letter.tail(length);
    write(client, rest);
    Vector gradient;
    const auto [value, slack] = client.term->evaluate(client.restricted(theta), gradient);
    letter.head<2>() << value, slack;
    client.extend(gradient, letter.segment(2, size()));
  });
  const Vector least = unshifted(theta);
  const Vector pull = problem_.penalty.cwiseProduct(least);
  return {{mean[0] + pull.dot(least) / 2, mean[1]}, mean.segment(2, size()) + pull, mean.tail(length)};
}

Vector Run::round(const Vector& theta, Index length, FunctionRef<void(Client&, Letter&)> write) {
  Measured found = exchange(theta, length, write);
  gradient_ = std::move(found.gradient);
  record(unshifted(theta), found.objective);
  return std::move(found.mean);
}

void Run::measure(const Vector& theta) { round(theta, 0, &write_nothing); }

double Run::evaluate(const Vector& theta, Vector& gradient) {
  Measured found = exchange(theta, 0, &write_nothing);
  gradient = std::move(found.gradient);
  return found.objective.value;
}

double Run::certificate(const Vector& theta, const Term::Value& objective) const {
  const auto relative = [](double size, double reference) { return size == 0 ? 0 : size / reference; };
  if (problem_.is_smooth) {
    // |theta - theta*| <= |grad F| / l2, so the gradient is set against that of the penalty.
    const double pull = dual_norm(problem_.penalty.cwiseProduct(theta));
    return relative(dual_norm(gradient_), std::max(pull, least_reference * std::sqrt(2 * room_)));
  }
  // F - F* <= slack + sum(g^2 / (2 l2)) over the penalised coordinates + <g, theta - theta*> over the others. The last
  // takes theta* to be within theta's own length, or within a margin of 1.
  const auto is_free = problem_.penalty.array() == 0;
  const double penalised = is_free.select(0, gradient_.array().square() / (2 * problem_.penalty.array())).sum();
  const double reach = std::sqrt(is_free.select(scales_.array() * theta.array().square(), 0).sum());
  const double gap = objective.slack + penalised + dual_norm(is_free.select(gradient_, 0)) * std::max(reach, 1.0);
  return relative(gap, std::max(objective.value, least_reference * room_));
}

void Run::record(const Vector& theta, const Term::Value& objective) {
  const Step step{federation_.rounds(), federation_.bytes(), objective.value, certificate(theta, objective),
                  std::chrono::duration<double>(std::chrono::steady_clock::now() - began_).count()};
  if (!std::isfinite(step.objective) || !gradient_.allFinite()) {
    return stop("diverged", options_.step ? "The objective is no longer finite; take a smaller step"
                                          : "The objective is no longer finite");
  }
  static_cast<Step&>(result_) = result_.history.emplace_back(step);
  problem_.publish(theta, result_.model);
  if (step.objective < lowest_.objective) {
    lowest_ = step;
    lowest_theta_ = theta;
  }
  judge();
  if (options_.monitor) options_.monitor(result_);
}

void Run::judge() {
  constexpr double gain = 1e-3;
  constexpr Index least_patience = 1000;
  if (result_.certificate < (1 - gain) * best_.certificate) {
    best_.certificate = result_.certificate;
    best_.rounds = result_.rounds;
  }
  if (result_.objective < best_.objective - gain * std::abs(result_.objective)) {
    best_.objective = result_.objective;
    best_.rounds = result_.rounds;
  }
  if (result_.objective < problem_.separable_below) {
    stop("separable", "This model separates the classes, so without a penalty there is no best one; give l2 > 0");
  } else if (result_.certificate <= tolerance_) {
    result_.reason = "converged";
    result_.model.converged = true;
  } else if (result_.rounds >= max_rounds_) {
    stop("max-rounds", "Allow more rounds, or give a larger l2 or tolerance");
  } else if (result_.rounds - best_.rounds > std::max(least_patience, best_.rounds)) {
    stop("stalled", options_.method == "fedavg" ? "FedAvg's clients drift apart where their data differ; use dualfl"
                                                : "Later rounds brought no gain; give a larger l2 or tolerance");
  }
}

void Run::stop(std::string reason, const std::string& explanation) {
  explanation_ = sentence(options_.method, " did not converge (", reason, "): after ", federation_.rounds(),
                          " rounds the certificate is ", std::setprecision(2), result_.certificate,
                          ", for a tolerance of ", tolerance_, ". ", explanation);
  result_.reason = std::move(reason);
}

}  // namespace multirung::federated
