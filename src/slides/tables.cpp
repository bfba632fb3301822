#include <algorithm>
#include <limits>
#include <multirung/analysis.hpp>
#include <multirung/slides.hpp>
#include <stdexcept>

#include "learn/random.hpp"

namespace multirung::slides {
namespace {

using sparse::Correction;
using sparse::Matrix;
using sparse::Subspace;

constexpr double no_figure = std::numeric_limits<double>::quiet_NaN();
constexpr double over_a_million = std::numeric_limits<double>::infinity();

/// Adds a figure to the end of the row of that name, which is new in the first column.
void record(Table& table, const std::string& name, double value, int digits = Row().digits) {
  auto row = std::ranges::find_if(table.rows, [&](const Row& old) { return old.name == name; });
  if (row == table.rows.end()) row = table.rows.insert(row, {.name = name, .digits = digits});
  row->values.push_back(value);
}

void quote(Table& table, std::ptrdiff_t place, const std::string& name, std::vector<double> values) {
  table.rows.insert(table.rows.begin() + place, {.name = name, .is_quoted = true, .values = std::move(values)});
}

double count_steps(const Correction& B, std::span<const double> b, sparse::IterateOptions stop) {
  stop.max_iterations = 1'000'000;
  const sparse::Iteration run = sparse::iterate(B, b, stop);
  return run.converged ? run.iterations : over_a_million;
}

Correction scaled_descent(const Matrix& A) { return sparse::jacobi(A, 0.7); }
Correction forward_sweep(const Matrix& A) { return sparse::gauss_seidel(A); }

/// The second difference on three points with free ends, plus epsilon.
Matrix free_ends(double epsilon, int threads) {
  const std::vector<sparse::Entry> entries{{0, 0, 1 + epsilon}, {1, 1, 2 + epsilon}, {2, 2, 1 + epsilon}, {0, 1, -1},
                                           {1, 0, -1},          {1, 2, -1},          {2, 1, -1}};
  return {3, 3, entries, threads};
}

Table nearly_singular_table(const TableOptions& options) {
  Table table{.caption =
                  "Steps of Jacobi with weight 0.7 on a 3 by 3 system A + epsilon I, where A is singular, until the "
                  "residual is below 1e-8",
              .variable = "epsilon",
              .columns = {1, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-9, 1e-10, 0},
              .errata =
                  "Neither row of the slides reproduces exactly. The first probably had random starts, and the second "
                  "fits a tolerance of 1e-6. The two-level slide omits the scaling by the diagonal, without which its "
                  "step of 0.7 diverges."};
  constexpr std::array g{-1.0, -1.0, 2.0};
  constexpr std::array<sparse::Entry, 3> ones{{{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}};
  const std::array p{Matrix(3, 1, ones, options.threads)};
  for (const double epsilon : table.columns) {
    const Matrix A = free_ends(epsilon, options.threads);
    const auto steps = [&](const Correction& B, double bound) {
      return count_steps(B, g, {.tol = 0, .absolute = bound, .monitor = options.monitor});
    };
    // Jacobi on the expanded system is parallel correction on the columns of [I p].
    const Correction expanded = sparse::sum({sparse::jacobi(A), sparse::on_subspace(A, p[0])}, 0.7);
    record(table, "original", steps(scaled_descent(A), 1e-8));
    record(table, "expanded, to 1e-6", steps(expanded, 1e-6));
    record(table, "expanded", steps(expanded, 1e-8));
    record(table, "two-level", steps(sparse::multigrid(A, p, {.smoother = scaled_descent, .after = 0}), 1e-8));
  }
  quote(table, 1, "expanded", {13, 14, 14, 16, 16, 16, 15, 15, no_figure});
  quote(table, 0, "original", {37, 236, 1918, 16115, 130168, over_a_million, over_a_million, 21, 20});
  return table;
}

Table bases_table(const TableOptions& /*options*/) {
  Table table{.caption = "Condition numbers of n hats and of n ReLUs, which span the same functions on (0, 1)",
              .variable = "n",
              .columns = {16, 32, 64},
              .errata =
                  "Both stiffness matrices have the factor 1/h, where the slides give 1/h^2 and h^2. The 1.61e25 "
                  "of the slides counts operations, not steps, and they take 0.46 years, not 32."};
  for (const double n : table.columns) {
    for (const auto& [matrix, norm] : {std::pair{"stiffness", "h1"}, {"mass", "l2"}}) {
      for (const auto& [functions, activation] : {std::pair{"hat ", "hat"}, {"ReLU ", "relu"}}) {
        const analysis::Basis basis = analysis::basis({activation, norm, static_cast<int>(n), 1});
        record(table, std::string(functions) + matrix, basis.spectrum.condition_number, 6);
      }
    }
  }
  return table;
}

Table multigrid_table(const TableOptions& options) {
  Table table{
      .caption = "Steps for Poisson's equation on N by N cells, to a relative residual of 1e-8",
      .variable = "N",
      .columns = {4, 16, 64, 256, 1024},
      .errata =
          "Neither row of the slides reproduces exactly. Their descent on the frame behaves like a V-cycle: true "
          "gradient descent on the frame takes more steps, and with a step of 0.7 diverges from N = 16 on."};
  for (const double cells : table.columns) {
    if (cells > 256 && !options.full) break;
    const auto& [A, prolongations] = unit_square(static_cast<Index>(cells), options.threads);
    const std::vector<double> g(A.rows(), 1);
    const auto steps = [&](const Correction& B, bool conjugate = false) {
      return count_steps(B, g, {.conjugate = conjugate, .monitor = options.monitor});
    };
    const Correction bpx = sparse::bpx(A, prolongations);
    if (cells <= (options.full ? 256 : 64)) record(table, "gradient descent", steps(sparse::richardson(A, 0.25)));
    record(table, "V(1,1), Jacobi 0.7", steps(sparse::multigrid(A, prolongations, {.smoother = scaled_descent})));
    record(table, "Gauss-Seidel on the frame", steps(sparse::multigrid(A, prolongations, {.after = 0})));
    record(table, "V(1,1), Gauss-Seidel", steps(sparse::multigrid(A, prolongations)));
    record(table, "descent on the frame, step 0.25", steps(sparse::sum({bpx}, 0.25)));
    record(table, "CG with BPX", steps(bpx, true));
    record(table, "condition number with BPX",
           analysis::convergence(bpx, {.tol = 3e-3, .monitor = options.monitor}).spectrum.condition_number, 3);
  }
  quote(table, 1, "descent on the frame", {16, 21, 26, 26, 26});
  quote(table, 0, "gradient descent", {56, 954, 14758, 223630, over_a_million});
  return table;
}

/// Linear interpolation onto 2^k - 1 points, from every level down to one point.
std::vector<Matrix> line_prolongations(Index points, int threads) {
  std::vector<Matrix> prolongations;
  for (; points > 1; points /= 2) {
    std::vector<sparse::Entry> hats;
    for (Index j = 0; j < points / 2; ++j)
      hats.insert(hats.end(), {{2 * j, j, 0.5}, {2 * j + 1, j, 1}, {2 * j + 2, j, 0.5}});
    prolongations.emplace_back(points, points / 2, hats, threads);
  }
  return prolongations;
}

Table xz_table(const TableOptions& options) {
  Table table{.caption =
                  "The constant K in |I - B A|^2 = 1 - 1/K for tridiag(-1, 2, -1) of order n, by the identity of "
                  "Xu and Zikatanov, and from the norm of a sweep",
              .variable = "n",
              .columns = {7, 15, 31, 63},
              .errata =
                  "The identity needs the symmetrised subspace solvers R + R^T - R^T A R, where the slides have "
                  "R, and its outer norms are energy norms."};
  for (const double order : table.columns) {
    const auto n = static_cast<Index>(order);
    const Matrix A = second_difference(n, options.threads);
    const auto measure = [&](const std::string& name, const std::vector<Subspace>& subspaces) {
      record(table, name + ", identity", analysis::xz_constant(A, subspaces), 11);
      record(table, name + ", sweep", analysis::convergence(sparse::successive(A, subspaces)).xz_constant, 11);
    };
    measure("Gauss-Seidel", sparse::blocks(A, 1));
    measure("SOR 1.5", sparse::blocks(A, 1, 0, [](const Matrix& local) { return sparse::jacobi(local, 1.5); }));
    measure("hats of all levels", sparse::multilevel_frame(line_prolongations(n, options.threads), forward_sweep));
  }
  return table;
}

Table hiptmair_xu_table(const TableOptions& options) {
  Table table{.caption =
                  "Steps of CG for curl curl + 1 on n^3 cubes with a random right side, to a relative residual "
                  "of 1e-8",
              .variable = "n",
              .columns = {4, 8, 16},
              .errata = "The slides give no formula and no counts for Hiptmair-Xu."};
  if (options.full) table.columns.push_back(32);
  for (const double cells : table.columns) {
    const Cube cube = curl_cube(static_cast<Index>(cells), 1.0, 1.0, options.threads);
    const Matrix& A = cube.matrix;
    std::vector<double> b(A.rows());
    std::ranges::generate(b, [random = Random(1)]() mutable { return random.normal(); });
    const auto steps = [&](const Correction& B) {
      return count_steps(B, b, {.conjugate = true, .monitor = options.monitor});
    };
    record(table, "Jacobi", steps(sparse::jacobi(A)));
    for (const bool additive : {true, false}) {
      const std::string form = additive ? "additive" : "multiplicative";
      record(table, form + ", exact solves", steps(sparse::hiptmair_xu(A, cube.mesh(), {additive, sparse::exact})));
      record(table, form + ", multigrid", steps(sparse::hiptmair_xu(A, cube.mesh(), {.additive = additive})));
    }
  }
  return table;
}

}  // namespace

Table reproduce_table(std::string_view name, const TableOptions& options) {
  constexpr std::array<Table (*)(const TableOptions&), table_names.size()> makers{
      nearly_singular_table, bases_table, multigrid_table, xz_table, hiptmair_xu_table};
  std::string choices;
  for (std::size_t i = 0; i < makers.size(); ++i) {
    if (name == table_names[i]) {
      Table table = makers[i](options);
      for (Row& row : table.rows) row.values.resize(table.columns.size(), no_figure);
      return table;
    }
    choices.append(i == 0 ? "" : ", ").append(table_names[i]);
  }
  throw std::invalid_argument("no table is named '" + std::string(name) + "'; use one of " + choices);
}

}  // namespace multirung::slides
