#include "federated/rows.hpp"

#include <cmath>

namespace multirung::federated {

Rows::Rows(const Site& site, std::span<const std::int32_t> columns, const Vector& centres, Index features) {
  // What a constant column keeps of the rounding in its mean.
  constexpr double rounding = 1e-13;
  std::vector<Index> centred;
  for (Index k = 0; k < features; ++k) {
    if (centres[k] != 0) centred.push_back(k);
  }
  Index most_entries = 0;
  for (Index i = 0; i < site.size(); ++i)
    most_entries += std::min(site.row(i).size + std::ssize(centred), features) + 1;
  columns_.reserve(most_entries);
  values_.reserve(most_entries);
  const auto append = [&](Index column, double value) {
    if (std::abs(value) <= rounding * std::abs(centres[column])) return;
    columns_.push_back(static_cast<std::int32_t>(column));
    values_.push_back(value);
  };
  Vector held = Vector::Zero(features);
  for (Index i = 0; i < site.size(); ++i) {
    const sparse::Matrix::Row row = site.row(i);
    for (Index k = 0; k < row.size; ++k) {
      const Index column = columns[row.columns[k]];
      if (centres[column] == 0) {
        append(column, row.values[k]);
      } else {
        held[column] = row.values[k];
      }
    }
    for (const Index column : centred) append(column, std::exchange(held[column], 0) - centres[column]);
    if (centres.size() > features) append(features, 1);
    starts_.push_back(std::ssize(values_));
  }
  keep_used_columns(centres.size());
}

void Rows::keep_used_columns(Index all) {
  std::vector<std::int32_t> place(all);
  for (const std::int32_t column : columns_) place[column] = 1;
  for (Index column = 0; column < all; ++column) {
    if (std::exchange(place[column], static_cast<std::int32_t>(width())) != 0) used_.push_back(column);
  }
  for (std::int32_t& column : columns_) column = place[column];
  if (4 * entries() < count() * width()) return;

  std::vector<double> dense(count() * width());
  for (Index i = 0; i < count(); ++i) add(i, 1, dense.data() + i * width());
  for (Index i = 0; i <= count(); ++i) starts_[i] = i * width();
  values_ = std::move(dense);
  columns_ = std::vector<std::int32_t>();
  is_dense_ = true;
}

void Rows::multiply(Batch batch, const double* x, Index outputs, double* z) const {
  if (is_dense_) return passes_->multiply(dense(batch), x, outputs, z);
  for (Index c = 0; c < outputs; ++c) {
    for (Index i = 0; i < batch.count; ++i) z[i * outputs + c] = dot(batch.first + i, x + c * width());
  }
}

void Rows::add_transposed(Batch batch, const double* z, Index outputs, double* x) const {
  if (is_dense_) return passes_->add_transposed(dense(batch), z, outputs, {x, width()});
  for (Index c = 0; c < outputs; ++c) {
    for (Index i = 0; i < batch.count; ++i) add(batch.first + i, z[i * outputs + c], x + c * width());
  }
}

void Rows::add_squares(Batch batch, const double* weights, DenseBlock sum) const {
  Vector scaled(is_dense_ ? batch.count * width() : 0);
  for (Index i = 0; i < batch.count; ++i) {
    if (is_dense_) {
      scaled.segment(i * width(), width()) = weights[i] * Vector::Map(dense(batch).values + i * width(), width());
    } else {
      for_each(batch.first + i, [&](Index k, double value) { add(batch.first + i, weights[i] * value, &sum(0, k)); });
    }
  }
  if (is_dense_) passes_->add_transposed(dense(batch), scaled.data(), width(), sum);
}

Vector Rows::mean_squares() const {
  Vector sums = Vector::Zero(width());
  for (Index i = 0; i < count(); ++i) for_each(i, [&](Index k, double value) { sums[k] += value * value; });
  return sums / static_cast<double>(count());
}

}  // namespace multirung::federated
