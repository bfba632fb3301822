#include "graph/graph.hpp"

#include <cmath>
#include <limits>

#include "backend/loops.hpp"
#include "graph/colouring.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP void measure_slices(const std::int32_t* lengths, Index* sizes, Index begin, Index end) {
  for (Index slice = begin; slice < end; ++slice) {
    std::int32_t longest = 0;
    for (Index row = 0; row < vector_width; ++row) longest = larger(lengths[slice * vector_width + row], longest);
    sizes[slice] = vector_width * longest;
  }
}

/// Within a window of nodes, those of a colour are sorted by degree, so that the rows of a slice need little padding.
/// A bin is for one colour, window and degree, and rows follow the bins.
struct Bins {
  static constexpr int degrees = 16;

  [[nodiscard]] MULTIRUNG_KERNEL Index of_colour() const { return windows * degrees; }

  /// Calls `visit(node, bin)`.
  template <class Visit>
  MULTIRUNG_KERNEL void for_each_node(Index window, const Visit& visit) const {
    for (Index node = window * length, last = smaller(node + length, size); node < last; ++node) {
      visit(node,
            counts[(colour_of[node] - 1) * of_colour() + window * degrees + smaller(nodes[node].degree, degrees - 1)]);
    }
  }

  const Node* nodes;
  const std::int32_t* colour_of;
  Index size;
  Index length;
  Index windows = (size + length - 1) / length;
  std::int32_t* counts = nullptr;
};

MULTIRUNG_LOOP void fill_bins(const Bins bins, Index begin, Index end) {
  for (Index window = begin; window < end; ++window)
    bins.for_each_node(window, [](Index, std::int32_t& bin) { ++bin; });
}

/// The bins hold their first rows, were there no padding.
MULTIRUNG_LOOP void assign_rows(const Bins bins, const std::int32_t* padding, std::int32_t* row_of,
                                std::int32_t* degrees, Index begin, Index end) {
  for (Index window = begin; window < end; ++window) {
    bins.for_each_node(window, [&](Index node, std::int32_t& bin) {
      degrees[row_of[node] = bin++ + padding[bins.colour_of[node] - 1]] = bins.nodes[node].degree;
    });
  }
}

/// Sets the graph's rows and slices, and returns the degree of each row.
Buffer<std::int32_t> sort_nodes(const Network& network, const Colouring& colouring, const Team& team, Graph& A) {
  Bins bins{network.nodes.data(), colouring.colour_of.data(), network.size(), team.device() != nullptr ? 512 : 2048};
  const auto first_rows = team.allocate_once<std::int32_t>(colouring.colours * bins.of_colour() + 1);
  bins.counts = first_rows.data() + 1;
  over_range<fill_bins>(team, bins.windows, bins.length * 4, bins);
  add_up(team, first_rows);
  bins.counts = first_rows.data();

  std::vector<std::int32_t> padding;
  for (std::int32_t colour = 0, first = 0, last = 0; colour < colouring.colours; ++colour, first = last) {
    team.copy(first_rows.data() + (colour + 1) * bins.of_colour(), 1, &last);
    padding.push_back(static_cast<std::int32_t>(A.size() - first));
    A.first_slice.push_back(round_up(A.size() + last - first, vector_width) / vector_width);
  }
  auto degrees = team.allocate_once<std::int32_t>(A.size());
  A.row_of = team.allocate_once<std::int32_t>(network.size());
  over_range<assign_rows>(team, bins.windows, bins.length * 4, bins, team.show<std::int32_t>(padding).data,
                          A.row_of.data(), degrees.data());
  return degrees;
}

struct RowArrays {
  SlicedLists::View neighbours;
  float* weights;
  float* ground;
  float* inverse_diagonal;
  /// The first ghost, as a node and in a vector.
  std::int32_t nodes;
  std::int32_t rows;
};

MULTIRUNG_LOOP void write_rows(const Node* nodes, const std::int32_t* row_of, const RowArrays A, Index begin,
                               Index end) {
  for (Index index = begin; index < end; ++index) {
    const Node& node = nodes[index];
    const std::int32_t row = row_of[index];
    float diagonal = A.ground[row] = node.ground();
    Index entry = A.neighbours.begin(row);
    for (const Link& link : node.links()) {
      A.neighbours.indices[entry] = link.to < A.nodes ? row_of[link.to] : link.to - A.nodes + A.rows;
      diagonal += A.weights[entry] = link.g;
      entry += vector_width;
    }
    for (; entry < A.neighbours.end(row); entry += vector_width) A.neighbours.indices[entry] = row;
    A.inverse_diagonal[row] = std::abs(diagonal) >= least_float ? 1 / diagonal : 0;
  }
}

MULTIRUNG_LOOP void rename_nodes(const std::int32_t* row_of, std::int32_t* nodes, Index begin, Index end) {
  for (Index i = begin; i < end; ++i) nodes[i] = row_of[nodes[i]];
}

MULTIRUNG_LOOP void measure_groups(Groups::View groups, const std::int32_t* row_of, std::int32_t* lengths, Index begin,
                                   Index end) {
  for (Index node = begin; node < end; ++node) lengths[row_of[node]] = groups.first[node + 1] - groups.first[node];
}

MULTIRUNG_LOOP void fill_indices(std::int32_t* indices, std::int32_t index, Index begin, Index end) {
  fill_values(indices + begin, end - begin, index);
}

MULTIRUNG_LOOP void list_groups(Groups::View groups, const std::int32_t* row_of, SlicedLists::View lists, Index begin,
                                Index end) {
  for (Index node = begin; node < end; ++node) {
    Index entry = lists.begin(row_of[node]);
    for (const std::int32_t item : groups[node]) {
      lists.indices[entry] = item;
      entry += vector_width;
    }
  }
}

Shortcut shortcut_of(const std::int32_t* rows, const float* weights) {
  int breaks = 0;
  int changes = 0;
  for (int lane = 0; lane < vector_width; ++lane) {
    breaks += rows[lane] != rows[0] + lane ? 1 : 0;
    changes += weights[lane] != weights[0] ? 1 : 0;
  }
  return {breaks == 0 ? rows[0] : -1, changes == 0 ? weights[0] : std::numeric_limits<float>::quiet_NaN()};
}

Buffer<Shortcut> find_shortcuts(const Graph& A, const Team& team) {
  const Index vectors = A.weights.size() / vector_width;
  const auto of_vector = [&](Index vector) {
    return shortcut_of(&A.neighbours.indices[vector * vector_width], &A.weights[vector * vector_width]);
  };
  constexpr Index samples = 61;
  Index regular = 0;
  for (Index sample = 0; sample < samples && vectors > samples; ++sample) {
    regular += of_vector(vectors * sample / samples).first_row >= 0 ? 1 : 0;
  }
  if (2 * regular < samples) return {};
  Buffer<Shortcut> shortcuts(vectors);
  team.share(vectors, vector_width, [&](Index begin, Index end) {
    for (Index vector = begin; vector < end; ++vector) shortcuts[vector] = of_vector(vector);
  });
  return shortcuts;
}

}  // namespace

SlicedLists::SlicedLists(const Buffer<std::int32_t>& lengths, const Team& team)
    : start(team.allocate_once<Index>(lengths.size() / vector_width + 1)) {
  over_range<measure_slices>(team, start.size() - 1, vector_width, lengths.data(), start.data() + 1);
  indices = team.allocate_once<std::int32_t>(add_up(team, start));
}

SlicedLists::SlicedLists(const Groups& groups, const Buffer<std::int32_t>& row_of, std::int32_t nobody, Index rows,
                         const Team& team) {
  const auto lengths = team.allocate_once<std::int32_t>(rows);
  over_range<measure_groups>(team, row_of.size(), 1, groups.view(), row_of.data(), lengths.data());
  *this = SlicedLists(lengths, team);
  over_range<fill_indices>(team, indices.size(), 1, indices.data(), nobody);
  over_range<list_groups>(team, row_of.size(), cells_per_node / 4, groups.view(), row_of.data(), view());
}

Graph::Graph(const Network& network, const Team& team)
    : first_slice{0}, ghost_room(round_up(std::ssize(network.ghosts), vector_width)), halo(network.halo) {
  {
    const Colouring colouring = colour_greedily(network, team);
    neighbours = SlicedLists(sort_nodes(network, colouring, team, *this), team);
    for (Index colour = 1; team.ranks().are_several() && colour <= colouring.colours; ++colour) {
      const auto has_it = [&](Index node) { return colouring.colour_of[node] == colour; };
      halo_of_colour.push_back(halo.only(has_it, [&](Index ghost) { return has_it(network.size() + ghost); }));
      halo_of_colour.back().rename(row_of.data());
    }
    halo.rename(row_of.data());
  }
  weights = team.allocate_once<float>(neighbours.indices.size());
  ground = team.allocate_once<float>(size());
  inverse_diagonal = team.allocate_once<float>(size());
  over_range<write_rows>(team, network.size(), cells_per_node, network.nodes.data(), row_of.data(),
                         RowArrays{neighbours.view(), weights.data(), ground.data(), inverse_diagonal.data(),
                                   static_cast<std::int32_t>(network.size()), static_cast<std::int32_t>(size())});
  if (team.device() == nullptr) shortcuts = find_shortcuts(*this, team);
}

void Graph::rename(const Buffer<std::int32_t>& nodes, const Team& team) const {
  over_range<rename_nodes>(team, nodes.size(), 1, row_of.data(), nodes.data());
}

}  // namespace multirung
