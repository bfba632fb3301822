// What a classifier says of some samples, and how right it is.
#pragma once

#include <multirung/field.hpp>
#include <span>
#include <vector>

namespace multirung::mgnet {

class Predictions {
 public:
  /// A row of logits for each sample.
  Predictions(std::span<const float> logits, Index classes);

  [[nodiscard]] Index samples() const { return std::ssize(logarithms_) / classes_; }
  [[nodiscard]] Index classes() const { return classes_; }
  /// Of the probability, which is the softmax.
  [[nodiscard]] double logarithm(Index sample, Index label) const { return logarithms_[sample * classes_ + label]; }
  [[nodiscard]] Index likeliest(Index sample) const;

 private:
  Index classes_;
  std::vector<double> logarithms_;
};

/// From 0 to 1, or NaN without samples.
double accuracy(const Predictions& predictions, std::span<const Index> labels);

struct Scores {
  double accuracy = 0;
  /// The mean of the accuracies within each class that has samples.
  double balanced_accuracy = 0;
  /// The area under the ROC curve of each class against the rest, averaged likewise. NaN with one class.
  double auc = 0;
  /// The mean cross-entropy.
  double loss = 0;
  /// Entry [a][b] counts the samples of class a that were taken for b.
  std::vector<std::vector<Index>> confusion{};
};

Scores score(const Predictions& predictions, std::span<const Index> labels);

}  // namespace multirung::mgnet
