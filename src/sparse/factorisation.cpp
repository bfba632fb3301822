#include "sparse/factorisation.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "sparse/dissection.hpp"

namespace multirung {
namespace {

/// A symmetric matrix of which the lower triangle is in use, stored by columns.
struct Dense {
  explicit Dense(Index rows) : size(rows), entries(rows * rows) {}
  double* column(Index j) { return &entries[j * size]; }

  /// Takes from column j what the finished columns [first, last) add to it. Four at a time spare its loads and stores.
  void eliminate_from(Index j, Index first, Index last) {
    double* __restrict to = column(j);
    const auto weight = [&](Index k) { return column(k)[j] * column(k)[k]; };
    for (; first + 4 <= last; first += 4) {
      const std::array w{weight(first), weight(first + 1), weight(first + 2), weight(first + 3)};
      const double* from = column(first);
      for (Index i = j, n = size; i < n; ++i) {
        to[i] -= (w[0] * from[i] + w[1] * from[i + n]) + (w[2] * from[i + 2 * n] + w[3] * from[i + 3 * n]);
      }
    }
    for (; first < last; ++first) {
      const double w = weight(first);
      const double* from = column(first);
      for (Index i = j, n = size; i < n; ++i) to[i] -= w * from[i];
    }
  }

  Index size;
  std::vector<double> entries;
};

double scale_of(const Node& node) {
  double scale = node.wall + std::abs(node.mass);
  for (const Link& link : node.links()) scale += link.g;
  return scale > 0 ? scale : 1;
}

}  // namespace

class Factorisation::Builder {
 public:
  Builder(Factorisation& result, const Network& network, const Team& team, FunctionRef<void()> pause)
      : result_(result),
        network_(network),
        team_(team),
        pause_(pause),
        place_of_(network.size()),
        local_(network.size()) {
    for (Index place = 0; place < network.size(); ++place)
      place_of_[result.order_[place]] = static_cast<std::int32_t>(place);
  }

  void add(const Dissection::Part& part) {
    const std::span<Pending> children = std::span(pending_).last(part.children);
    Front& front = result_.fronts_.emplace_back(Front{rows_of(part, children), part.end - part.begin, {}});
    Dense matrix(std::ssize(front.rows));
    for (Index i = 0; i < matrix.size; ++i) local_[front.rows[i]] = i;
    for (Index place = part.begin; place < part.end; ++place) add_node(place, matrix);
    for (Pending& child : children) add_remainder(child, matrix);
    bool is_grounded =
        std::any_of(children.begin(), children.end(), [](const Pending& child) { return child.is_grounded; });
    for (Index place = part.begin; place < part.end; ++place) is_grounded |= node_at(place).ground() != 0;
    // A piece with no ground is singular, and rounding would decide its last pivot. So that node is grounded.
    if (!is_grounded && matrix.size == front.pivots) matrix.entries.back() += scale_of(node_at(part.end - 1));
    factorise(front, matrix);
    front.columns.assign(matrix.entries.begin(), matrix.entries.begin() + front.pivots * matrix.size);
    pending_.erase(pending_.end() - part.children, pending_.end());
    pending_.push_back({std::span(front.rows).subspan(front.pivots), std::move(matrix), is_grounded});
  }

 private:
  /// What eliminating a part leaves for its parent: the last rows and columns of its matrix.
  struct Pending {
    std::span<const std::int32_t> rows;
    Dense matrix;
    bool is_grounded;
  };

  [[nodiscard]] const Node& node_at(Index place) const { return network_.nodes[result_.order_[place]]; }

  [[nodiscard]] std::vector<std::int32_t> rows_of(const Dissection::Part& part, std::span<Pending> children) const {
    std::vector<std::int32_t> rows(part.end - part.begin);
    std::iota(rows.begin(), rows.end(), part.begin);
    for (const Pending& child : children) rows.insert(rows.end(), child.rows.begin(), child.rows.end());
    for (Index place = part.begin; place < part.end; ++place) {
      for (const Link& link : node_at(place).links()) {
        if (place_of_[link.to] >= part.end) rows.push_back(place_of_[link.to]);
      }
    }
    std::sort(rows.begin(), rows.end());
    return {rows.begin(), std::unique(rows.begin(), rows.end())};
  }

  /// Each link counts at its earlier end alone, and adds to the diagonal at both. So rows sum to their ground exactly.
  void add_node(Index place, Dense& matrix) const {
    const Index own = local_[place];
    matrix.column(own)[own] += double{node_at(place).wall} + node_at(place).mass;
    for (const Link& link : node_at(place).links()) {
      if (place_of_[link.to] <= place) continue;
      const Index other = local_[place_of_[link.to]];
      matrix.column(own)[other] -= link.g;
      matrix.column(own)[own] += link.g;
      matrix.column(other)[other] += link.g;
    }
  }

  void add_remainder(Pending& child, Dense& matrix) const {
    const Index count = std::ssize(child.rows);
    const Index skipped = child.matrix.size - count;
    for (Index j = 0; j < count; ++j) {
      const double* from = child.matrix.column(skipped + j) + skipped;
      double* to = matrix.column(local_[child.rows[j]]);
      for (Index i = j; i < count; ++i) to[local_[child.rows[i]]] += from[i];
    }
  }

  /// A panel of columns at a time, which stays in the cache while it is taken from all the later ones.
  void factorise(const Front& front, Dense& matrix) const {
    constexpr Index panel = 32;
    for (Index first = 0; first < front.pivots; first += panel) {
      const Index last = std::min(first + panel, front.pivots);
      if (last - first == panel) pause_();
      for (Index j = first; j < last; ++j) {
        matrix.eliminate_from(j, first, j);
        finish_column(node_at(front.rows[j]), std::span(matrix.column(j) + j, matrix.size - j));
      }
      const int parts = team_.parts_for(matrix.size * matrix.size / 2);
      Team::run(parts, [&](int part) {
        for (Index j = last + part; j < matrix.size; j += parts) matrix.eliminate_from(j, first, last);
      });
    }
  }

  void finish_column(const Node& node, std::span<double> column) const {
    if (!(std::abs(column[0]) > 1e-14 * scale_of(node))) column[0] = scale_of(node);
    result_.negative_pivots_ += column[0] < 0 ? 1 : 0;
    const double inverse = 1 / column[0];
    for (double& entry : column.subspan(1)) entry *= inverse;
  }

  Factorisation& result_;
  const Network& network_;
  const Team& team_;
  FunctionRef<void()> pause_;
  std::vector<std::int32_t> place_of_;
  std::vector<Index> local_;  ///< By place, its row in the front at hand.
  std::vector<Pending> pending_;
};

Factorisation::Factorisation(const Network& network, const Team& team, FunctionRef<void()> pause) : x_(network.size()) {
  Dissection dissection(network);
  order_ = std::move(dissection.order);
  Builder builder(*this, network, team, pause);
  for (const Dissection::Part& part : dissection.parts) {
    builder.add(part);
    gathered_.resize(std::max(gathered_.size(), fronts_.back().rows.size()));
  }
}

void Factorisation::solve(const std::int32_t* row_of, const float* f, float* u) {
  for (std::size_t place = 0; place < x_.size(); ++place) x_[place] = f[row_of[order_[place]]];
  double* __restrict y = gathered_.data();
  for (const Front& front : fronts_) {
    const Index size = std::ssize(front.rows);
    for (Index i = 0; i < size; ++i) y[i] = x_[front.rows[i]];
    for (Index j = 0; j < front.pivots; ++j) {
      const double* column = &front.columns[j * size];
      const double own = y[j];
      for (Index i = j + 1; i < size; ++i) y[i] -= own * column[i];
      y[j] = own / column[j];
    }
    for (Index i = 0; i < size; ++i) x_[front.rows[i]] = y[i];
  }
  for (Index index = std::ssize(fronts_) - 1; index >= 0; --index) {
    const Front& front = fronts_[index];
    const Index size = std::ssize(front.rows);
    for (Index i = 0; i < size; ++i) y[i] = x_[front.rows[i]];
    for (Index j = front.pivots - 1; j >= 0; --j) {
      x_[front.rows[j]] = y[j] -=
          std::transform_reduce(y + j + 1, y + size, front.columns.data() + j * size + j + 1, 0.0);
    }
  }
  for (std::size_t place = 0; place < x_.size(); ++place) u[row_of[order_[place]]] = static_cast<float>(x_[place]);
}

Index Factorisation::bytes() const {
  return std::transform_reduce(fronts_.begin(), fronts_.end(), Index{0}, std::plus(), [](const Front& front) {
    return static_cast<Index>(std::span(front.columns).size_bytes() + std::span(front.rows).size_bytes());
  });
}

}  // namespace multirung
