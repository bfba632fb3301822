#include "mgnet/scores.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace multirung::mgnet {
namespace {

/// The chance that a sample of the class gets a higher probability of it than another sample does. A tie counts half.
double area_under_roc(const Predictions& predictions, std::span<const Index> labels, Index label) {
  std::vector<double> inside;
  std::vector<double> outside;
  for (Index sample = 0; sample < predictions.samples(); ++sample) {
    (labels[sample] == label ? inside : outside).push_back(predictions.logarithm(sample, label));
  }
  std::ranges::sort(inside);
  double wins = 0;
  for (const double value : outside) {
    const auto [tied, above] = std::ranges::equal_range(inside, value);
    wins += static_cast<double>(inside.end() - above) + 0.5 * static_cast<double>(above - tied);
  }
  return wins / static_cast<double>(inside.size() * outside.size());
}

}  // namespace

Predictions::Predictions(std::span<const float> logits, Index classes)
    : classes_(classes), logarithms_(logits.begin(), logits.end()) {
  for (Index sample = 0; sample < samples(); ++sample) {
    const std::span row(&logarithms_[sample * classes], classes);
    const Index best = likeliest(sample);
    const double highest = row[best];
    // The highest is kept out of the sum, so that near certainties stay apart.
    double others = 0;
    for (Index label = 0; label < classes; ++label) others += label == best ? 0 : std::exp(row[label] - highest);
    for (double& value : row) value = value - highest - std::log1p(others);
  }
}

Index Predictions::likeliest(Index sample) const {
  const double* row = &logarithms_[sample * classes_];
  return std::max_element(row, row + classes_) - row;
}

double accuracy(const Predictions& predictions, std::span<const Index> labels) {
  double right = 0;
  for (Index sample = 0; sample < predictions.samples(); ++sample) {
    right += predictions.likeliest(sample) == labels[sample] ? 1 : 0;
  }
  return right / static_cast<double>(labels.size());
}

Scores score(const Predictions& predictions, std::span<const Index> labels) {
  const Index classes = predictions.classes();
  Scores scores{.accuracy = accuracy(predictions, labels)};
  scores.confusion.assign(classes, std::vector<Index>(classes));
  for (Index sample = 0; sample < predictions.samples(); ++sample) {
    ++scores.confusion[labels[sample]][predictions.likeliest(sample)];
    scores.loss -= predictions.logarithm(sample, labels[sample]) / static_cast<double>(labels.size());
  }
  double present = 0;
  for (Index label = 0; label < classes; ++label) {
    const std::vector<Index>& row = scores.confusion[label];
    const double members = std::accumulate(row.begin(), row.end(), 0.0);
    if (members == 0) continue;
    ++present;
    scores.balanced_accuracy += static_cast<double>(row[label]) / members;
    scores.auc += area_under_roc(predictions, labels, label);
  }
  scores.balanced_accuracy /= present;
  scores.auc /= present;
  return scores;
}

}  // namespace multirung::mgnet
