#include "derived/gradient.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "derived/padded_values.hpp"
#include "derived/passes.hpp"

namespace multirung {
namespace {

void refuse_non_finite(const Medium& medium, const FieldRows& by_u) {
  const auto is_bad = [&](const Triple& cell) {
    return medium.kind(cell) != void_cell && !std::isfinite(by_u.at(cell));
  };
  medium.frame.refuse_first(medium.n, is_bad, "dJ/du", by_u, "it must be finite in cells that are not void");
}

/// v is 0 in all but the free cells.
class Derivatives {
 public:
  Derivatives(const Medium& medium, const double* u, const double* v)
      : medium_(medium), team_(medium.team()), u_(u), v_(v), length_(medium.n[2]) {}

  [[nodiscard]] std::vector<double> by_f() const {
    return in_cells([&](Index, Index, Index at, double* row) { std::copy_n(v_ + at, length_, row); });
  }

  [[nodiscard]] std::vector<double> by_c() const {
    return in_cells([&](Index, Index, Index at, double* row) {
      std::transform(u_ + at, u_ + at + length_, v_ + at, row, [](double u, double v) { return 0 - u * v; });
    });
  }

  /// A fixed value is itself part of u, and drives its free neighbours.
  [[nodiscard]] std::vector<double> by_value(const FieldRows& by_u) const {
    return in_cells([&](Index k, Index j, Index start, double* row) {
      const std::uint8_t* kinds = &medium_.kinds[start];
      if (std::memchr(kinds, fixed_cell, length_) == nullptr) return;
      dispatch<GradientPasses>().by_value(medium_, v_, start, by_u.read({{k, j, 0}, length_, row}), row);
      if (!are_finite({row, row + length_})) refuse_non_finite(medium_, by_u);
    });
  }

  /// By the k that serves axes [first, last).
  [[nodiscard]] std::vector<double> by_k(int first, int last) const {
    std::vector<double> result = in_cells([&](Index, Index, Index at, double* row) {
      dispatch<GradientPasses>().by_k(medium_, first, last, u_, v_, at, row);
    });
    const Triple strides = medium_.frame.c_order_strides();
    for_each_outer_face(first, last,
                        [&](const Side&, const Triple& cell, double slope) { result[offset(cell, strides)] += slope; });
    return result;
  }

  [[nodiscard]] Triple face_box(int axis) const {
    return with(medium_.n, axis, medium_.n[axis] + (medium_.inner_faces_only[axis] ? -1 : 1));
  }

  [[nodiscard]] std::vector<double> by_faces(int axis) const {
    const Triple box = face_box(axis);
    const Index step = medium_.box.stride[axis];
    std::vector<double> result = tabulate(medium_.frame, box, team_, [&](Index k, Index j, double* row) {
      Index at = medium_.box.at({k, j, 0}) + (medium_.inner_faces_only[axis] ? step : 0);
      for (Index x = 0; medium_.n[axis] > 1 && x < box[2]; ++x, ++at) {
        const bool touch = medium_.kinds[at] * medium_.kinds[at - step] != void_cell;
        row[x] = touch ? medium_.per_area[axis] * by_conductance(u_[at], v_[at], u_[at - step], v_[at - step]) : 0;
      }
    });
    const Triple strides = medium_.frame.c_order_strides(box);
    for_each_cell(with(box, axis, medium_.periodic[axis] ? 1 : 0), [&](const Triple& face) {
      result[offset(with(face, axis, medium_.n[axis]), strides)] = result[offset(face, strides)] /= 2;
    });
    for_each_outer_face(axis, axis + 1, [&](const Side& side, const Triple& cell, double slope) {
      result[offset(with(cell, axis, side.end * medium_.n[axis]), strides)] = slope;
    });
    return result;
  }

 private:
  template <class Fill>
  [[nodiscard]] std::vector<double> in_cells(const Fill& fill) const {
    return tabulate(medium_.frame, medium_.n, team_,
                    [&](Index k, Index j, double* row) { fill(k, j, medium_.box.at({k, j, 0}), row); });
  }

  /// Calls `visit(side, cell, derivative)` for the outer faces that conduct, across axes [first, last).
  template <class Visit>
  void for_each_outer_face(int first, int last, const Visit& visit) const {
    for (const Side& side : medium_.sides) {
      if (side.axis < first || side.axis >= last || side.conductance_slope == nullptr) continue;
      medium_.for_each_beside(side, [&](const Triple& cell, Index place) {
        const Index at = medium_.box.at(cell);
        visit(side, cell, v_[at] * (side.drive_slope[place] - side.conductance_slope[place] * u_[at]));
      });
    }
  }

  const Medium& medium_;
  const Team& team_;
  const double* u_;
  const double* v_;
  Index length_;
};

void add_conductivity(const Medium& medium, const Derivatives& derivatives, Gradient& gradient) {
  const bool per_face = medium.conductivity == Medium::Conductivity::per_face;
  if (!per_face && medium.k_is_shared) return gradient.k.push_back(derivatives.by_k(0, 3));
  const Frame& frame = medium.frame;
  (per_face ? gradient.faces : gradient.k).resize(frame.shape().rank());
  gradient.face_shapes.resize(gradient.faces.size());
  for (int axis = 0; axis < 3; ++axis) {
    if (!frame.has_axis(axis)) continue;
    const int own = frame.array_axis(axis);
    if (per_face) {
      gradient.faces[own] = derivatives.by_faces(axis);
      gradient.face_shapes[own] = frame.to_array_order(derivatives.face_box(axis));
    } else {
      gradient.k[own] = derivatives.by_k(axis, axis + 1);
    }
  }
}

/// A sealed region's mean is held at 0, so the part of dJ/du along it changes nothing, and is removed.
Report solve_adjoint(GridSolver& solver, const Field& by_u, Iterate v, SolveOptions options) {
  check(options);
  options.imbalance = Imbalance::remove;
  const Frame& frame = solver.medium().frame;
  Frame::require_shape(by_u, "dJ/du", frame.shape());
  try {
    // Only the error of v matters. A smooth dJ/du would hold the residual up long after that is small.
    return solver.solve(v, {by_u}, options, {.is_driven = false, .residual_allowance = 30});
  } catch (const std::invalid_argument&) {
    // The solve would call it f.
    refuse_non_finite(solver.medium().on_host(), frame.view(Held::on_host(by_u, solver.team()), "dJ/du"));
    throw;
  }
}

}  // namespace

Gradient gradient_of(GridSolver& solver, const Field& u, const Field& by_u, const Wanted& wanted,
                     const SolveOptions& options) {
  const Medium& medium = solver.medium().on_host();
  const PaddedValues answer(medium, Held::on_host(u, solver.team()), "u");
  const PaddedValues adjoint(solver.medium());
  Gradient gradient;
  gradient.shape = medium.frame.shape();
  gradient.report = solve_adjoint(solver, by_u, adjoint.iterate, options);
  if (!gradient.report.succeeded())
    throw ConvergenceError({gradient.report, gradient.shape, {}}, "the adjoint solve: ");
  solver.medium().wrap(adjoint.values.data());

  const Mirror<double> v = solver.team().fetch(adjoint.values);
  const Derivatives derivatives(medium, answer.values.data(), v.data);
  if (wanted.f) gradient.f = derivatives.by_f();
  if (wanted.value)
    gradient.value = derivatives.by_value(medium.frame.view(Held::on_host(by_u, solver.team()), "dJ/du"));
  if (wanted.c) gradient.c = derivatives.by_c();
  if (wanted.k) add_conductivity(medium, derivatives, gradient);
  return gradient;
}

}  // namespace multirung
