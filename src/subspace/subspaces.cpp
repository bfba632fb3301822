// Corrections on subspaces, and decompositions into them.
#include "subspace/subspaces.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "subspace/method.hpp"

namespace multirung::sparse {
namespace {

void require_subspace(const Matrix& A, const Subspace& subspace) {
  require_square(A);
  if (subspace.basis && subspace.basis->rows() != A.rows()) {
    throw std::invalid_argument("a basis is " + shape_of(subspace.basis->rows(), subspace.basis->columns()) +
                                "; it must have a row for each of the " + std::to_string(A.rows()) + " unknowns");
  }
  std::vector<Index> sorted = subspace.unknowns;
  std::ranges::sort(sorted);
  if (!sorted.empty() && (sorted.front() < 0 || sorted.back() >= A.rows())) {
    throw std::invalid_argument("a subspace has the unknown " +
                                std::to_string(sorted.front() < 0 ? sorted.front() : sorted.back()) +
                                "; they run from 0 to " + std::to_string(A.rows() - 1));
  }
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw std::invalid_argument("a subspace has the unknown " + std::to_string(*twice) + " twice");
  }
}

/// B = I R I^T. The two kinds of subspace differ only in how they restrict and extend.
class OnSubspace : public Correction::Method {
 public:
  void apply(const double* r, double* z, Use use) const final {
    std::fill_n(z, A.rows(), 0);
    add(1, r, z, use);
  }

  void add(double weight, const double* r, double* u, Use use) const final {
    double* local = use.take(size());
    restrict(r, local);
    correct(weight, local, u, use);
  }

  void improve(const double* f, double* u, Use use) const final {
    double* local = use.take(size());
    restrict_residual(f, u, local, use);
    correct(1, local, u, use);
  }

 protected:
  OnSubspace(const Matrix& matrix, Correction solver, Index size)
      : Method(matrix, solver.is_symmetric(), 2 * size + solver.method().room), R_(std::move(solver)) {
    require_rows(R_, size);
  }

  [[nodiscard]] Index size() const { return R_.matrix().rows(); }

 private:
  void correct(double weight, const double* local, double* u, Use use) const {
    double* solution = use.take(size());
    R_.method().apply(local, solution, use);
    extend(weight, solution, u);
  }

  virtual void restrict(const double* r, double* local) const = 0;
  virtual void restrict_residual(const double* f, const double* u, double* local, Use use) const = 0;
  /// u += weight I local
  virtual void extend(double weight, const double* local, double* u) const = 0;

  Correction R_;
};

class OnUnknowns final : public OnSubspace {
 public:
  OnUnknowns(const Matrix& matrix, const Subspace& subspace)
      : OnSubspace(matrix, subspace.solver(submatrix(matrix, subspace.unknowns)), std::ssize(subspace.unknowns)),
        unknowns_(subspace.unknowns) {}

 private:
  void restrict(const double* r, double* local) const override {
    for (const Index i : unknowns_) *local++ = r[i];
  }
  void restrict_residual(const double* f, const double* u, double* local, Use /*use*/) const override {
    for (const Index i : unknowns_) *local++ = f[i] - dot(A.row(i), u);
  }
  void extend(double weight, const double* local, double* u) const override {
    for (const Index i : unknowns_) u[i] += weight * *local++;
  }

  std::vector<Index> unknowns_;
};

class OnBasis final : public OnSubspace {
 public:
  OnBasis(const Matrix& matrix, const Subspace& subspace, Matrix restriction, const Matrix& weighted, double lift)
      : OnSubspace(matrix, subspace.solver(galerkin(matrix, *subspace.basis, weighted, lift)), restriction.rows()),
        basis_(*subspace.basis),
        restriction_(std::move(restriction)) {
    if (weighted.entries() < matrix.entries()) weighted_ = weighted;
  }

 private:
  void restrict(const double* r, double* local) const override { multiply(1, restriction_, r, nullptr, local); }
  void restrict_residual(const double* f, const double* u, double* local, Use use) const override {
    if (weighted_) {
      restrict(f, local);
      multiply(-1, *weighted_, u, local, local);
    } else {
      multiply(-1, A, u, f, use.room);
      restrict(use.room, local);
    }
  }
  void extend(double weight, const double* local, double* u) const override { multiply(weight, basis_, local, u, u); }

  Matrix basis_;
  Matrix restriction_;
  /// I^T A, if it is smaller than A.
  std::optional<Matrix> weighted_;
};

std::vector<Correction> on_each(const Matrix& A, std::span<const Subspace> subspaces) {
  std::vector<Correction> parts;
  for (const Subspace& subspace : subspaces) parts.push_back(on_subspace(A, subspace));
  return parts;
}

Matrix frame_of(const Matrix& A, std::span<const Subspace> subspaces, std::vector<Index>& starts) {
  std::vector<Entry> entries;
  for (const Subspace& subspace : subspaces) {
    require_subspace(A, subspace);
    Index column = starts.back();
    for (const Index i : subspace.unknowns) entries.push_back({i, column++, 1});
    for (Index i = 0; subspace.basis && i < A.rows(); ++i) {
      const Matrix::Row row = subspace.basis->row(i);
      for (Index k = 0; k < row.size; ++k) entries.push_back({i, column + row.columns[k], row.values[k]});
    }
    starts.push_back(subspace.basis ? column + subspace.basis->columns() : column);
  }
  return {A.rows(), starts.back(), entries, A.threads()};
}

}  // namespace

Correction on_basis(const Matrix& A, const Matrix& basis, const Recipe& solver, double lift) {
  const Matrix restriction = basis.transposed();
  return make<OnBasis>(A, Subspace(basis, solver), restriction, restriction * A, lift);
}

Correction on_subspace(const Matrix& A, const Subspace& subspace) {
  require_subspace(A, subspace);
  return subspace.basis ? on_basis(A, *subspace.basis, subspace.solver, 0) : make<OnUnknowns>(A, subspace);
}

Correction parallel(const Matrix& A, std::span<const Subspace> subspaces, double weight) {
  return sum(on_each(A, subspaces), weight);
}

Correction successive(const Matrix& A, std::span<const Subspace> subspaces, Sweep sweep) {
  return sequence(on_each(A, subspaces), sweep);
}

Correction auxiliary_space(const Correction& smoother, std::span<const Subspace> spaces) {
  std::vector<Correction> parts = on_each(smoother.matrix(), spaces);
  parts.insert(parts.begin(), smoother);
  return sum(std::move(parts));
}

std::vector<Subspace> blocks(const Matrix& A, Index size, int overlap, const Recipe& solver) {
  require_square(A);
  require_positive(static_cast<double>(size), "the size of a block");
  if (overlap < 0) throw std::invalid_argument("overlap is " + std::to_string(overlap) + "; it must be at least 0");
  std::vector<Subspace> result;
  std::vector<Index> taken_by(A.rows(), -1);
  size = std::min(size, A.rows());
  for (Index first = 0; first < A.rows(); first += size) {
    std::vector<Index> unknowns;
    const auto take = [&](Index i) {
      if (std::exchange(taken_by[i], first) != first) unknowns.push_back(i);
    };
    for (Index i = first; i < std::min(first + size, A.rows()); ++i) take(i);
    std::size_t next = 0;
    for (int layer = 0; layer < overlap && next < unknowns.size(); ++layer) {
      for (const std::size_t end = unknowns.size(); next < end; ++next) {
        const Matrix::Row row = A.row(unknowns[next]);
        std::for_each(row.columns, row.columns + row.size, take);
      }
    }
    std::ranges::sort(unknowns);
    result.emplace_back(std::move(unknowns), solver);
  }
  return result;
}

Expanded::Expanded(const Matrix& A, std::span<const Subspace> subspaces)
    : starts{0}, frame(frame_of(A, subspaces, starts)), matrix(galerkin(A, frame, frame.transposed() * A)) {}

}  // namespace multirung::sparse
