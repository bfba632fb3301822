#include "methods/masked_grid.hpp"

#include "backend/loops.hpp"

namespace multirung {
namespace {

/// Copies between the cells of a coarse grid and the even nodes of a fine one.
template <bool to_coarse>
MULTIRUNG_LOOP void copy_nodes(const Layout& coarse, const Layout& fine, const float* from, float* to,
                               const Segment& cells) {
  const Index nodes = fine.site({2 * cells.first[0], 2 * cells.first[1], 2 * cells.first[2]}).at;
  for (const int parity : {0, 1}) {
    const Index first = coarse.site(cells.cell(parity)).at;
    for (Index i = 0, count = (cells.count + 1 - parity) / 2; i < count; ++i) {
      const Index node = nodes + 2 * i + parity;
      to[to_coarse ? first + i : node] = from[to_coarse ? node : first + i];
    }
  }
}

}  // namespace

MaskedGrid MaskedGrid::coarsened() const {
  const Triple& n = layout().n;
  MaskedGrid coarse({{(n[0] + 1) / 2, (n[1] + 1) / 2, (n[2] + 1) / 2}, {}}, team);
  coarse.subsample(*this, mask(), coarse.mask());
  return coarse;
}

double MaskedGrid::exact_dot(const float* x, const float* y) const {
  return team.share(length / vector_width, vector_width / 4, [&](Index begin, Index end) {
    return Sums{dispatch<TrainingPasses>().dot(x, y, begin * vector_width, end * vector_width)};
  })[0];
}

void MaskedGrid::convolve(const Kernel& kernel, const float* x, float* out) const {
  dispatch<FieldPasses>(team).convolve(team, layout_, mask(), kernel, x, out);
}

void MaskedGrid::correlate(const float* x, const float* y, KernelGradient& sums) const {
  Team::run(1, [&](int) { dispatch<TrainingPasses>().correlate(layout(), x, y, sums); });
}

void MaskedGrid::subsample(const MaskedGrid& finer, const float* fine, float* coarse) const {
  over_cells<copy_nodes<true>>(team, layout().n, layout(), finer.layout(), fine, coarse);
}

void MaskedGrid::spread(const MaskedGrid& finer, const float* coarse, float* fine) const {
  over_cells<copy_nodes<false>>(team, layout().n, layout(), finer.layout(), coarse, fine);
}

OperatorGrid::OperatorGrid(const GridOperator& A)
    : MaskedGrid(A.layout(), A.team()), A_(A), inverse_diagonal_(make_field()) {
  if (layout().wraps() || layout().is_cut()) wrapped_ = make_field();
  dispatch<FieldPasses>(team).describe(A, mask(), inverse_diagonal_.data());
}

void OperatorGrid::apply(const float* x, float* Ax) const {
  if (wrapped_.size() > 0) {
    team.copy(x, length, wrapped_.data());
    A_.traversal().wrap(wrapped_.data());
  }
  dispatch<FieldPasses>(team).apply(A_, wrapped_.size() > 0 ? wrapped_.data() : x, Ax);
}

}  // namespace multirung
