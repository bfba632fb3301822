#include "grid/right_side.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "grid/region_totals.hpp"

namespace multirung {
namespace {

/// The sizes of what the sides drive in.
struct Inflows {
  [[nodiscard]] MULTIRUNG_KERNEL const double* read(const Segment& cells) const {
    fill_values(cells.room, cells.count, 0.0);
    medium.add_sides(
        &Side::drive, cells, [](const Side&) { return true; }, [](double drive) { return std::abs(drive); });
    return cells.room;
  }

  MediumView medium;
};

}  // namespace

RightSide::RightSide(const Medium& medium, const SealedRegions& regions, const Sources& sources, Imbalance imbalance,
                     bool driven)
    : RightSideView{static_cast<const MediumView&>(medium), regions.runs(), driven && medium.sides.count > 0},
      medium_(medium),
      held_f_(Held::for_kernels(sources.f, medium.team())),
      held_value_(Held::for_kernels(sources.value, medium.team())),
      held_guess_(Held::for_kernels(sources.guess.value_or(Field{}), medium.team())) {
  f = medium.frame.view(held_f_, "f");
  value = medium.frame.view(held_value_, "value");
  if (sources.guess) guess_ = medium.frame.view(held_guess_, "guess");
  if (regions.count() == 0) return;
  balance(regions, imbalance);
  if (removed_imbalance_ > 0.25 || (removed_imbalance_ > 0 && is_driven)) balance(regions, Imbalance::remove);
}

void RightSide::balance(const SealedRegions& regions, Imbalance imbalance) {
  // About sixteen roundings of single precision, all in one direction.
  constexpr double rounding = 1e-6;
  Buffer<Total> totals = regions.totals<RightSideView>(*this);
  // An inflow that f cancels within a cell leaves its rounding error behind.
  const Buffer<Total> inflows = is_driven ? regions.totals(Inflows{grid}) : Buffer<Total>();
  const auto magnitude_of = [&](Index index) {
    return totals[index].magnitude + (is_driven ? inflows[index].magnitude : 0);
  };
  const Ranks& ranks = medium_.team().ranks();
  bool are_finite = true;
  for (Index index = 0; index < totals.size(); ++index) are_finite &= std::isfinite(magnitude_of(index));
  if (ranks.any(!are_finite)) refuse_non_finite();
  for (Index index = 0; index < totals.size(); ++index) {
    const auto& region = regions.regions()[index];
    const double sum = totals[index].sum;
    const double magnitude = magnitude_of(index);
    if (std::abs(sum) > rounding * magnitude && imbalance == Imbalance::refuse) {
      throw std::invalid_argument(
          "the sealed region of " + std::to_string(region.cells) + (region.cells == 1 ? " cell at " : " cells at ") +
          to_string(medium_.frame.to_array_order(region.first_cell)) + " has no steady state: its sources (f and " +
          "any inflow) sum to " + format_number(sum) + ", an imbalance of " + format_number(std::abs(sum) / magnitude) +
          " of their magnitude; fix a cell in it, balance f, or pass imbalance=\"remove\" " +
          "(--imbalance remove) to subtract the mean");
    }
    if (sum != 0 && rounds == 0) removed_imbalance_ = std::max(removed_imbalance_, std::abs(sum) / magnitude);
  }
  removed_imbalance_ = ranks.most(removed_imbalance_);
  if (removed_imbalance_ == 0) return;
  totals_[rounds] = std::move(totals);
  shown_totals_[rounds] = medium_.team().show(totals_[rounds].values());
  means[rounds] = shown_totals_[rounds].data;
  ++rounds;
}

void RightSide::refuse_non_finite() const {
  const Medium& host = medium_.on_host(Medium::Detail::outline);
  const auto check = [&](const Field& field, std::string_view name, CellKind kind) {
    const Held held = Held::on_host(field, medium_.team());
    const FieldRows values = host.frame.view(held, name);
    const auto is_bad = [&](const Triple& cell) { return host.kind(cell) == kind && !std::isfinite(values.at(cell)); };
    host.frame.refuse_first(host.n, is_bad, name, values,
                            kind == free_cell ? "it must be finite in free cells" : "it must be finite in fixed cells");
  };
  check(held_f_, "f", free_cell);
  check(held_value_, "value", fixed_cell);
  if (guess_) check(held_guess_, "guess", free_cell);
}

}  // namespace multirung
