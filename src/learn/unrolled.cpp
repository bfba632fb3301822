#include "learn/unrolled.hpp"

#include <algorithm>
#include <cmath>

#include "multigrid/grid_level.hpp"

namespace multirung {

Buffer<float> masked_field(const MaskedGrid& grid, const CellValues& values) {
  Buffer<float> field = grid.make_field();
  for_each_cell(grid.layout().n, [&](const Triple& cell) {
    const Index at = grid.layout().site(cell).at;
    field[at] = grid.mask()[at] != 0 ? static_cast<float>(values[cell]) : 0;
  });
  return field;
}

Unrolled::Unrolled(const GridSolver& solver, const ModelWeights& model)
    : grid_(solver.hierarchy().finest_grid->grid_operator()),
      network_(model, grid_, solver.medium().frame),
      product_(grid_.make_field()) {}

double Unrolled::loss(Loss kind, std::span<const float> weights, const CellValues& first_error, int steps,
                      std::span<double> gradient, Buffer<float>& tape) {
  // The tape holds w and the bias of each step. The layers' values are found again on the way back, which keeps them
  // in the cache.
  const Index size = grid_.layout().size;
  const Index kept = gradient.empty() ? 1 : steps + 1;
  if (tape.size() < 2 * kept * size) tape = Buffer<float>(4 * kept * size);
  const auto w = [&](Index step) { return &tape[2 * (step % kept) * size]; };
  const auto bias = [&](Index step) { return w(step) + size; };
  const float beta = weights.back();
  network_.set_kernels(weights.first(weights.size() - 1));

  const Buffer<float> error = masked_field(grid_, first_error);
  float* e = error.data();
  const double first = grid_.exact_dot(e, e);
  std::fill_n(bias(0), size, 0);
  for (int step = 1; step <= steps; ++step) {
    grid_.apply(e, product_.data());
    grid_.scale(-1, product_.data(), w(step));
    grid_.combine(1, network_.apply(w(step)), beta, bias(step - 1), bias(step));
    grid_.combine(1, e, 1, w(step), e);
    grid_.combine(1, e, 1, bias(step), e);
  }
  const double last = grid_.exact_dot(e, e);
  const auto cells = static_cast<double>(grid_.layout().cells());
  const double value = kind == Loss::log_rate ? std::log(last / first) / (2 * steps) : last / cells;
  if (gradient.empty() || !std::isnormal(last)) return value;

  float* by_e = e;
  grid_.combine(kind == Loss::log_rate ? 1 / (last * steps) : 2 / cells, e, 0, e, by_e);
  const Buffer<float> by_bias = grid_.make_field();
  for (int step = steps; step > 0; --step) {
    grid_.combine(1, by_e, beta, by_bias.data(), by_bias.data());
    gradient.back() += grid_.exact_dot(by_bias.data(), bias(step - 1));
    network_.apply(w(step));
    float* by_w = bias(step);  // That bias has served.
    grid_.combine(1, by_e, 1, network_.back_propagate(by_bias.data(), gradient), by_w);
    grid_.scale(-1, by_w, by_w);
    grid_.apply(by_w, product_.data());
    grid_.combine(1, by_e, 1, product_.data(), by_e);
  }
  return value;
}

}  // namespace multirung
