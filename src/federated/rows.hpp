// A client's own copy of its samples.
#pragma once

#include <multirung/federated.hpp>

#include "federated/row_passes.hpp"
#include "federated/term.hpp"

namespace multirung::federated {

/// It has only the columns that the client uses, and stores their zeros if that is faster.
class Rows {
 public:
  /// Column k of the site is the model's `columns[k]`. The model's columns lose their `centres`. If it has a column
  /// more than `features`, that is all ones.
  Rows(const Site& site, std::span<const std::int32_t> columns, const Vector& centres, Index features);

  [[nodiscard]] Index count() const { return std::ssize(starts_) - 1; }
  [[nodiscard]] Index width() const { return std::ssize(used_); }
  [[nodiscard]] Index entries() const { return starts_.back(); }
  /// The model's column for each of these.
  [[nodiscard]] const std::vector<Index>& used() const { return used_; }

  /// Calls `visit(column, value)`.
  template <class Visit>
  void for_each(Index i, const Visit& visit) const {
    const double* values = values_.data() + starts_[i];
    if (is_dense_) {
      for (Index k = 0, end = width(); k < end; ++k) visit(k, values[k]);
    } else {
      const std::int32_t* columns = columns_.data() + starts_[i];
      for (Index k = 0, end = starts_[i + 1] - starts_[i]; k < end; ++k) visit(columns[k], values[k]);
    }
  }

  [[nodiscard]] double dot(Index i, const double* x) const {
    double sum = 0;
    for_each(i, [&](Index k, double value) { sum += value * x[k]; });
    return sum;
  }

  /// x += weight * row i
  void add(Index i, double weight, double* x) const {
    for_each(i, [=](Index k, double value) { x[k] += weight * value; });
  }

  /// A run of rows that stays in the cache between its products.
  struct Batch {
    Index first;
    Index count;
  };
  static constexpr Index batch_size = 32;

  template <class Visit>
  void for_each_batch(const Visit& visit) const {
    for (Index first = 0; first < count(); first += batch_size)
      visit(Batch{first, std::min(batch_size, count() - first)});
  }

  /// z = rows x, where x has one output's weights after another's, and z one row's outputs after another's.
  void multiply(Batch batch, const double* x, Index outputs, double* z) const;
  /// x += rows^T z
  void add_transposed(Batch batch, const double* z, Index outputs, double* x) const;
  /// sum += rows^T diag(weights) rows
  void add_squares(Batch batch, const double* weights, DenseBlock sum) const;

  /// Of each column.
  [[nodiscard]] Vector mean_squares() const;

 private:
  [[nodiscard]] DenseRows dense(Batch batch) const {
    return {values_.data() + starts_[batch.first], batch.count, width()};
  }
  void keep_used_columns(Index all);

  std::vector<Index> starts_{0};
  std::vector<std::int32_t> columns_;
  std::vector<double> values_;
  std::vector<Index> used_;
  bool is_dense_ = false;
  const RowPasses* passes_ = &dispatch<RowPasses>();
};

}  // namespace multirung::federated
