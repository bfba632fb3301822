#include "grid/right_side.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace multirung {

RightSide::RightSide(const Medium& medium, const SealedRegions& sealed, const Sources& sources, Imbalance imbalance,
                     bool is_driven)
    : medium_(medium),
      sealed_(sealed),
      is_driven_(is_driven && !medium.sides.empty()),
      f_(medium.frame.view(sources.f, "f")),
      value_(medium.frame.view(sources.value, "value")) {
  if (sources.guess) guess_ = medium.frame.view(*sources.guess, "guess");
  if (sealed.regions().empty()) return;
  balance(imbalance);
  if (removed_imbalance_ > 0.25 || (removed_imbalance_ > 0 && is_driven_)) balance(Imbalance::remove);
}

void RightSide::balance(Imbalance imbalance) {
  // About sixteen roundings of single precision, all in one direction.
  constexpr double rounding = 1e-6;
  auto totals = sealed_.totals([&](Index k, Index j, double* room) { return source_row(k, j, room); });
  // An inflow that f cancels within a cell leaves its rounding error behind.
  Buffer<SealedRegions::Total> inflows;
  if (is_driven_) {
    inflows = sealed_.totals([&](Index k, Index j, double* room) -> const double* {
      std::fill_n(room, medium_.n[2], 0);
      medium_.add_sides(
          &Side::drive, k, j, room, [](const Side&) { return true; }, [](double drive) { return std::abs(drive); });
      return room;
    });
  }
  for (Index index = 0; index < totals.size(); ++index) {
    const auto& region = sealed_.regions()[index];
    const double sum = totals[index].sum;
    const double magnitude = totals[index].magnitude + (is_driven_ ? inflows[index].magnitude : 0);
    if (!std::isfinite(magnitude)) refuse_non_finite();
    if (std::abs(sum) > rounding * magnitude && imbalance == Imbalance::refuse) {
      throw std::invalid_argument(
          "the sealed region of " + std::to_string(region.cells) + (region.cells == 1 ? " cell at " : " cells at ") +
          to_string(medium_.frame.to_array_order(region.first_cell)) + " has no steady state: its sources (f and " +
          "any inflow) sum to " + format_number(sum) + ", an imbalance of " + format_number(std::abs(sum) / magnitude) +
          " of their magnitude; fix a cell in it, balance f, or pass imbalance=\"remove\" " +
          "(--imbalance remove) to subtract the mean");
    }
    if (sum != 0 && rounds_ == 0) removed_imbalance_ = std::max(removed_imbalance_, std::abs(sum) / magnitude);
  }
  if (removed_imbalance_ > 0) means_[rounds_++] = std::move(totals);
}

const double* RightSide::source_row(Index k, Index j, double* room) const {
  const double* row = f_.row(k, j, medium_.n[2], room);
  if (is_driven_) row = medium_.with_sides(&Side::drive, k, j, row, room);
  if (rounds_ == 0 || sealed_.runs(k, j).empty()) return row;
  if (row != room) std::copy_n(row, medium_.n[2], room);
  for (int round = 0; round < rounds_; ++round) sealed_.subtract_means(means_[round], k, j, room);
  return room;
}

void RightSide::refuse_non_finite() const {
  const auto check = [&](const FieldRows& values, std::string_view name, CellKind kind) {
    const auto is_bad = [&](const Triple& cell) {
      return medium_.kind(cell) == kind && !std::isfinite(values.at(cell));
    };
    medium_.frame.refuse_first(
        medium_.n, is_bad, name, values,
        kind == free_cell ? "it must be finite in free cells" : "it must be finite in fixed cells");
  };
  check(f_, "f", free_cell);
  check(value_, "value", fixed_cell);
  if (guess_) check(*guess_, "guess", free_cell);
}

}  // namespace multirung
