#include "grid/right_side.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace multirung {

RightSide::RightSide(const Medium& medium, const SealedRegions& sealed, const Sources& sources, Imbalance imbalance)
    : medium_(medium),
      sealed_(sealed),
      f_(medium.frame.view(sources.f, "f")),
      value_(medium.frame.view(sources.value, "value")) {
  if (sources.guess) guess_ = medium.frame.view(*sources.guess, "guess");
  if (sealed.regions().empty()) return;
  balance(imbalance);
  if (removed_imbalance_ > 0.25 || (removed_imbalance_ > 0 && !medium.sides.empty())) balance(Imbalance::remove);
}

void RightSide::balance(Imbalance imbalance) {
  // About sixteen roundings of single precision, all in one direction.
  constexpr double rounding = 1e-6;
  const auto totals = sealed_.totals([&](Index k, Index j, double* room) { return source_row(k, j, room); });
  // An inflow that f cancels within a cell leaves its rounding error behind.
  std::vector<SealedRegions::Total> inflows;
  if (!medium_.sides.empty()) {
    inflows = sealed_.totals([&](Index k, Index j, double* room) -> const double* {
      std::fill_n(room, medium_.n[2], 0);
      medium_.add_sides(
          &Side::drive, k, j, room, [](const Side&) { return true; }, [](double drive) { return std::abs(drive); });
      return room;
    });
  }
  std::vector<double> means;
  for (const auto& region : sealed_.regions()) {
    const double sum = totals[means.size()].sum;
    const double magnitude = totals[means.size()].magnitude + (inflows.empty() ? 0 : inflows[means.size()].magnitude);
    if (!std::isfinite(magnitude)) refuse_non_finite();
    if (std::abs(sum) > rounding * magnitude && imbalance == Imbalance::refuse) {
      throw std::invalid_argument(
          "the sealed region of " + std::to_string(region.cells) + (region.cells == 1 ? " cell at " : " cells at ") +
          to_string(medium_.frame.to_array_order(region.first_cell)) + " has no steady state: its sources (f and " +
          "any inflow) sum to " + format_number(sum) + ", an imbalance of " + format_number(std::abs(sum) / magnitude) +
          " of their magnitude; fix a cell in it, balance f, or pass imbalance=\"remove\" " +
          "(--imbalance remove) to subtract the mean");
    }
    if (sum != 0 && means_.empty()) removed_imbalance_ = std::max(removed_imbalance_, std::abs(sum) / magnitude);
    means.push_back(sum / static_cast<double>(region.cells));
  }
  if (removed_imbalance_ > 0) means_.push_back(std::move(means));
}

const double* RightSide::source_row(Index k, Index j, double* room) const {
  const double* row = medium_.with_sides(&Side::drive, k, j, f_.row(k, j, medium_.n[2], room), room);
  if (means_.empty() || sealed_.runs(k, j).empty()) return row;
  if (row != room) std::copy_n(row, medium_.n[2], room);
  for (const auto& means : means_) sealed_.subtract(means, k, j, room);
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
