#include "direct/factorisation.hpp"

#include <algorithm>
#include <cmath>
#include <multirung/report.hpp>
#include <numeric>
#include <random>
#include <utility>

#include "backend/team.hpp"
#include "direct/dense_passes.hpp"
#include "matrix/algebra.hpp"

namespace multirung::sparse {
namespace {

// Pivot j is the energy of v = L^-T e_j, and its rounding error goes with the sum of A_ii v_i^2, which may be a million
// times A_jj. That sum is the mean square of (L^-1 g)_j over random g with the variances A_ii. So a few such g ride
// along as further rows of each front, where elimination turns them into L^-1 g.
constexpr Index probes = 6;

/// Of a pivot over that estimate, which may be a few times too large.
constexpr double vanishing_energy = 0.4 * null_energy;

Index pitch_of(const Elimination::Front& front) { return front.size() + probes; }

/// The diagonal entry, unless A is indefinite or the row is empty.
double scale_of(const Matrix& A, Index i) {
  if (const double diagonal = A.at(i, i); diagonal > 0) return diagonal;
  const Matrix::Row row = A.row(i);
  const double sum = std::accumulate(row.values, row.values + row.size, 0.0,
                                     [](double so_far, double value) { return so_far + std::abs(value); });
  return sum > 0 ? sum : 1;
}

}  // namespace

class Factorisation::Builder {
 public:
  Builder(Factorisation& result, const Matrix& A, double shift, FunctionRef<void()> pause)
      : result_(result),
        plan_(result.plan_),
        A_(A),
        shift_(shift),
        team_(A.threads()),
        pause_(pause),
        local_(A.rows()),
        remainders_(plan_.fronts.size()) {}

  void add(Index index, double* columns) {
    front_ = &plan_.fronts[index];
    L_ = {columns, pitch_of(*front_)};
    const Index pivots = front_->pivots;
    const Index border = front_->border;
    remainders_[index] = Buffer<double>(border * (border + probes));
    remainder_ = {remainders_[index].data(), border + probes};
    std::iota(&local_[front_->first], &local_[front_->first] + pivots, 0);
    for (Index i = pivots; const std::int32_t place : plan_.border_of(*front_)) local_[place] = i++;

    for (Index j = 0; j < pivots; ++j) add_column(j);
    for (Index child = front_->child; child != Elimination::none; child = plan_.fronts[child].sibling) {
      add_remainder(plan_.border_of(plan_.fronts[child]), std::exchange(remainders_[child], {}));
    }
    eliminate(0, pivots);
    if (border > 0) update(remainder_, pivots, border, 0, pivots);
    if (index % 4096 == 4095) pause_();
  }

 private:
  [[nodiscard]] Index unknown_at(Index row) const {
    return plan_.order[row < front_->pivots ? front_->first + row : plan_.border_of(*front_)[row - front_->pivots]];
  }

  void add_column(Index j) {
    const Matrix::Row row = A_.row(unknown_at(j));
    for (Index k = 0; k < row.size; ++k) {
      const Index place = plan_.place_of[row.columns[k]];
      if (place >= front_->first + j) L_(local_[place], j) = row.values[k];
    }
    const double scale = scale_of(A_, unknown_at(j));
    L_(j, j) += shift_ * scale;
    // Uniform, with a mean square that makes the probes' add up to the diagonal entry.
    const double bound = std::sqrt(3 * scale / probes);
    for (Index probe = 0; probe < probes; ++probe) {
      L_(front_->size() + probe, j) = bound * (static_cast<double>(random_()) * 0x1p-30 - 1);
    }
  }

  void add_remainder(std::span<const std::int32_t> places, const Buffer<double>& remainder) {
    rows_.clear();
    for (const std::int32_t place : places) rows_.push_back(local_[place]);
    for (Index probe = 0; probe < probes; ++probe) rows_.push_back(front_->size() + probe);
    const Index pitch = std::ssize(rows_);
    for (Index j = 0; j < std::ssize(places); ++j) {
      const bool is_pivot = rows_[j] < front_->pivots;
      const Index skipped = is_pivot ? 0 : front_->pivots;
      double* to = &(is_pivot ? L_ : remainder_)(0, rows_[j] - skipped);
      const double* from = &remainder[j * pitch];
      for (Index i = j; i < pitch; ++i) to[rows_[i] - skipped] += from[i];
    }
  }

  /// Finishes the columns [first, last), from which all earlier ones have been taken.
  void eliminate(Index first, Index last) {
    if (last - first == 1) return finish_column(first);
    const Index middle = (first + last) / 2;
    eliminate(first, middle);
    update(L_.from(middle, middle), middle, last - middle, first, middle);
    eliminate(middle, last);
  }

  /// Takes the columns [first, last) of L from C, whose first row and column are the front's `corner`.
  void update(DenseBlock C, Index corner, Index columns, Index first, Index last) const {
    const Index rows = L_.pitch - corner;
    for (; first < last; first += DensePasses::most_rank) {
      const Index rank = std::min(DensePasses::most_rank, last - first);
      if (rank == DensePasses::most_rank) pause_();
      const RankUpdate job{C, rows, columns, L_.from(corner, first), L_.from(first, first), rank};
      const int parts = team_.parts_for(rows * columns * rank / 32);
      Team::run(parts, [&](int part) { passes_.update(job, part, parts); });
    }
  }

  void finish_column(Index j) {
    double* column = &L_(0, j);
    const double* probed = column + front_->size();
    const double scale = std::inner_product(probed, probed + probes, probed, 0.0);
    if (!(std::abs(column[j]) > vanishing_energy * scale)) ground(j, scale);
    if (column[j] < 0) ++result_.negative_pivots_;
    if (column[j] < -doubtful_energy * scale) note_indefinite(j);
    const double inverse = 1 / column[j];
    for (Index i = j + 1; i < L_.pitch; ++i) column[i] *= inverse;
  }

  /// In a semi-definite matrix, a column vanishes with its pivot.
  void ground(Index j, double scale) {
    for (Index i = j + 1; i < front_->size(); ++i) {
      if (L_(i, j) / scale * L_(i, j) > doubtful_energy * scale_of(A_, unknown_at(i))) note_indefinite(j);
    }
    L_(j, j) = scale_of(A_, unknown_at(j));
    result_.grounded_.push_back(unknown_at(j));
  }

  void note_indefinite(Index j) { result_.indefinite_at_ = result_.indefinite_at_.value_or(unknown_at(j)); }

  Factorisation& result_;
  const Elimination& plan_;
  const Matrix& A_;
  double shift_;
  Team team_;
  FunctionRef<void()> pause_;
  const DensePasses& passes_ = dispatch<DensePasses>();
  std::minstd_rand random_;
  /// By place, its row in the front at hand.
  std::vector<Index> local_;
  std::vector<Index> rows_;
  /// What eliminating each front leaves on its border, until its parent takes it.
  std::vector<Buffer<double>> remainders_;
  const Elimination::Front* front_ = nullptr;
  DenseBlock L_{};
  DenseBlock remainder_{};
};

bool can_factorise(const Elimination& plan) {
  constexpr double always_available = 1e7;
  return plan.peak_bytes() < always_available || plan.peak_bytes() < 0.8 * memory_limit();
}

Factorisation::Factorisation(const Matrix& A, Elimination plan, FunctionRef<void()> pause, double shift)
    : plan_(std::move(plan)) {
  if (!can_factorise(plan_)) {
    throw TooLargeError("a Cholesky factorisation needs about " + format_bytes(plan_.peak_bytes()) +
                        " of memory, and this process can have " + format_bytes(memory_limit()) + "; use multigrid");
  }
  columns_ = Buffer<double>(plan_.entries + probes * A.rows());
  Builder builder(*this, A, shift, pause);
  double* columns = columns_.data();
  for (Index index = 0; const Elimination::Front& front : plan_.fronts) {
    builder.add(index++, columns);
    columns += front.pivots * pitch_of(front);
    largest_front_ = std::max(largest_front_, front.size());
  }
}

void Factorisation::solve(const double* f, double* u, double* room) const {
  const DensePasses& passes = dispatch<DensePasses>();
  const Index size = std::ssize(plan_.order);
  double* x = room;
  double* y = room + size;
  const auto gather = [&](const Elimination::Front& front) {
    double* next = std::copy_n(x + front.first, front.pivots, y);
    for (const std::int32_t place : plan_.border_of(front)) *next++ = x[place];
  };
  for (Index place = 0; place < size; ++place) x[place] = f[plan_.order[place]];
  double* columns = columns_.data();
  for (const Elimination::Front& front : plan_.fronts) {
    gather(front);
    passes.forward({columns, pitch_of(front)}, front.pivots, front.size(), y);
    std::copy_n(y, front.pivots, x + front.first);
    for (Index i = front.pivots; const std::int32_t place : plan_.border_of(front)) x[place] = y[i++];
    columns += front.pivots * pitch_of(front);
  }
  for (Index index = std::ssize(plan_.fronts) - 1; index >= 0; --index) {
    const Elimination::Front& front = plan_.fronts[index];
    columns -= front.pivots * pitch_of(front);
    gather(front);
    passes.backward({columns, pitch_of(front)}, front.pivots, front.size(), y);
    std::copy_n(y, front.pivots, x + front.first);
  }
  for (Index place = 0; place < size; ++place) u[plan_.order[place]] = x[place];
}

Index Factorisation::bytes() const {
  return columns_.bytes() +
         static_cast<Index>(std::span(plan_.borders).size_bytes() + std::span(plan_.fronts).size_bytes() +
                            2 * std::span(plan_.order).size_bytes());
}

}  // namespace multirung::sparse
