// The refusal of matrices that cannot be symmetric positive semi-definite, as far as single entries show it.
#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <optional>
#include <stdexcept>

#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "matrix/rows.hpp"

namespace multirung::sparse {
namespace {

/// Of an entry over the geometric mean of its two diagonal entries: a few roundings of single precision.
constexpr double entry_tolerance = 3e-7;

struct Findings {
  void operator+=(const Findings& part) {
    unseen += part.unseen;
    if (!too_large) too_large = part.too_large;
  }

  /// Entries of the other triangle that were nobody's mirror image.
  Index unseen = 0;
  /// An entry whose square exceeds the product of its two diagonal entries.
  std::optional<Entry> too_large;
};

/// As the rows are taken in turn, each is asked for its entries in turn. So the next is remembered, for recent rows.
class Mirrors {
 public:
  explicit Mirrors(const Matrix& A) : A_(A) {}

  double of(Index i, Index j) {
    const Matrix::Row row = A_.row(j);
    std::uint8_t& next = next_[j % std::ssize(next_)];
    Index k = next;
    const auto is_at = [&](Index place) { return place < row.size && row.columns[place] == i; };
    if (!is_at(k)) k = is_at(0) ? 0 : std::lower_bound(row.columns, row.columns + row.size, i) - row.columns;
    next = static_cast<std::uint8_t>(k + 1);
    return is_at(k) ? row.values[k] : 0;
  }

 private:
  const Matrix& A_;
  std::array<std::uint8_t, 8192> next_{};
};

[[noreturn]] void refuse_unsymmetric(const Matrix& A, Index i, Index j) {
  Index above = 0;
  Index below = 0;
  for (Index row = 0; row < A.rows(); ++row) {
    const Matrix::Row entries = A.row(row);
    for (Index k = 0; k < entries.size; ++k) {
      if (entries.values[k] != 0 && entries.columns[k] != row) ++(entries.columns[k] > row ? above : below);
    }
  }
  throw std::invalid_argument(
      "the matrix is not symmetric: " + describe({i, j, A.at(i, j)}) + " but " + describe({j, i, A.at(j, i)}) +
      (above == 0 || below == 0
           ? R"(; it holds only one triangle, so add the other, or label its file "symmetric" and not "general")"
           : "; use GMRES or an LU factorisation, or if rows were cleared for fixed values, clear their columns too"));
}

/// Compares an entry with its mirror image, and with the geometric mean of its two diagonal entries.
inline void compare(const Matrix& A, const Entry& entry, double mirrored, double mean, Findings& findings) {
  const double size = std::abs(entry.value);
  if (std::abs(entry.value - mirrored) > entry_tolerance * std::max(mean, size))
    refuse_unsymmetric(A, entry.row, entry.column);
  if (size > (1 + entry_tolerance) * mean && !findings.too_large) findings.too_large = entry;
  findings.unseen -= mirrored != 0 ? 1 : 0;
}

/// `roots` are those of the diagonal.
template <bool upper>
Findings compare_triangle(const Matrix& A, const double* roots) {
  return share_rows(A, [&](Index begin, Index end) {
    Findings findings;
    Mirrors mirrors(A);
    for (Index i = begin; i < end; ++i) {
      const Matrix::Row row = A.row(i);
      for (Index k = 0; k < row.size; ++k) {
        const Index j = row.columns[k];
        if (upper ? j > i : j < i) {
          compare(A, {i, j, row.values[k]}, mirrors.of(i, j), roots[i] * roots[j], findings);
        } else if (j != i && row.values[k] != 0) {
          ++findings.unseen;
        }
      }
    }
    return findings;
  });
}

}  // namespace

void require_symmetric(const Matrix& A) {
  const std::atomic_ref has_passed(A.owned_->has_proved_symmetric);
  if (has_passed) return;
  require_square(A);
  const Buffer<double> diagonal = diagonal_of(A);
  const auto [least, most] = std::minmax_element(diagonal.data(), diagonal.data() + A.rows());
  const Index i = least - diagonal.data();
  const bool is_negative = A.rows() > 0 && *least < 0;
  const bool is_positive = A.rows() > 0 && *most > 0;
  double* roots = diagonal.data();
  std::transform(roots, roots + A.rows(), roots, [](double entry) { return std::sqrt(std::abs(entry)); });
  Findings findings = compare_triangle<true>(A, roots);
  if (findings.unseen != 0) findings += compare_triangle<false>(A, roots);
  if (is_negative && is_positive) refuse_indefinite(describe({i, i, A.at(i, i)}));
  if (is_negative) {
    throw std::invalid_argument("the matrix is not positive definite: " + describe({i, i, A.at(i, i)}) +
                                ", and no diagonal entry is positive; solve -A u = -b");
  }
  if (const std::optional<Entry>& entry = findings.too_large) {
    const auto own = [&](Index j) { return describe({j, j, A.at(j, j)}); };
    refuse_indefinite(describe(*entry) + ", while " + own(entry->row) + " and " + own(entry->column));
  }
  has_passed = true;
}

}  // namespace multirung::sparse
