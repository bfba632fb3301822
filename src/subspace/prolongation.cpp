#include "subspace/prolongation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

#include "matrix/algebra.hpp"
#include "matrix/rows.hpp"
#include "subspace/neighbourhoods.hpp"

namespace multirung::sparse {
namespace {

/// Of the strongest tie. On stretched elements, the corners of a stencil have a quarter of it, and must count as weak.
constexpr double strong_scalar_share = 0.35;
/// An aggregate of a system needs many more unknowns than there are candidates.
constexpr double strong_system_share = 0.1;

/// The nodes that a row reaches, if each has `size` unknowns.
void list_nodes(const Matrix::Row& row, Index size, std::vector<Index>& nodes) {
  nodes.clear();
  for (Index k = 0; k < row.size; ++k) nodes.push_back(row.columns[k] / size);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
}

/// In a system of equations, the rows of one node mostly reach the same nodes.
Index unknowns_per_node(const Matrix& A) {
  constexpr Index samples = 200;
  std::vector<Index> of_first;
  std::vector<Index> of_last;
  for (const Index size : {6, 3, 2}) {
    Index balance = 0;
    for (Index sample = 0; sample < samples && A.rows() % size == 0 && A.rows() > 0; ++sample) {
      const Index first = A.rows() / size * sample / samples * size;
      list_nodes(A.row(first), size, of_first);
      list_nodes(A.row(first + size - 1), size, of_last);
      if (of_first.size() > 1) balance += of_first == of_last ? 1 : -1;
    }
    if (balance > 0) return size;
  }
  return 1;
}

/// 1 / sqrt(A_ii), or 0.
Buffer<double> inverse_roots(const Matrix& A) {
  Buffer<double> roots = diagonal_of(A);
  for (Index i = 0; i < A.rows(); ++i) roots[i] = roots[i] > 0 ? 1 / std::sqrt(roots[i]) : 0;
  return roots;
}

/// With one candidate v, an entry ties two unknowns together if -A_ij v_i v_j is positive. Each row keeps its strong
/// ties, weighted as a step of Jacobi's method weighs them once the other entries have been moved to the diagonal.
Matrix jacobi_weights(const Matrix& A, const double* v) {
  return from_rows(A.rows(), A.rows(), A.entries(), A.threads(), [&](Index i, RowWriter& writer) {
    const Matrix::Row row = A.row(i);
    if (!std::isnormal(v[i])) return;
    const double inverse = 1 / v[i];
    const auto pull = [&](Index k) { return -row.values[k] * v[row.columns[k]] * inverse; };
    double strongest = 0;
    double ground = 0;
    for (Index k = 0; k < row.size; ++k) {
      strongest = std::max(strongest, pull(k));
      ground -= pull(k);
    }
    const double least = strong_scalar_share * strongest;
    double diagonal = std::max(ground, 0.0);
    for (Index k = 0; k < row.size; ++k) diagonal += pull(k) > least ? pull(k) : 0;
    for (Index k = 0; k < row.size; ++k) {
      if (pull(k) > least) writer.add(row.columns[k], -row.values[k] / diagonal);
    }
  });
}

/// The same for a system: I - D^-1 A, scaled so that D^-1 A has eigenvalues up to about 2.
Matrix scaled_jacobi_weights(const Matrix& A) {
  const Buffer<double> roots = inverse_roots(A);
  std::vector<double> x(A.rows());
  std::minstd_rand random;
  for (double& value : x) value = static_cast<double>(random()) * 0x1p-30 - 1;
  double radius = 1;
  for (int step = 0; step < 10; ++step) {
    const double length = norm(x);
    for (Index i = 0; i < A.rows(); ++i) x[i] *= length > 0 ? roots[i] / length : 0;
    x = A * x;
    for (Index i = 0; i < A.rows(); ++i) x[i] *= roots[i];
    radius = std::max(norm(x), 1.0);
  }
  const double factor = 2 / (1.1 * radius);
  return from_rows(A.rows(), A.rows(), A.entries(), A.threads(), [&](Index i, RowWriter& writer) {
    if (A.row(i).size < 2) return;
    writer.add(static_cast<std::int32_t>(i), 1);
    writer.add(-factor * roots[i] * roots[i], A.row(i));
  });
}

/// The squares of the entries between each two nodes, once A has a diagonal of ones, where `ties` has an entry.
Matrix strength_of(const Matrix& A, const Matrix& ties, const std::vector<Index>& node_starts) {
  const Index nodes = std::ssize(node_starts) - 1;
  const Buffer<double> roots = inverse_roots(A);
  std::vector<std::int32_t> node_of(A.rows());
  for (std::int32_t node = 0; node < nodes; ++node) {
    std::fill(node_of.begin() + node_starts[node], node_of.begin() + node_starts[node + 1], node);
  }
  return from_rows(nodes, nodes, ties.entries(), A.threads(), [&](Index node, RowWriter& writer) {
    for (Index i = node_starts[node]; i < node_starts[node + 1]; ++i) {
      const Matrix::Row row = A.row(i);
      const Matrix::Row tied = ties.row(i);
      for (Index k = 0, next = 0; k < row.size && next < tied.size; ++k) {
        const Index j = row.columns[k];
        if (j != tied.columns[next]) continue;
        ++next;
        const double entry = row.values[k] * roots[i] * roots[j];
        if (node_of[j] != node && entry != 0) writer.add(node_of[j], entry * entry);
      }
    }
  });
}

/// An orthonormal basis of the candidates on each aggregate, and the candidates in that basis.
Coarsening fit(const Matrix& A, const Candidates& fine, const Neighbourhoods& aggregates) {
  const Index size = A.rows();
  const Index count = std::ssize(fine.vectors) / size;
  std::vector<std::vector<Index>> members(aggregates.count);
  for (Index node = 0; const std::int32_t aggregate : aggregates.of_node) {
    for (Index i = fine.node_starts[node]; i < fine.node_starts[node + 1] && aggregate >= 0; ++i) {
      members[aggregate].push_back(i);
    }
    ++node;
  }
  Matrix::Arrays basis{size, Buffer<Index>(count * aggregates.count + 1), Buffer<std::int32_t>(count * size),
                       Buffer<double>(count * size)};
  Candidates coarse{{}, {0}};
  std::vector<double> coefficients(count * count * aggregates.count);  // By coarse unknown, then by candidate.
  Index made = 0;
  for (const std::vector<Index>& own : members) {
    for (Index candidate = 0; candidate < count; ++candidate) {
      const std::span<double> vector(&basis.values[basis.starts[made]], own.size());
      std::ranges::transform(own, vector.begin(), [&](Index i) { return fine.vectors[candidate * size + i]; });
      const double before = norm(vector);
      for (Index earlier = coarse.node_starts.back(); earlier < made; ++earlier) {
        coefficients[earlier * count + candidate] =
            remove_component({&basis.values[basis.starts[earlier]], own.size()}, vector.data());
      }
      const double after = norm(vector);
      if (!(after > 1e-8 * before)) continue;
      for (double& value : vector) value /= after;
      std::ranges::copy(own, &basis.indices[basis.starts[made]]);
      coefficients[made * count + candidate] = after;
      basis.starts[made + 1] = basis.starts[made] + std::ssize(own);
      ++made;
    }
    if (made > coarse.node_starts.back()) coarse.node_starts.push_back(made);
  }
  for (Index candidate = 0; candidate < count; ++candidate) {
    for (Index j = 0; j < made; ++j) coarse.vectors.push_back(coefficients[j * count + candidate]);
  }
  const Buffer<Index> starts = std::exchange(basis.starts, Buffer<Index>(made + 1));
  std::copy_n(starts.data(), made + 1, basis.starts.data());
  return {Matrix(std::move(basis), A.threads()).transposed(), std::move(coarse)};
}

/// In a mesh, an aggregate has about as many neighbours as a node. In a social network it has as many as all its nodes
/// together, and a smoothed basis would make the coarse matrix all but dense.
bool is_like_a_mesh(const Matrix& A, const Matrix& basis) {
  constexpr Index samples = 64;
  const Matrix members = basis.transposed();
  if (members.rows() < samples) return true;
  const Matrix sampled = from_rows(samples, A.rows(), samples, 1, [&](Index sample, RowWriter& writer) {
    writer.add(members.row(members.rows() * sample / samples), A);
  });
  const Matrix neighbours = from_rows(samples, basis.columns(), samples, 1,
                                      [&](Index sample, RowWriter& writer) { writer.add(sampled.row(sample), basis); });
  return neighbours.entries() <= samples * std::max<Index>(20, 3 * A.entries() / A.rows());
}

/// Two thirds of a step of Jacobi's method lower the energy of a basis most.
Matrix smooth(const Matrix& basis, const Matrix& weights) {
  constexpr double omega = 2.0 / 3;
  // A hub's row would reach so many aggregates, and join each of them to all the others.
  const Index longest = 32 + 4 * weights.entries() / weights.rows();
  return from_rows(basis.rows(), basis.columns(), 4 * basis.entries(), basis.threads(),
                   [&](Index i, RowWriter& writer) {
                     const bool is_hub = weights.row(i).size > longest;
                     writer.add(is_hub ? 1 : 1 - omega, basis.row(i));
                     if (!is_hub) writer.add(weights.row(i), basis, omega);
                   });
}

}  // namespace

Candidates Candidates::on_finest(const Matrix& A, std::span<const double> given) {
  const Index size = A.rows();
  const Index per_node = std::ssize(given) == size ? 1 : unknowns_per_node(A);
  Candidates result{{given.begin(), given.end()}, {}, given.empty()};
  for (Index i = 0; i <= size; i += per_node) result.node_starts.push_back(i);
  if (!given.empty()) return result;
  result.vectors.resize(per_node * size);
  for (Index i = 0; i < size; ++i) result.vectors[i % per_node * size + i] = 1;
  return result;
}

Coarsening coarsen(const Matrix& A, const Candidates& candidates) {
  const bool is_scalar = std::ssize(candidates.vectors) == A.rows();
  const Matrix weights = is_scalar ? jacobi_weights(A, candidates.vectors.data()) : scaled_jacobi_weights(A);
  const double share = is_scalar ? strong_scalar_share : strong_system_share;
  const Neighbourhoods aggregates(strength_of(A, weights, candidates.node_starts), share * share);
  Coarsening result = fit(A, candidates, aggregates);
  if (!is_scalar || is_like_a_mesh(A, result.prolongation)) result.prolongation = smooth(result.prolongation, weights);
  return result;
}

}  // namespace multirung::sparse
