#include <bit>
#include <cmath>
#include <multirung/slides.hpp>
#include <stdexcept>

#include "backend/memory.hpp"

namespace multirung::slides {
namespace {

using sparse::Entry;
using sparse::Matrix;

using Stencil = std::array<std::array<double, 3>, 3>;

/// A column for each inner node of a square of `cells`. It holds the stencil round that node, on a square that is
/// `refinement` times as fine.
Matrix stencil_columns(const Stencil& stencil, Index cells, Index refinement, int threads) {
  const Index side = cells - 1;
  const Index fine_side = refinement * cells - 1;
  std::vector<Entry> entries;
  for (Index node = 0; node < side * side; ++node) {
    for (int tap = 0; tap < 9; ++tap) {
      const Index i = refinement * (node / side + 1) + tap / 3 - 2;
      const Index j = refinement * (node % side + 1) + tap % 3 - 2;
      const double weight = stencil[tap / 3][tap % 3];
      if (weight != 0 && std::min(i, j) >= 0 && std::max(i, j) < fine_side)
        entries.push_back({i * fine_side + j, node, weight});
    }
  }
  return {fine_side * fine_side, side * side, entries, threads};
}

/// A matrix on one axis, which is constant along its diagonals. The first of them is `first` places right of the main.
Matrix banded(Index rows, Index columns, Index first, std::initializer_list<double> diagonals) {
  std::vector<Entry> entries;
  for (Index i = 0; i < rows; ++i) {
    for (Index j = i + first; const double value : diagonals) {
      if (j >= 0 && j < columns) entries.push_back({i, j, value});
      ++j;
    }
  }
  return {rows, columns, entries, 1};
}

std::vector<Entry> entries_of(const Matrix& A) {
  std::vector<Entry> entries;
  for (Index i = 0; i < A.rows(); ++i) {
    const Matrix::Row row = A.row(i);
    for (Index k = 0; k < row.size; ++k) entries.push_back({i, row.columns[k], row.values[k]});
  }
  return entries;
}

/// Adds `corner.value` times a Kronecker product, as the block that starts at `corner`. The factors belong to `axes`.
void add_product(std::vector<Entry>& entries, const Entry& corner, const std::array<int, 3>& axes,
                 const std::array<Matrix, 3>& factors) {
  std::array<const Matrix*, 3> on_axis{};
  for (int k = 0; k < 3; ++k) on_axis[axes[k]] = &factors[k];
  const auto [X, Y, Z] = on_axis;
  const std::vector<Entry> along_y = entries_of(*Y);
  const std::vector<Entry> along_z = entries_of(*Z);
  for (const Entry& x : entries_of(*X)) {
    for (const Entry& y : along_y) {
      for (const Entry& z : along_z) {
        entries.push_back({corner.row + (x.row * Y->rows() + y.row) * Z->rows() + z.row,
                           corner.column + (x.column * Y->columns() + y.column) * Z->columns() + z.column,
                           corner.value * x.value * y.value * z.value});
      }
    }
  }
}

constexpr Index terms_in_an_edge_row = 51;

/// An edge element is a step along its edge, times a hat on each of the other axes.
Matrix curl_curl(Index n, double alpha, double beta, int threads) {
  const double h = 1 / static_cast<double>(n);
  const Matrix steps = banded(n, n, 0, {1 / h});
  const Matrix hats = banded(n - 1, n - 1, -1, {h / 6, 4 * h / 6, h / 6});
  const Matrix slopes = banded(n - 1, n - 1, -1, {-1 / h, 2 / h, -1 / h});
  const Matrix steps_by_slopes = banded(n, n - 1, -1, {-1 / h, 1 / h});

  const Index edges = n * (n - 1) * (n - 1);
  std::vector<Entry> entries;
  entries.reserve(3 * edges * terms_in_an_edge_row);
  for (int d = 0; d < 3; ++d) {
    add_product(entries, {d * edges, d * edges, beta}, {d, (d + 1) % 3, (d + 2) % 3}, {steps, hats, hats});
    for (const int e : {(d + 1) % 3, (d + 2) % 3}) {
      // The part of |curl u|^2 that is (du_d/dx_e)^2 - (du_d/dx_e) (du_e/dx_d).
      const std::array axes{d, e, 3 - d - e};
      add_product(entries, {d * edges, d * edges, alpha}, axes, {steps, slopes, hats});
      add_product(entries, {d * edges, e * edges, -alpha}, axes, {steps_by_slopes, steps_by_slopes.transposed(), hats});
    }
  }
  return {3 * edges, 3 * edges, entries, threads};
}

Matrix edge_gradient(Index n, int threads) {
  const Matrix difference = banded(n, n + 1, 0, {-1, 1});
  const Matrix inner = banded(n - 1, n + 1, 1, {1});
  const Index edges = n * (n - 1) * (n - 1);
  std::vector<Entry> entries;
  for (int d = 0; d < 3; ++d)
    add_product(entries, {d * edges, 0, 1}, {d, (d + 1) % 3, (d + 2) % 3}, {difference, inner, inner});
  return {3 * edges, (n + 1) * (n + 1) * (n + 1), entries, threads};
}

std::vector<double> vertex_coordinates(Index n) {
  const Index vertices = (n + 1) * (n + 1) * (n + 1);
  std::vector<double> coordinates;
  coordinates.reserve(3 * vertices);
  for (const Index stride : {(n + 1) * (n + 1), n + 1, Index{1}}) {
    for (Index vertex = 0; vertex < vertices; ++vertex)
      coordinates.push_back(static_cast<double>(vertex / stride % (n + 1)) / static_cast<double>(n));
  }
  return coordinates;
}

/// While it is being sorted into rows.
constexpr double bytes_a_term = sizeof(Entry) + sizeof(double) + sizeof(std::int32_t);

}  // namespace

Matrix second_difference(Index size, int threads) {
  if (size < 1 || size > 10'000'000) {
    throw std::invalid_argument("size is " + std::to_string(size) + "; give from 1 to 10000000");
  }
  std::vector<Entry> entries;
  for (Index i = 0; i < size; ++i) {
    entries.push_back({i, i, 2});
    if (i > 0) entries.insert(entries.end(), {{i, i - 1, -1}, {i - 1, i, -1}});
  }
  return {size, size, entries, threads};
}

Square unit_square(Index cells, int threads) {
  if (cells < 2 || cells > 32768 || !std::has_single_bit(static_cast<std::size_t>(cells)))
    throw std::invalid_argument("cells is " + std::to_string(cells) + "; use a power of two from 2 to 32768");
  require_memory(5 * bytes_a_term * std::pow(cells, 2), {cells, cells});
  constexpr Stencil laplacian{{{0, -1, 0}, {-1, 4, -1}, {0, -1, 0}}};
  constexpr Stencil hat{{{0, 0.5, 0.5}, {0.5, 1, 0.5}, {0.5, 0.5, 0}}};
  Square square{stencil_columns(laplacian, cells, 1, threads), {}};
  for (Index coarse = cells / 2; coarse > 1; coarse /= 2)
    square.prolongations.push_back(stencil_columns(hat, coarse, 2, threads));
  return square;
}

Cube curl_cube(Index cells, double alpha, double beta, int threads) {
  if (cells < 2 || cells > 800) throw std::invalid_argument("cells is " + std::to_string(cells) + "; use 2 to 800");
  if (!(alpha >= 0 && beta >= 0 && std::isfinite(alpha + beta)))
    throw std::invalid_argument("alpha and beta must be finite, and 0 or more");
  require_memory(3 * terms_in_an_edge_row * bytes_a_term * std::pow(cells, 3), {cells, cells, cells});
  return {curl_curl(cells, alpha, beta, threads), edge_gradient(cells, threads), vertex_coordinates(cells)};
}

}  // namespace multirung::slides
