#include "methods/masked_grid.hpp"

namespace multirung {
namespace {

const FieldPasses& passes() { return dispatch<FieldPasses>(); }

/// Calls `visit(coarse cell, fine cell)` for each cell of a coarse grid.
template <class Visit>
void for_each_even_node(const Layout& coarse, const Layout& fine, const Visit& visit) {
  for (Index k = 0; k < coarse.n[0]; ++k) {
    for (Index j = 0; j < coarse.n[1]; ++j) {
      const Index nodes = fine.site({2 * k, 2 * j, 0}).at;
      for (const int parity : {0, 1}) {
        const Index first = coarse.site({k, j, parity}).at;
        for (Index i = 0, count = (coarse.n[2] + 1 - parity) / 2; i < count; ++i)
          visit(first + i, nodes + 2 * i + parity);
      }
    }
  }
}

}  // namespace

MaskedGrid MaskedGrid::coarsened() const {
  const Triple& n = layout_.n;
  MaskedGrid coarse({{(n[0] + 1) / 2, (n[1] + 1) / 2, (n[2] + 1) / 2}, {}}, team_);
  coarse.subsample(*this, mask(), coarse.mask());
  return coarse;
}

void MaskedGrid::combine(double a, const float* x, double b, const float* y, float* out) const {
  team_.share(vectors(), vector_width / 4, [&](Index begin, Index end) {
    passes().combine(static_cast<float>(a), x, static_cast<float>(b), y, out, begin, end);
  });
}

void MaskedGrid::multiply(double a, const float* x, const float* y, float* out) const {
  team_.share(vectors(), vector_width / 4,
              [&](Index begin, Index end) { passes().multiply(static_cast<float>(a), x, y, out, begin, end); });
}

double MaskedGrid::dot(const float* x, const float* y) const {
  return team_.sum(vectors(), vector_width / 4,
                   [&](Index begin, Index end) { return Sums{passes().dot(x, y, begin, end)}; })[0];
}

void MaskedGrid::convolve(const Kernel& kernel, const float* x, float* out) const {
  team_.share(rows(), layout_.n[2],
              [&](Index begin, Index end) { passes().convolve(layout_, mask(), kernel, x, out, begin, end); });
}

void MaskedGrid::correlate(const float* x, const float* y, KernelGradient& sums) const {
  Team::run(1, [&](int) { passes().correlate(layout_, x, y, sums, 0, rows()); });
}

void MaskedGrid::subsample(const MaskedGrid& finer, const float* fine, float* coarse) const {
  for_each_even_node(layout_, finer.layout_, [=](Index own, Index node) { coarse[own] = fine[node]; });
}

void MaskedGrid::spread(const MaskedGrid& finer, const float* coarse, float* fine) const {
  for_each_even_node(layout_, finer.layout_, [=](Index own, Index node) { fine[node] = coarse[own]; });
}

OperatorGrid::OperatorGrid(const GridOperator& A)
    : MaskedGrid(A.layout(), A.traversal().team()), A_(A), inverse_diagonal_(make_field()), wrapped_(make_field()) {
  passes().describe(A, mask(), inverse_diagonal_.data());
}

void OperatorGrid::apply(const float* x, float* Ax) const {
  if (layout().wraps()) {
    std::copy_n(x, layout().size, wrapped_.data());
    layout().wrap(wrapped_.data());
  }
  passes().apply(A_, layout().wraps() ? wrapped_.data() : x, Ax);
}

}  // namespace multirung
