#include "blackbox/null_space.hpp"

#include <algorithm>
#include <cmath>
#include <multirung/sparse.hpp>
#include <numeric>
#include <utility>

#include "backend/disjoint_sets.hpp"
#include "grid/frame.hpp"
#include "matrix/algebra.hpp"

namespace multirung::sparse {
namespace {

/// About sixteen roundings of single precision, all in one direction.
constexpr double excusable_imbalance = 1e-6;

[[noreturn]] void refuse_inconsistent(const std::string& evidence) {
  throw InconsistentError("the matrix is singular and b is not in its range, so there is no solution: " + evidence +
                          R"(; balance b, or pass imbalance="remove" (--imbalance remove) for least squares)");
}

bool is_null(const Matrix& A, const double* v) {
  constexpr double rounding = 1e-14;
  double products = 0;
  double terms = 0;
  for (Index i = 0; i < A.rows(); ++i) {
    const Matrix::Row row = A.row(i);
    const double weight = A.at(i, i) > 0 ? 1 / A.at(i, i) : 0;
    products += std::abs(dot(row, v)) * weight;
    for (Index k = 0; k < row.size; ++k) terms += std::abs(row.values[k] * v[row.columns[k]]) * weight;
  }
  return products <= rounding * terms;
}

}  // namespace

NullSpace::NullSpace(const Matrix& A, Survey& survey) : size_(A.rows()) {
  // Unknown i is member i + 1, and member 0 is the ground.
  DisjointSets sets(size_ + 1);
  for (Index i = 0; i < size_; ++i) {
    if (!survey.sum_vanishes[i]) sets.join(0, i + 1);
    const Matrix::Row row = A.row(i);
    for (Index k = 0; k < row.size && row.columns[k] < i; ++k) {
      if (row.values[k] != 0) sets.join(row.columns[k] + 1, i + 1);
    }
  }
  for (Index i = 0; i < size_; ++i) {
    const Index first = sets.find(i + 1) - 1;
    if (first < 0) continue;
    if (blocks_.empty()) block_of_ = Buffer<std::int32_t>(size_);
    if (first == i) blocks_.push_back({i, 0});
    block_of_[i] = first == i ? static_cast<std::int32_t>(blocks_.size()) : block_of_[first];
    ++blocks_[block_of_[i] - 1].size;
    survey.row_sums[i] = 0;
  }
}

void NullSpace::add(std::vector<double> vector) {
  const double before = norm(vector);
  project(vector.data());
  project(vector.data());  // Twice is enough.
  const double after = norm(vector);
  if (!(after > 1e-7 * before)) return;
  for (double& value : vector) value /= after;
  vectors_.push_back(std::move(vector));
}

void NullSpace::add_if_null(const Matrix& A, std::span<const double> candidates) {
  for (; !candidates.empty(); candidates = candidates.subspan(size_)) {
    if (is_null(A, candidates.data())) add({candidates.begin(), candidates.begin() + size_});
  }
}

void NullSpace::complete(const Factorisation& factors) {
  const Index missing = std::ssize(factors.grounded()) - dimension();
  if (missing <= 0) return;
  // Making them orthogonal takes the square of their number.
  if (constexpr double most_work = 2e9; missing > 64 && std::pow(missing, 2) * static_cast<double>(size_) > most_work) {
    unstored_ = missing;
    return;
  }
  // A block's constant makes up for one of its grounded unknowns.
  std::vector<bool> is_spared(blocks_.size() + 1);
  is_spared[0] = true;
  std::vector<double> room(factors.room());
  for (const Index unknown : factors.grounded()) {
    const Index block = blocks_.empty() ? 0 : block_of_[unknown];
    if (!is_spared[block]) {
      is_spared[block] = true;
      continue;
    }
    std::vector<double> vector(size_);
    vector[unknown] = 1;
    factors.solve(vector.data(), vector.data(), room.data());
    const double own = vector[unknown];
    for (double& value : vector) value /= own;
    add(std::move(vector));
  }
}

void NullSpace::remove_means(double* u) const {
  if (blocks_.empty()) return;
  std::vector<double> means(blocks_.size() + 1);
  for (Index i = 0; i < size_; ++i) means[block_of_[i]] += u[i];
  means[0] = 0;
  for (Index block = 0; block < blocks(); ++block) means[block + 1] /= static_cast<double>(blocks_[block].size);
  for (Index i = 0; i < size_; ++i) u[i] -= means[block_of_[i]];
}

void NullSpace::project(double* u) const {
  remove_means(u);
  for (const std::vector<double>& vector : vectors_) remove_component(vector, u);
}

double NullSpace::balance(double* b, Imbalance imbalance) const {
  if (dimension() == 0) return 0;
  const double length = norm({b, b + size_});
  std::vector<double> sums(blocks_.size() + 1);
  std::vector<double> sizes(blocks_.size() + 1);
  for (Index i = 0; i < block_of_.size(); ++i) {
    sums[block_of_[i]] += b[i];
    sizes[block_of_[i]] += std::abs(b[i]);
  }
  double largest = 0;
  for (std::size_t index = 1; const Block& block : blocks_) {
    const double sum = std::abs(sums[index]);
    const double share = sum > 0 ? sum / sizes[index] : 0;
    ++index;
    // Where b is a product with A, a block may hold nothing but rounding errors.
    if (share > excusable_imbalance && sum > 1e-14 * length && imbalance == Imbalance::refuse) {
      const std::string first = std::to_string(block.first);
      if (block.size == 1) refuse_inconsistent("row " + first + " is empty, and b[" + first + "] is not 0");
      refuse_inconsistent("the " + std::to_string(block.size) + " rows connected to row " + first +
                          " each sum to 0, but b has an imbalance there of " + format_number(share, 2));
    }
    largest = std::max(largest, share);
  }
  remove_means(b);
  double lost = 0;
  for (const std::vector<double>& vector : vectors_) lost = std::hypot(lost, remove_component(vector, b));
  if (lost > excusable_imbalance * length && imbalance == Imbalance::refuse) {
    refuse_inconsistent(format_number(lost / length, 2) + " of b lies along the null vectors, which number " +
                        std::to_string(dimension()));
  }
  // What is left of a b that lay mostly in the null space is unbalanced again, by the rounding of that part.
  project(b);
  if (norm({b, b + size_}) <= 1e-14 * length) std::fill_n(b, size_, 0);
  return std::max(largest, lost > 0 ? lost / length : 0);
}

}  // namespace multirung::sparse
