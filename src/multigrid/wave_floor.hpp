// A level that cannot hold a medium's waves corrects them with the wrong sign. So where c is negative, coarsening ends
// early, on a level that is solved directly.
#pragma once

#include "graph/network.hpp"
#include "grid/medium.hpp"

namespace multirung {

class WaveFloor {
 public:
  /// If it `is_eager`, it ends on the first level that it can afford.
  WaveFloor(const Medium& medium, const Waves& waves, Index free_cells, bool is_eager);

  /// How many times longer than the finest's the longest spacing is, on a grid of these extents.
  [[nodiscard]] double coarseness(const Triple& extents) const;

  /// Whether a level should be the last. Throws TooLargeError if it must be, and is too large to be solved directly.
  [[nodiscard]] bool ends_at(Index unknowns, double coarseness, bool is_graph);
  /// Whether it has gone on from a level on which an eager one would have ended.
  [[nodiscard]] bool has_passed_a_chance() const { return has_passed_a_chance_; }

  /// Shifts the masses of the last level, so that its waves have the same length as the finest level's.
  void match_dispersion(const Network& network, double coarseness) const;

  [[nodiscard]] Index free_cells() const { return free_cells_; }

 private:
  /// Roughly, the multiplications and the bytes of a factorisation.
  [[nodiscard]] std::pair<double, double> cost(Index unknowns) const;

  const Medium& medium_;
  Triple whole_;
  Waves waves_;
  Index free_cells_;
  bool is_eager_;
  double memory_;
  bool has_passed_a_chance_ = false;
};

}  // namespace multirung
