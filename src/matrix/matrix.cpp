#include <algorithm>
#include <cmath>
#include <limits>
#include <multirung/matrix.hpp>
#include <multirung/report.hpp>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>

#include "matrix/messages.hpp"
#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

void require_extents(Index rows, Index columns) {
  const std::string shape = "the matrix is " + shape_of(rows, columns);
  if (std::min(rows, columns) < 0) throw std::invalid_argument(shape + "; its extents cannot be negative");
  if (std::max(rows, columns) > std::numeric_limits<std::int32_t>::max() - (1 << 20)) {
    throw TooLargeError(shape + ", and the limit is 2.1e9 rows and columns");
  }
}

void require_entry(const Entry& entry, Index rows, Index columns) {
  if (entry.row < 0 || entry.row >= rows || entry.column < 0 || entry.column >= columns) {
    throw std::invalid_argument(name_of(entry.row, entry.column) + " lies outside a matrix of " +
                                shape_of(rows, columns));
  }
  if (!std::isfinite(entry.value)) throw std::invalid_argument(describe(entry) + "; it must be finite");
}

template <class Integer>
void require_starts(const CsrView<Integer>& view) {
  const auto& starts = view.starts;
  if (std::ssize(starts) != view.rows + 1 || starts.front() != 0 || !std::ranges::is_sorted(starts)) {
    throw std::invalid_argument("starts must hold " + std::to_string(view.rows + 1) +
                                " values, one more than there are rows, which begin at 0 and never fall");
  }
  if (starts.back() > std::min(std::ssize(view.indices), std::ssize(view.values))) {
    throw std::invalid_argument("starts ends at " + std::to_string(starts.back()) + ", but there are " +
                                std::to_string(view.indices.size()) + " indices and " +
                                std::to_string(view.values.size()) + " values");
  }
}

/// Rows that may be out of order, and may hold anything.
template <class Start, class Integer>
struct LooseRows {
  /// Refuses a bad entry. Returns whether the columns of every row rise.
  [[nodiscard]] bool check(const Team& team) const {
    const Index cost = 1 + starts[rows] / (4 * rows + 1);
    return team.share(rows, cost, [&](Index begin, Index end) { return count_falls(begin, end); }) == 0;
  }

  [[nodiscard]] Index count_falls(Index begin, Index end) const {
    const Index first = starts[begin];
    const Index last = starts[end];
    // These loops take no notice of rows, and so run on vectors.
    Index falls = 0;
    int is_bad = 0;
    for (Index k = first + 1; k < last; ++k) falls += indices[k] <= indices[k - 1] ? 1 : 0;
    for (Index k = first; k < last; ++k) is_bad |= indices[k] < 0 || indices[k] >= static_cast<Integer>(columns);
    for (Index k = first; k < last; ++k) is_bad |= !std::isfinite(values[k]);
    for (Index i = begin; i < end; ++i) {
      const Index own = starts[i];
      if (own > first && own < starts[i + 1] && indices[own] <= indices[own - 1]) --falls;
      for (Index k = own; is_bad != 0 && k < starts[i + 1]; ++k)
        require_entry({i, indices[k], values[k]}, rows, columns);
    }
    return falls;
  }

  /// Sorts each row, and adds up the entries in one place.
  [[nodiscard]] Matrix tidied(int threads) const {
    Matrix result = from_rows(rows, columns, starts[rows], threads, [&](Index i, RowWriter& writer) {
      for (Index k = starts[i]; k < starts[i + 1]; ++k) writer.add(static_cast<std::int32_t>(indices[k]), values[k]);
    });
    if (!std::ranges::all_of(result.values(), [](double sum) { return std::isfinite(sum); })) {
      throw std::invalid_argument("entries in one place of the matrix add up to more than double precision holds");
    }
    return result;
  }

  Index rows;
  Index columns;
  const Start* starts;
  const Integer* indices;
  const double* values;
};

template <class To, class From>
Buffer<To> converted(std::span<const From> values, const Team& team) {
  Buffer<To> result(std::ssize(values));
  team.share(result.size(), 1, [&](Index begin, Index end) {
    std::transform(values.begin() + begin, values.begin() + end, result.data() + begin,
                   [](From value) { return static_cast<To>(value); });
  });
  return result;
}

/// Keeps the order within each row. `for_each(visit)` calls `visit(row, column, value)` for each entry.
template <class ForEach>
Matrix::Arrays sorted_by_row(Index rows, Index columns, Index entries, const ForEach& for_each) {
  Matrix::Arrays arrays{columns, Buffer<Index>(rows + 1), Buffer<std::int32_t>(entries), Buffer<double>(entries)};
  Index* next = arrays.starts.data() + 1;
  for_each([&](Index row, Index, double) { ++next[row]; });
  std::exclusive_scan(next, next + rows, next, Index{0});
  for_each([&](Index row, Index column, double value) {
    arrays.indices[next[row]] = static_cast<std::int32_t>(column);
    arrays.values[next[row]++] = value;
  });
  return arrays;
}

Matrix from_entries(Index rows, Index columns, std::span<const Entry> entries, int threads) {
  require_extents(rows, columns);
  for (const Entry& entry : entries) require_entry(entry, rows, columns);
  Matrix::Arrays arrays = sorted_by_row(rows, columns, std::ssize(entries), [&](const auto& visit) {
    for (const Entry& entry : entries) visit(entry.row, entry.column, entry.value);
  });
  const LooseRows<Index, std::int32_t> loose{rows, columns, arrays.starts.data(), arrays.indices.data(),
                                             arrays.values.data()};
  return loose.check(Team(threads)) ? Matrix(std::move(arrays), threads) : loose.tidied(threads);
}

}  // namespace

Matrix::Matrix(Index rows, Index columns, std::span<const Entry> entries, int threads)
    : Matrix(from_entries(rows, columns, entries, threads)) {}

Matrix::Matrix(Arrays&& arrays, int threads)
    : owned_(std::make_shared<Arrays>(std::move(arrays))),
      starts_(owned_->starts.values()),
      indices_(owned_->indices.data()),
      values_(owned_->values.data()),
      columns_(owned_->columns),
      threads_(Team(threads).size()) {}

template <class Integer>
Matrix Matrix::read(const CsrView<Integer>& view, int threads, bool may_borrow) {
  const Team team(threads);
  require_extents(view.rows, view.columns);
  require_starts(view);
  const LooseRows<Integer, Integer> loose{view.rows, view.columns, view.starts.data(), view.indices.data(),
                                          view.values.data()};
  if (!loose.check(team)) return loose.tidied(threads);
  constexpr bool is_narrow = std::is_same_v<Integer, std::int32_t>;
  Arrays arrays{view.columns, converted<Index>(view.starts, team), {}, {}};
  const Index entries = view.starts.back();
  if (!may_borrow || !is_narrow) arrays.indices = converted<std::int32_t>(view.indices.first(entries), team);
  if (!may_borrow) arrays.values = converted<double>(view.values.first(entries), team);
  Matrix matrix(std::move(arrays), threads);
  if (may_borrow) matrix.values_ = view.values.data();
  if constexpr (is_narrow) {
    if (may_borrow) matrix.indices_ = view.indices.data();
  }
  return matrix;
}

template Matrix Matrix::read(const CsrView<std::int32_t>&, int, bool);
template Matrix Matrix::read(const CsrView<std::int64_t>&, int, bool);

Matrix Matrix::transposed() const {
  const auto for_each = [&](const auto& visit) {
    for (Index i = 0; i < rows(); ++i) {
      for (Index k = starts_[i]; k < starts_[i + 1]; ++k) visit(indices_[k], i, values_[k]);
    }
  };
  return {sorted_by_row(columns(), rows(), entries(), for_each), threads_};
}

}  // namespace multirung::sparse
