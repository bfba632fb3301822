// The right side of one solve, read from the caller's arrays a row at a time.
#pragma once

#include <array>
#include <multirung/solver.hpp>
#include <optional>

#include "grid/medium.hpp"
#include "grid/regions.hpp"

namespace multirung {

class RightSide {
 public:
  /// Balances the sources of each sealed region, or refuses them. Unless it `is_driven`, the sides' values count as 0.
  RightSide(const Medium& medium, const SealedRegions& sealed, const Sources& sources, Imbalance imbalance,
            bool is_driven = true);

  /// f and what the sides drive in, less each sealed region's mean. `room` has the length of a row.
  const double* source_row(Index k, Index j, double* room) const;

  /// Throws for the first value that matters and is not finite, and returns if there is none.
  void refuse_non_finite() const;

  [[nodiscard]] const Medium& medium() const { return medium_; }
  [[nodiscard]] const FieldRows& f() const { return f_; }
  [[nodiscard]] const FieldRows& value() const { return value_; }
  [[nodiscard]] const std::optional<FieldRows>& guess() const { return guess_; }
  [[nodiscard]] double removed_imbalance() const { return removed_imbalance_; }

 private:
  void balance(Imbalance imbalance);

  const Medium& medium_;
  const SealedRegions& sealed_;
  bool is_driven_;
  FieldRows f_;
  FieldRows value_;
  std::optional<FieldRows> guess_;
  /// Means to subtract in turn. A second holds what rounding left of a first that was large.
  std::array<Buffer<SealedRegions::Total>, 2> means_;
  int rounds_ = 0;
  double removed_imbalance_ = 0;
};

}  // namespace multirung
