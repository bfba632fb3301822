#include "graph/graph.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace multirung {
namespace {

/// Each node takes the colour it asks for, or else the first that no earlier neighbour has.
Buffer<std::int32_t> colour_greedily(const Network& network) {
  // Colours count from 1 here, so that a later neighbour, which has none yet, needs no test.
  Buffer<std::int32_t> colours(network.size());
  std::vector<Index> taken_for(3, -1);  // By colour, the latest node that has a neighbour of it.
  for (Index index = 0; index < network.size(); ++index) {
    const Node& node = network.nodes[index];
    for (const Link& link : node.links()) {
      taken_for[colours[link.to]] = index;
    }
    std::int32_t colour = node.colour + 1;
    if (taken_for[colour] == index) {
      for (colour = 1; colour < std::ssize(taken_for) && taken_for[colour] == index;) ++colour;
    }
    if (colour == std::ssize(taken_for)) taken_for.push_back(-1);
    colours[index] = colour;
  }
  for (Index index = 0; index < network.size(); ++index) --colours[index];
  return colours;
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
  if (2 * regular < samples || team.device() != nullptr) return {};
  Buffer<Shortcut> shortcuts(vectors);
  team.share(vectors, vector_width, [&](Index begin, Index end) {
    for (Index vector = begin; vector < end; ++vector) shortcuts[vector] = of_vector(vector);
  });
  return shortcuts;
}

}  // namespace

SlicedLists::SlicedLists(const Buffer<std::int32_t>& lengths) : start(lengths.size() / vector_width + 1) {
  for (Index slice = 0; slice + 1 < start.size(); ++slice) {
    const std::int32_t* first = &lengths[slice * vector_width];
    start[slice + 1] = start[slice] + vector_width * *std::max_element(first, first + vector_width);
  }
  indices = Buffer<std::int32_t>(start.values().back());
}

void SlicedLists::move_to(const Team& team) {
  start = team.adopt(std::move(start));
  indices = team.adopt(std::move(indices));
}

Graph::Graph(const Network& network, const Team& team) : row_of(colour_greedily(network)), first_slice{0} {
  std::vector<Index> next_row;
  for (const std::int32_t colour : std::span(row_of.data(), row_of.size())) {
    if (colour >= std::ssize(next_row)) next_row.resize(colour + 1);
    ++next_row[colour];
  }
  for (Index& next : next_row) {
    const Index count = std::exchange(next, first_slice.back() * vector_width);
    first_slice.push_back(round_up(next + count, vector_width) / vector_width);
  }
  Buffer<std::int32_t> degrees(first_slice.back() * vector_width);
  // Within a window, a colour's nodes are sorted by degree, so that the rows of a slice need little padding.
  constexpr Index window = 2048;
  constexpr int degree_classes = 16;
  std::vector<Index> next_of_class(colours() * degree_classes);
  for (Index first = 0; first < network.size(); first += window) {
    const Index last = std::min(first + window, network.size());
    std::fill(next_of_class.begin(), next_of_class.end(), 0);
    for (Index index = first; index < last; ++index) {
      ++next_of_class[row_of[index] =
                          row_of[index] * degree_classes + std::min(network.nodes[index].degree, degree_classes - 1)];
    }
    for (Index kind = 0; kind < std::ssize(next_of_class); ++kind) {
      next_row[kind / degree_classes] += std::exchange(next_of_class[kind], next_row[kind / degree_classes]);
    }
    for (Index index = first; index < last; ++index) {
      row_of[index] = static_cast<std::int32_t>(next_of_class[row_of[index]]++);
      degrees[row_of[index]] = network.nodes[index].degree;
    }
  }

  neighbours = SlicedLists(degrees);
  weights = Buffer<float>(neighbours.indices.size());
  ground = Buffer<float>(size());
  inverse_diagonal = Buffer<float>(size());
  team.share(network.size(), cells_per_node, [&](Index begin, Index end) {
    for (Index index = begin; index < end; ++index) {
      const Node& node = network.nodes[index];
      const std::int32_t row = row_of[index];
      float diagonal = ground[row] = node.ground();
      Index entry = neighbours.begin(row);
      for (const Link& link : node.links()) {
        neighbours.indices[entry] = row_of[link.to];
        diagonal += weights[entry] = link.g;
        entry += vector_width;
      }
      for (; entry < neighbours.end(row); entry += vector_width) neighbours.indices[entry] = row;
      inverse_diagonal[row] = std::abs(diagonal) >= std::numeric_limits<float>::min() ? 1 / diagonal : 0;
    }
  });
  shortcuts = find_shortcuts(*this, team);
  neighbours.move_to(team);
  for (Buffer<float>* values : {&weights, &ground, &inverse_diagonal}) *values = team.adopt(std::move(*values));
}

}  // namespace multirung
