// Convex objectives whose terms stay with their clients, and linear models of rows that stay at their sites.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <multirung/block.hpp>
#include <multirung/matrix.hpp>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace multirung::federated {

using Strings = std::vector<std::string>;

/// A row for each sample.
class Features {
 public:
  Features(sparse::Matrix matrix);
  /// A view of values in C order, which `owner` may keep alive. Throws std::invalid_argument unless all are finite.
  Features(std::span<const double> values, Index rows, Index columns, std::shared_ptr<const void> owner = {});

  [[nodiscard]] bool is_sparse() const { return matrix_.has_value(); }
  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  [[nodiscard]] sparse::Matrix::Row row(Index i) const {
    return matrix_ ? matrix_->row(i) : sparse::Matrix::Row{all_columns_.data(), values_ + i * columns_, columns_};
  }

 private:
  std::optional<sparse::Matrix> matrix_;
  const double* values_ = nullptr;
  std::shared_ptr<const void> owner_;
  std::vector<std::int32_t> all_columns_;
  Index rows_;
  Index columns_;
};

/// What columns and labels mean.
struct Schema {
  /// Empty for a regression.
  Strings classes{};
  /// "text", "number" or "boolean". A model's classes are sorted as such.
  std::string label_type = "text";
  /// If columns have names, they are matched by them.
  Strings feature_names{};
  /// For LIBSVM, whose indices are taken as the columns: 0 if that index occurs, and else 1.
  std::optional<int> first_index{};
  /// Where a table had its labels.
  std::string label_column{};
};

/// One client's samples. Sites may differ in their classes, and sparse ones in their width.
struct Site : Schema {
  Site(Features its_features, std::vector<double> its_targets, Schema schema = {})
      : Schema(std::move(schema)), features(std::move(its_features)), targets(std::move(its_targets)) {}

  [[nodiscard]] Index size() const { return chosen ? std::ssize(*chosen) : features.rows(); }
  [[nodiscard]] sparse::Matrix::Row row(Index i) const { return features.row(chosen ? (*chosen)[i] : i); }

  Features features;
  /// For each sample, its value or the place of its class in `classes`.
  std::vector<double> targets;
  /// The rows of `features` that are this site's, if not all are.
  std::optional<std::vector<Index>> chosen{};
  /// For messages.
  std::string name{};
};

/// Shares a site's rows among clients, given the number of each row's.
std::vector<Site> group(const Site& whole, std::span<const Index> clients);

/// Likewise. "even" deals them in turn. "label" sorts them by label and cuts them into equal
/// runs; or, if there are as many clients as classes, gives each a class.
std::vector<Site> split(const Site& whole, Index clients, std::string_view how);

struct LinearModel : Schema {
  /// From the contents of a model file. Throws std::invalid_argument, naming the line.
  static LinearModel parse(std::string_view text);
  [[nodiscard]] static bool has_signature(std::string_view text);
  [[nodiscard]] std::string text() const;

  /// One for each class under softmax or past two classes, and else one, which is positive for the second class.
  [[nodiscard]] Index outputs() const { return loss == "softmax" || classes.size() > 2 ? std::ssize(classes) : 1; }
  /// `outputs()` for each sample. A sparse feature past the model's last has no weight.
  [[nodiscard]] std::vector<double> scores(const Site& samples) const;
  /// For each sample, its value or the place of its class in `classes`.
  [[nodiscard]] std::vector<double> predict(std::span<const double> scores) const;
  /// Of each class, for each sample. Only logistic and softmax models have them.
  [[nodiscard]] std::vector<double> probabilities(std::span<const double> scores) const;

  struct Evaluation {
    double mean_loss;
    /// With the penalty.
    double objective;
    /// The accuracy, or R^2 for a regression.
    double score;
  };
  [[nodiscard]] Evaluation evaluate(const Site& samples) const;

  std::string loss{};
  double l2 = 0;
  bool has_intercept = true;
  bool converged = false;
  Index features = 0;
  /// For each output, its weights and then any intercept.
  std::vector<double> theta{};
};

/// The state at one iterate.
struct Step {
  /// So far, with those that measured this iterate.
  Index rounds = 0;
  /// To and from all clients, at 8 for a number.
  Index bytes = 0;
  double objective = 0;
  /// The relative gradient of the whole objective, or for the hinge its relative duality gap. See docs/federated.md.
  double certificate = 0;
  double seconds = 0;
};

struct Result : Step {
  [[nodiscard]] bool is_worse_than_start() const { return !history.empty() && objective > history.front().objective; }

  /// "converged", "max-rounds", "stalled", "diverged", "separable" or "client-failed". Empty while it runs.
  std::string reason;
  Index clients = 0;
  /// The greatest of the clients' Lipschitz constants, with l2, if the method needed it.
  std::optional<double> smoothness;
  /// From the start on.
  std::vector<Step> history;
  /// The last iterate; or the best, if the run fell short and ended worse than it began. `minimise` sets only `theta`
  /// and `converged`.
  LinearModel model;
};

/// The run ended short of its tolerance.
class Unfinished : public std::runtime_error {
 public:
  Unfinished(const std::string& message, Result result)
      : std::runtime_error(message), result_(std::make_shared<const Result>(std::move(result))) {}
  [[nodiscard]] const Result& result() const { return *result_; }

 private:
  std::shared_ptr<const Result> result_;
};

struct Options {
  /// "dualfl", "dualfl-published", "scaffnew", "scaffold", "fedavg", "gd", "sgd", "psc" or "ssc".
  std::string method = "dualfl";
  /// The objective gains (l2 / 2) |theta|^2, without the intercepts.
  double l2 = 1e-3;
  /// For the certificate. By default 1e-7, or 1e-5 for the hinge.
  std::optional<double> tol{};
  /// By default 10,000 for "dualfl" and "sgd", and 1,000,000 for the others.
  std::optional<Index> max_rounds{};
  /// The gradient methods' step, by default 1 / L; or tau of "psc", by default 1 / subspaces.
  std::optional<double> step{};
  /// In a round of "fedavg" or "scaffold".
  int local_steps = 10;
  /// For "psc" and "ssc": the columns of each span a subspace. Without any, theta is cut into `blocks`.
  std::vector<sparse::Matrix> subspaces{};
  int blocks = 4;
  /// For "scaffnew" and "sgd".
  std::uint64_t seed = 0;
  /// 0 takes OpenMP's default. No result depends on it, nor on which rank has which clients.
  int threads = 0;
  /// Each rank gives its own clients, if any, and the same options. All get the result, or all throw.
  Communicator ranks{};
  /// Called on the calling thread at each iterate. It cancels the work by throwing.
  std::function<void(const Result&)> monitor{};
};

struct Task {
  /// "squares", "logistic", "softmax" or "hinge". By default squares without classes, logistic for two, else softmax.
  /// Past two classes, the hinge is the sum of each class's against the rest.
  std::string loss{};
  bool intercept = true;
  /// The objective is then the mean of the sites' mean losses, in place of the mean over all rows.
  bool equal_weights = false;
};

/// Throws std::invalid_argument for bad input, and Unfinished unless it converges.
Result fit(std::span<const Site> sites, const Task& task = {}, const Options& options = {});

/// A client's own convex and differentiable function.
struct Objective {
  /// Returns the value and sets the gradient. Those of different clients may run at once.
  std::function<double(std::span<const double> theta, std::span<double> gradient)> evaluate;
  double weight = 1;
  /// A Lipschitz constant of the gradient. By default it is measured at the start.
  std::optional<double> smoothness{};
};

/// Minimises the weighted mean of the objectives, plus the penalty. It throws as `fit` does.
Result minimise(std::span<const Objective> objectives, std::span<const double> start, const Options& options = {});

}  // namespace multirung::federated
