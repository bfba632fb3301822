#include "blackbox/network_route.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace multirung::sparse {
namespace {

/// Whether most unknowns have a neighbour far off, as when a mesh is numbered at random.
bool is_scattered(const Matrix& A) {
  constexpr Index samples = 256;
  Index far = 0;
  for (Index sample = 0; sample < samples; ++sample) {
    const Index i = (A.rows() - 1) * sample / samples;
    const Matrix::Row row = A.row(i);
    far += row.size > 0 && row.columns[row.size - 1] - row.columns[0] > A.rows() / 4 ? 1 : 0;
  }
  return 2 * far > samples;
}

/// Aggregates grow well, and sweeps stay in the cache, only if neighbours have nearby numbers.
class Numbering {
 public:
  explicit Numbering(const Matrix& A) {
    if (!is_scattered(A)) return;
    node_of_.assign(A.rows(), -1);
    const auto reach = [&](std::int32_t unknown) {
      if (node_of_[unknown] >= 0) return;
      node_of_[unknown] = static_cast<std::int32_t>(unknown_of_.size());
      unknown_of_.push_back(unknown);
    };
    for (std::int32_t root = 0, next = 0; root < A.rows(); ++root) {
      for (reach(root); next < std::ssize(unknown_of_); ++next) {
        const Matrix::Row row = A.row(unknown_of_[next]);
        std::for_each(row.columns, row.columns + row.size, reach);
      }
    }
  }

  [[nodiscard]] Index unknown(Index node) const { return unknown_of_.empty() ? node : unknown_of_[node]; }
  [[nodiscard]] std::int32_t node(std::int32_t unknown) const { return node_of_.empty() ? unknown : node_of_[unknown]; }

 private:
  std::vector<std::int32_t> unknown_of_;
  std::vector<std::int32_t> node_of_;
};

Network network_of(const Matrix& A, const Survey& survey, const Numbering& numbering) {
  const double factor = 1 / survey.scale;
  const auto fill = [&](Index begin, Index end, Node* nodes, LinkWriter& writer) {
    for (Index node = begin; node < end; ++node) {
      const Index i = numbering.unknown(node);
      const Matrix::Row row = A.row(i);
      // Ground that the neighbours have too is a mass. The rest is a wall, which coarse levels weaken as they do links.
      double mass = survey.row_sums[i];
      for (Index k = 0; k < row.size; ++k) {
        const std::int32_t j = row.columns[k];
        writer.add_unless_zero(numbering.node(j), j != i ? static_cast<float>(-factor * row.values[k]) : 0);
        mass = std::min(mass, survey.row_sums[j]);
      }
      mass = std::max(mass, 0.0);
      nodes[node].mass = static_cast<float>(factor * mass);
      nodes[node].wall = static_cast<float>(factor * (survey.row_sums[i] - mass));
      writer.finish(nodes[node]);
    }
  };
  return write_network(A.rows(), A.entries(), A.rows(), Team(A.threads()), fill);
}

}  // namespace

NetworkLevels::NetworkLevels(const Matrix& A, const Survey& survey, Profile& profile, FunctionRef<void()> pause)
    : row_of(A.rows()) {
  const Team team(A.threads());
  const Numbering numbering(A);
  const auto read = [&] {
    const auto timer = profile.time(0, "read network");
    return network_of(A, survey, numbering);
  };
  hierarchy = Hierarchy::build(read(), team, profile, pause);
  finest = static_cast<FinestGraphLevel*>(hierarchy.levels.front().get());
  team.share(A.rows(), 1, [&](Index begin, Index end) {
    for (Index node = begin; node < end; ++node) row_of[numbering.unknown(node)] = finest->graph().row_of[node];
  });
}

NetworkSystem::NetworkSystem(const Equations& equations, const Survey& survey, const NetworkLevels& levels)
    : equations_(equations),
      survey_(survey),
      levels_(levels),
      team_(equations.A.threads()),
      r_(equations.A.rows()),
      steps_(levels.finest->graph().size()) {}

TrueNorms NetworkSystem::recompute_residual(double /*expected*/) {
  const std::int32_t* row_of = levels_.row_of.data();
  if (std::exchange(has_steps_, false)) {
    const auto timer = equations_.profile.time(0, "step");
    team_.share(r_.size(), 1, [&, u = equations_.u, unit = unit_](Index begin, Index end) {
      for (Index i = begin; i < end; ++i) u[i] += unit * std::exchange(steps_[row_of[i]], 0);
    });
  }
  const TrueNorms norms = equations_.residual(r_.data());
  const auto timer = equations_.profile.time(0, "step");
  // Then neither r nor z, which the range magnifies, leaves the range of floats.
  if (std::isnormal(norms.residual)) unit_ = norms.residual / survey_.scale * std::sqrt(survey_.diagonal_range);
  const double factor = 1 / (unit_ * survey_.scale);
  team_.share(r_.size(), 1, [&, r = levels_.finest->vectors().f](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) r[row_of[i]] = static_cast<float>(factor * r_[i]);
  });
  return norms;
}

Products NetworkSystem::measure(bool with_step) {
  const auto timer = equations_.profile.time(0, "inner products");
  Products products = levels_.finest->products(with_step);
  watch_curvature(equations_, products, last_, survey_.scale);
  products.correction_norm *= unit_;
  return products;
}

Step NetworkSystem::advance(double a, double b) {
  const auto timer = equations_.profile.time(0, "step");
  last_ = levels_.finest->step_residual(static_cast<float>(a), static_cast<float>(b));
  team_.share(steps_.size(), 1, [&, p = levels_.finest->step()](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) steps_[row] += p[row];
  });
  has_steps_ = true;
  return {last_.pAp, unit_ * last_.norm, unit_ * survey_.scale * last_.residual};
}

}  // namespace multirung::sparse
