// A network in the form that vector kernels run on.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/grouping.hpp"
#include "backend/layout.hpp"
#include "backend/memory.hpp"
#include "backend/team.hpp"
#include "graph/network.hpp"

namespace multirung {

/// A list of indices for each row, with the rows in slices of one vector. A slice holds the first index of each of its
/// rows, then the second of each, and so on to the length of its longest.
struct SlicedLists {
  SlicedLists() = default;

  /// Room for lists of these lengths, whose number is a whole number of slices.
  SlicedLists(const Buffer<std::int32_t>& lengths, const Team& team);

  /// The items of each group, in the row that it is given, and padded with `nobody`.
  SlicedLists(const Groups& groups, const Buffer<std::int32_t>& row_of, std::int32_t nobody, Index rows,
              const Team& team);

  /// As kernels see them.
  struct View {
    /// The place of a row's first entry. The others follow at steps of `vector_width`, up to `end(row)`.
    [[nodiscard]] MULTIRUNG_KERNEL Index begin(Index row) const {
      return slice_of(row)[0] + (row & (vector_width - 1));
    }
    [[nodiscard]] MULTIRUNG_KERNEL Index end(Index row) const { return slice_of(row)[1]; }
    [[nodiscard]] MULTIRUNG_KERNEL const Index* slice_of(std::size_t row) const { return start + row / vector_width; }

    template <class Visit>
    MULTIRUNG_KERNEL void for_each_entry(Index row, const Visit& visit) const {
      for (Index entry = begin(row), last = end(row); entry < last; entry += vector_width) visit(entry);
    }

    const Index* start;
    std::int32_t* indices;
  };

  [[nodiscard]] View view() const { return {start.data(), indices.data()}; }
  [[nodiscard]] Index rows() const { return (start.size() - 1) * vector_width; }

  Buffer<Index> start;
  Buffer<std::int32_t> indices;
};

/// What the entries in one vector of a slice have in common. Where a graph comes from a lattice, this spares reading
/// them.
struct Shortcut {
  /// Of their neighbours, if these are consecutive rows, and else -1.
  std::int32_t first_row;
  /// NaN if theirs differ.
  float weight;
};

/// The nodes are sorted by colour, and no two of one colour are linked, so Gauss-Seidel may relax a colour in any
/// order.
struct Graph {
  Graph(const Network& network, const Team& team);

  /// Replaces nodes by their rows.
  void rename(const Buffer<std::int32_t>& nodes, const Team& team) const;

  /// Refreshes the ghosts of a vector, which follow its rows: all of them, or those of a colour.
  void exchange(float* vector) const { halo.fetch(vector, vector + size()); }
  void exchange(float* vector, Index colour) const {
    if (!halo_of_colour.empty()) halo_of_colour[colour].fetch(vector, vector + size());
  }

  [[nodiscard]] Index first_row(Index colour) const { return first_slice[colour] * vector_width; }
  /// The length of a vector, padding included.
  [[nodiscard]] Index size() const { return first_row(colours()); }
  [[nodiscard]] Index colours() const { return std::ssize(first_slice) - 1; }
  [[nodiscard]] Index bytes() const { return 2 * weights.bytes() + 2 * ground.bytes(); }

  /// The row that each of the network's nodes became.
  Buffer<std::int32_t> row_of;
  /// For each colour, and one past the last.
  std::vector<Index> first_slice;
  /// Padding links a row to itself with no weight.
  SlicedLists neighbours;
  Buffer<float> weights;
  /// For each vector of entries, or empty if few would gain.
  Buffer<Shortcut> shortcuts;
  Buffer<float> ground;
  /// 0 where the row is zero.
  Buffer<float> inverse_diagonal;

  /// In whole vectors.
  Index ghost_room;
  Halo halo;
  std::vector<Halo> halo_of_colour;
};

}  // namespace multirung
