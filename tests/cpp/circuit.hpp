// A problem as a circuit of conductances, assembled from its definition and sharing no code with the solver.
#pragma once

#include <cmath>
#include <cstdint>
#include <multirung/multirung.hpp>
#include <numeric>
#include <vector>

namespace multirung::test {

/// A problem with its arrays. Its sides hold constants.
struct Case {
  [[nodiscard]] Field field(const std::vector<double>& values) const { return {values.data(), shape}; }

  [[nodiscard]] Problem problem() const {
    return {.cells = Field(cells.data(), shape),
            .k = {k.empty() ? Field(1.0) : field(k)},
            .c = c.empty() ? Field() : field(c),
            .spacing = spacing,
            .sides = sides};
  }

  [[nodiscard]] Sources sources() const { return {field(f), field(value)}; }

  Shape shape;
  std::vector<std::uint8_t> cells;
  std::vector<double> k;  ///< Empty for 1.
  std::vector<double> c;  ///< Empty for 0.
  std::vector<double> f;
  std::vector<double> value;
  std::vector<double> spacing;
  std::vector<Sides> sides;
};

class Circuit {
 public:
  explicit Circuit(const Case& given)
      : case_(given), links_(given.cells.size()), ground_(given.cells.size()), source_(given.cells.size()) {
    for (Index i = 0; i < size(); ++i) {
      if (case_.cells[i] != free_cell) continue;
      source_[i] = case_.f[i];
      ground_[i] = case_.c.empty() ? 0 : case_.c[i];
      for (int axis = 0; axis < case_.shape.rank(); ++axis) {
        add_face(i, axis, -1, case_.sides[axis].low);
        add_face(i, axis, 1, case_.sides[axis].high);
      }
    }
  }

  /// |b - A u| / |b|
  [[nodiscard]] double residual(const std::vector<double>& u) const {
    long double squares = 0;
    long double right_side = 0;
    for (Index i = 0; i < size(); ++i) {
      long double r = source_[i] - static_cast<long double>(ground_[i]) * u[i];
      for (const auto& [j, g] : links_[i]) r += g * (static_cast<long double>(u[j]) - u[i]);
      squares += r * r;
      right_side += source_[i] * source_[i];
    }
    return static_cast<double>(std::sqrt(squares / right_side));
  }

  /// The free cells' values, by star-mesh elimination. No conductance is ever subtracted, so it is accurate at any
  /// contrast. Every region must be grounded.
  [[nodiscard]] std::vector<double> solve() const {
    const Index n = size();
    std::vector<double> g(n * n);
    std::vector<double> ground = ground_;
    std::vector<double> u = source_;
    std::vector<double> pivot(n);
    for (Index i = 0; i < n; ++i) {
      for (const Link& link : links_[i]) g[i * n + link.to] += link.g;
    }
    for (Index i = 0; i < n; ++i) {
      pivot[i] = std::accumulate(&g[i * n + i] + 1, &g[i * n] + n, ground[i]);
      for (Index j = i + 1; j < n; ++j) {
        if (g[i * n + j] == 0) continue;
        const double share = g[i * n + j] / pivot[i];
        for (Index l = j + 1; l < n; ++l) g[j * n + l] += share * g[i * n + l];
        ground[j] += share * ground[i];
        u[j] += share * u[i];
      }
    }
    for (Index i = n - 1; i >= 0; --i) {
      for (Index j = i + 1; j < n; ++j) u[i] += g[i * n + j] * u[j];
      u[i] = case_.cells[i] == free_cell ? u[i] / pivot[i] : 0;
    }
    return u;
  }

  /// Gives some c to a cell of each region that nothing grounds.
  static void ground_every_region(Case& given) {
    const Circuit circuit(given);
    std::vector<bool> seen(circuit.size());
    for (Index first = 0; first < circuit.size(); ++first) {
      if (seen[first] || given.cells[first] != free_cell || circuit.flood(first, seen)) continue;
      given.c.resize(circuit.size());
      given.c[first] = circuit.k(first) / (given.spacing[0] * given.spacing[0]);
    }
  }

 private:
  struct Link {
    Index to;
    double g;
  };

  [[nodiscard]] Index size() const { return std::ssize(case_.cells); }
  [[nodiscard]] double k(Index i) const { return case_.k.empty() ? 1 : case_.k[i]; }

  void hold(Index i, double g, double value) {
    ground_[i] += g;
    source_[i] += g * value;
  }

  void add_face(Index i, int axis, Index direction, const Condition& side) {
    const double h = case_.spacing[axis];
    const Index extent = case_.shape[axis];
    const Index stride =
        std::accumulate(case_.shape.begin() + axis + 1, case_.shape.end(), Index{1}, std::multiplies{});
    const Index place = i / stride % extent;
    const Index next = (place + direction + extent) % extent;
    if (next == place + direction || std::holds_alternative<Periodic>(side)) {
      const Index j = i + (next - place) * stride;
      const double g = 2 / (1 / k(i) + 1 / k(j)) / (h * h);
      if (case_.cells[j] == fixed_cell) hold(i, g, case_.value[j]);
      if (case_.cells[j] == free_cell && j != i) links_[i].push_back({j, g});
    } else if (const auto* dirichlet = std::get_if<Dirichlet>(&side)) {
      hold(i, 2 * k(i) / (h * h), dirichlet->value.constant());
    } else if (const auto* robin = std::get_if<Robin>(&side)) {
      hold(i, 1 / (h / robin->h.constant() + h * h / (2 * k(i))), robin->ambient.constant());
    } else {
      source_[i] += std::get<Neumann>(side).inflow.constant() / h;
    }
  }

  /// Marks a region, and returns whether it is grounded.
  bool flood(Index first, std::vector<bool>& seen) const {
    bool grounded = false;
    seen[first] = true;
    for (std::vector<Index> front{first}; !front.empty();) {
      const Index i = front.back();
      front.pop_back();
      grounded |= ground_[i] > 0;
      for (const Link& link : links_[i]) {
        if (!seen[link.to]) front.push_back(link.to);
        seen[link.to] = true;
      }
    }
    return grounded;
  }

  const Case& case_;
  std::vector<std::vector<Link>> links_;
  std::vector<double> ground_;
  std::vector<double> source_;
};

}  // namespace multirung::test
