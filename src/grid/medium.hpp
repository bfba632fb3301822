// A problem's left side, checked and held in double precision: the authority on what A is.
#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <vector>

#include "backend/team.hpp"
#include "grid/frame.hpp"
#include "grid/medium_view.hpp"
#include "grid/waves.hpp"

namespace multirung {

/// Which finite values a coefficient may have.
enum class Sign { any, not_negative };

MULTIRUNG_ANYWHERE inline bool is_allowed(double value, Sign sign) {
  return std::isfinite(value) && (value >= 0 || sign == Sign::any);
}

constexpr std::string_view remedy_for(Sign sign) {
  return sign == Sign::any ? "it must be finite" : "it must be finite and at least 0";
}

/// What reading a problem finds out, beyond what kernels need.
struct MediumFacts : MediumView {
  explicit MediumFacts(const Frame& problem_frame)
      : MediumView(problem_frame.extents(), problem_frame.partition().whole()), frame(problem_frame) {}

  [[nodiscard]] const MediumView& view() const { return *this; }

  /// The mean conductance along each axis.
  [[nodiscard]] PerAxis<double> strength() const {
    return {mean_k[0] * per_area[0], mean_k[1] * per_area[1], mean_k[2] * per_area[2]};
  }

  Frame frame;
  /// The frame's, with its periodic axes.
  Partition partition;
  bool has_fixed = false;
  /// How the caller gave them: one k for all axes or one for each, and with the outer faces or without.
  bool k_is_shared = false;
  AxisFlags inner_faces_only{};
  /// 0 if it varies.
  double constant_c = 0;
  /// The largest |c| or conductance to a side.
  double strongest_ground = 0;
  /// Set if c is negative anywhere.
  std::optional<Waves> waves;
  /// `scale` over the smallest coefficient that matters.
  double contrast = 1;
  /// For each axis, over the cells or faces that are not void.
  PerAxis<double> mean_k{};
};

/// Sides, with the arrays that they view.
struct OwnedSides {
  SideList list;
  std::array<Buffer<double>, 6> arrays;
};

/// Its arrays are its team's. Code that walks through them on the host asks for `on_host`.
class Medium : public MediumFacts {
 public:
  /// Throws std::invalid_argument for all that can be wrong with a problem.
  Medium(const Problem& problem, const Frame& problem_frame, Team team);

  /// Roughly what a medium takes for each cell, with the coefficients that levels hold for it.
  static double bytes_per_cell(const Problem& problem);

  [[nodiscard]] const Team& team() const { return team_; }

  /// Itself, or a copy that lasts until it changes. An outline may lack k.
  enum class Detail { outline, whole };
  [[nodiscard]] const Medium& on_host(Detail detail = Detail::whole) const;

  /// Of all ranks.
  [[nodiscard]] Index count_free() const;
  /// In C order, 1 for each free cell. The medium must be the host's.
  [[nodiscard]] std::vector<std::uint8_t> free_mask() const;

  /// Call it after making cells void. They must be joined to none that stays.
  void notice_new_void();

  void set_sides(OwnedSides owned);

  /// Fills in the ghosts of an array in `box`.
  template <class T>
  void wrap(T* array) const;

  /// Calls `visit(cell, at)` for the free cells beside a side, with their places in its arrays.
  template <class Visit>
  void for_each_beside(const Side& side, const Visit& visit) const {
    for_each_cell(layer_of(side), [&](Triple cell) {
      cell[side.axis] = side.layer;
      if (kind(cell) == free_cell) visit(cell, side.at(cell));
    });
  }

 private:
  friend class MediumReader;

  /// With no arrays yet.
  Medium(const MediumFacts& facts, Team team) : MediumFacts(facts), team_(std::move(team)) {}

  Team team_;
  Buffer<std::uint8_t> kinds_;
  std::vector<Buffer<double>> k_arrays_;
  Buffer<double> c_;
  std::array<Buffer<double>, 6> side_arrays_;
  mutable std::unique_ptr<Medium> on_host_;
};

}  // namespace multirung
