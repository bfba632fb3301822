// The model problems of Jinchao Xu's slides on iterative methods, and the slides' tables, measured anew.
#pragma once

#include <array>
#include <multirung/corrections.hpp>
#include <multirung/matrix.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace multirung::slides {

/// tridiag(-1, 2, -1), of at most 10^7 rows.
sparse::Matrix second_difference(Index size, int threads = 0);

/// The Laplacian on the unit square by linear elements, at the inner nodes in C order.
struct Square {
  /// The stencil is 4, and -1 four times.
  sparse::Matrix matrix;
  /// Finest first, down to one unknown. Galerkin's product has the same stencil on every level.
  std::vector<sparse::Matrix> prolongations;
};

/// `cells` along a side is a power of two.
Square unit_square(Index cells, int threads = 0);

/// alpha curl curl + beta on the unit cube by lowest-order edge elements, with no tangential field on the boundary.
struct Cube {
  /// It views the coordinates.
  [[nodiscard]] sparse::EdgeMesh mesh() const { return {gradient, coordinates}; }

  /// The unknowns are line integrals along the inner edges: those along x, then y, then z.
  sparse::Matrix matrix;
  /// Inner edges by all vertices.
  sparse::Matrix gradient;
  /// Of the vertices: all x, then all y, then all z.
  std::vector<double> coordinates;
};

Cube curl_cube(Index cells, double alpha = 1, double beta = 1, int threads = 0);

struct Row {
  std::string name;
  /// The slides' own figures, and not a measurement.
  bool is_quoted = false;
  /// One for each column. NaN is no figure, and infinity is a count of over a million.
  std::vector<double> values{};
  /// How many are significant.
  int digits = 7;
};

struct Table {
  /// What the figures are.
  std::string caption;
  /// The quantity that changes from column to column, and its values.
  std::string variable;
  std::vector<double> columns;
  std::vector<Row> rows{};
  /// Where the slides are wrong, in brief.
  std::string errata{};
};

constexpr std::array<std::string_view, 5> table_names{"nearly-singular", "bases", "multigrid", "xz", "hiptmair-xu"};

struct TableOptions {
  /// Also the largest sizes, which take minutes in place of seconds.
  bool full = false;
  int threads = 0;
  /// Called during each iteration that is counted.
  Monitor monitor{};
};

Table reproduce_table(std::string_view name, const TableOptions& options = {});

}  // namespace multirung::slides
