// Hiptmair and Xu's splitting of an edge field into a rough part, a gradient, and a vector of nodal fields.
#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "matrix/rows.hpp"
#include "subspace/relaxation.hpp"
#include "subspace/subspaces.hpp"

namespace multirung::sparse {
namespace {

/// An edge may lack an end that lies on the boundary.
void require_gradient(const Matrix& A, const Matrix& G, bool needs_both_ends) {
  if (G.rows() != A.rows() || G.columns() == 0) {
    throw std::invalid_argument("the gradient is " + shape_of(G.rows(), G.columns()) +
                                "; it must have a row for each of the " + std::to_string(A.rows()) +
                                " edges, and a column for each vertex");
  }
  for (Index edge = 0; edge < G.rows(); ++edge) {
    const std::span values(G.row(edge).values, G.row(edge).size);
    const auto count = [&](double value) { return std::ranges::count(values, value); };
    if (count(1) > 1 || count(-1) > 1 || count(1) + count(-1) + count(0) != std::ssize(values)) {
      throw std::invalid_argument("row " + std::to_string(edge) + " of the gradient must hold one -1 and one +1");
    }
    if (needs_both_ends && count(1) != count(-1)) {
      throw std::invalid_argument("row " + std::to_string(edge) + " of the gradient has only one end, so coordinates " +
                                  "cannot give its edge; keep the boundary's vertices, or give the edge vectors");
    }
  }
}

/// All x, then all y and z.
std::vector<double> edge_vectors_of(const EdgeMesh& mesh) {
  const Matrix& G = mesh.gradient;
  if (mesh.coordinates.empty() == mesh.edge_vectors.empty()) {
    throw std::invalid_argument("give either the coordinates of the vertices or the edge vectors");
  }
  const bool has_coordinates = !mesh.coordinates.empty();
  const std::span<const double> given = has_coordinates ? mesh.coordinates : mesh.edge_vectors;
  const Index count = has_coordinates ? G.columns() : G.rows();
  const std::string name = has_coordinates ? "coordinates" : "edge_vectors";
  if (std::ssize(given) != 2 * count && std::ssize(given) != 3 * count) {
    throw std::invalid_argument(name + " has " + std::to_string(given.size()) +
                                " values; it must have 2 or 3 for each of " + std::to_string(count) +
                                (has_coordinates ? " vertices" : " edges"));
  }
  require_vector(given, name, std::ssize(given));
  if (!has_coordinates) return {given.begin(), given.end()};
  std::vector<double> vectors(std::ssize(given) / count * G.rows());
  for (Index axis = 0; axis * count < std::ssize(given); ++axis) {
    multiply(1, G, &given[axis * count], nullptr, vectors.data() + axis * G.rows());
  }
  return vectors;
}

/// A boundary edge's row holds only a diagonal, or a penalty there. The smoother solves for it, and no auxiliary space
/// may disturb it.
std::vector<char> find_inner_edges(const Matrix& A) {
  std::vector<char> is_inner(A.rows());
  for (Index edge = 0; edge < A.rows(); ++edge) {
    const Matrix::Row row = A.row(edge);
    const double least = 1e-10 * A.at(edge, edge);
    for (Index k = 0; k < row.size && is_inner[edge] == 0; ++k) {
      is_inner[edge] = row.columns[k] != edge && std::abs(row.values[k]) > least ? 1 : 0;
    }
  }
  return is_inner;
}

}  // namespace

Correction hiptmair_xu(const Matrix& A, const EdgeMesh& mesh, const HiptmairXuOptions& options) {
  const Matrix& G = mesh.gradient;
  require_square(A);
  require_gradient(A, G, !mesh.coordinates.empty());
  const std::vector<double> vectors = edge_vectors_of(mesh);
  const std::vector<char> is_inner = find_inner_edges(A);
  const Recipe solver =
      options.solver ? options.solver : [](const Matrix& nodal) { return amg(nodal, std::vector(nodal.rows(), 1.0)); };
  // `entry(edge, sign)` is the basis's value where the gradient has that sign.
  const auto on_space = [&](const auto& entry) {
    const Matrix basis = from_rows(G.rows(), G.columns(), G.entries(), A.threads(), [&](Index edge, RowWriter& writer) {
      const Matrix::Row ends = G.row(edge);
      for (Index k = 0; k < ends.size && is_inner[edge] != 0; ++k) {
        if (const double value = entry(edge, ends.values[k]); value != 0) writer.add(ends.columns[k], value);
      }
    });
    return on_basis(A, basis, solver, null_energy / 4);
  };

  const Correction smoother = options.additive ? jacobi(A) : sequence({coloured_gauss_seidel(A)}, Sweep::symmetric);
  std::vector<Correction> steps{smoother, on_space([](Index, double sign) { return sign; })};
  for (std::size_t first = 0; first < vectors.size(); first += G.rows()) {
    steps.push_back(on_space([&](Index edge, double sign) { return std::abs(sign) * vectors[first + edge] / 2; }));
  }
  if (options.additive) return sum(std::move(steps));
  if (!steps.back().is_symmetric()) return sequence(std::move(steps), Sweep::symmetric);
  for (Index turn = std::ssize(steps) - 2; turn >= 0; --turn) steps.push_back(steps[turn].transposed());
  return sequence(std::move(steps));
}

}  // namespace multirung::sparse
