// The right side of one solve, read from the caller's arrays a segment at a time.
#pragma once

#include <array>
#include <multirung/solver.hpp>
#include <optional>

#include "backend/held.hpp"
#include "grid/medium.hpp"
#include "grid/regions.hpp"

namespace multirung {

/// As kernels see it.
struct RightSideView {
  /// f and what the sides drive in, less each sealed region's mean.
  [[nodiscard]] MULTIRUNG_APART const double* read(const Segment& cells) const {
    const double* values = f.read(cells);
    if (is_driven) values = grid.with_sides(&Side::drive, cells, values);
    if (rounds == 0 || !sealed.has_any_in_row(cells.first)) return values;
    if (values != cells.room) copy_values(values, cells.count, cells.room);
    for (int round = 0; round < rounds; ++round) subtract_means(sealed, means[round], cells, cells.room);
    return cells.room;
  }

  MediumView grid;
  RunsView sealed;
  bool is_driven;
  FieldRows f{};
  FieldRows value{};
  /// Means to subtract in turn. A second holds what rounding left of a first that was large.
  SmallArray<const Total*, 2> means{};
  int rounds = 0;
};

class RightSide : public RightSideView {
 public:
  /// Balances the sources of each sealed region, or refuses them. Unless it is `driven`, the sides' values count as 0.
  RightSide(const Medium& medium, const SealedRegions& regions, const Sources& sources, Imbalance imbalance,
            bool driven = true);

  /// Throws for the first value that matters and is not finite, and returns if there is none.
  void refuse_non_finite() const;

  [[nodiscard]] const Medium& medium() const { return medium_; }
  [[nodiscard]] const std::optional<FieldRows>& guess() const { return guess_; }
  [[nodiscard]] double removed_imbalance() const { return removed_imbalance_; }

 private:
  void balance(const SealedRegions& regions, Imbalance imbalance);

  const Medium& medium_;
  Held held_f_;
  Held held_value_;
  Held held_guess_;
  std::optional<FieldRows> guess_;
  std::array<Buffer<Total>, 2> totals_;
  std::array<Mirror<Total>, 2> shown_totals_;
  double removed_imbalance_ = 0;
};

}  // namespace multirung
