// rho / (gamma dt): what an implicit step adds to c, and how it ties u to its past.
#pragma once

#include "backend/held.hpp"
#include "grid/cell_values.hpp"
#include "grid/medium.hpp"

namespace multirung {

class Inertia {
 public:
  /// It keeps copies of rho and c.
  Inertia(const Frame& frame, const Field& rho, const Field& c, double gamma, const Team& team);

  /// Works it out for a new dt. Returns c plus the inertia, which may view `room`.
  Field set(double dt, const CellValues& room);
  /// Follows `set`, with the medium that was made from its result. Refuses a bad rho, and a dt too long for c.
  void check(const Medium& medium);

  /// source = f + inertia base
  void add_to(const Field& f, const CellValues& base, const CellValues& source) const;

  /// In an insulated body the sum of a solve's residual is heat gained or lost, and over many steps it would add up.
  /// Adding the right constant to u removes it, and can only lower the energy of the error.
  void keep_heat(const Medium& medium, const CellValues& source, const CellValues& u) const;

  /// The sum of rho u over the free cells.
  [[nodiscard]] double content(const CellValues& u) const;

  /// 0 in cells that are not free.
  [[nodiscard]] const CellValues& values() const { return values_; }

 private:
  Frame frame_;
  Team team_;
  Held rho_;
  Held c_;
  double gamma_;
  double dt_ = 0;
  CellValues values_;
  bool has_sink_ = false;  ///< Whether any cell is fixed or has a c.
};

}  // namespace multirung
