// What a fitted model says of samples.
#include <numeric>

#include "federated/agreement.hpp"
#include "federated/losses.hpp"

namespace multirung::federated {
namespace {

/// An output's weights, and then any intercept.
std::span<const double> output_of(const LinearModel& model, Index output) {
  const Index width = model.features + (model.has_intercept ? 1 : 0);
  if (std::ssize(model.theta) != width * model.outputs()) refuse("theta does not have the model's size");
  return std::span(model.theta).subspan(output * width, width);
}

double mean_square_about_mean(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double sum = 0;
  for (const double value : values) sum += (value - mean) * (value - mean);
  return sum / count;
}

}  // namespace

std::vector<double> LinearModel::scores(const Site& samples) const {
  const std::vector<std::int32_t> columns = columns_in(*this, samples);
  const Index count = outputs();
  std::vector<double> all(samples.size() * count);
  for (Index output = 0; output < count; ++output) {
    const std::span<const double> weights = output_of(*this, output);
    for (Index i = 0; i < samples.size(); ++i) {
      const sparse::Matrix::Row row = samples.row(i);
      double score = has_intercept ? weights.back() : 0;
      for (Index k = 0; k < row.size; ++k) {
        if (const Index column = columns[row.columns[k]]; column >= 0) score += row.values[k] * weights[column];
      }
      if (!std::isfinite(score)) refuse("the score of sample ", i, " overflows");
      all[i * count + output] = score;
    }
  }
  return all;
}

std::vector<double> LinearModel::predict(std::span<const double> scores) const {
  if (classes.empty()) return {scores.begin(), scores.end()};
  std::vector<double> places;
  for (Index first = 0, count = outputs(); first < std::ssize(scores); first += count) {
    const auto z = scores.subspan(first, count);
    places.push_back(count > 1 ? static_cast<double>(std::ranges::max_element(z) - z.begin()) : z[0] > 0 ? 1 : 0);
  }
  return places;
}

std::vector<double> LinearModel::probabilities(std::span<const double> scores) const {
  if (loss != "logistic" && loss != "softmax") refuse("a model with the loss '", loss, "' has no probabilities");
  std::vector<double> all;
  for (const double score : scores) {
    if (loss == "logistic") all.push_back(0);
    all.push_back(score);
  }
  for (std::size_t first = 0; first < all.size(); first += classes.size()) {
    softmax(std::span(all).subspan(first, classes.size()));
  }
  return all;
}

LinearModel::Evaluation LinearModel::evaluate(const Site& samples) const {
  check_site(samples);
  const std::vector<double> targets = targets_in(*this, samples);
  std::vector<double> z = scores(samples);
  const std::vector<double> predicted = predict(z);
  const Loss kind = loss_named(loss);
  LossSum sum;
  double hits = 0;
  for (Index i = 0, count = outputs(); i < samples.size(); ++i) {
    differentiate(kind, std::span(z).subspan(i * count, count), targets[i], sum);
    hits += predicted[i] == targets[i] ? 1 : 0;
  }
  const double losses = sum.total();
  double squares = 0;
  for (Index output = 0; output < outputs(); ++output) {
    for (const double weight : output_of(*this, output).first(features)) squares += weight * weight;
  }
  const auto count = static_cast<double>(samples.size());
  const double score = classes.empty() ? 1 - 2 * losses / count / mean_square_about_mean(targets) : hits / count;
  return {losses / count, losses / count + l2 * squares / 2, score};
}

}  // namespace multirung::federated
