// Solver, Flux and Heat.
#include "conversions.hpp"

namespace multirung::python {
namespace {

nb::dict batch_fields(const std::vector<Report>& reports) {
  nb::list each;
  for (const Report& report : reports) each.append(report_fields(report));
  nb::dict fields;
  fields["reports"] = each;
  return fields;
}

nb::dict gradient_fields(Gradient gradient) {
  nb::dict fields;
  for (auto [name, values] : {std::pair("f", &gradient.f), {"value", &gradient.value}, {"c", &gradient.c}}) {
    fields[name] = values->empty() ? nb::none() : adopt<double>(std::move(*values), gradient.shape);
  }
  nb::list k;
  nb::list faces;
  for (std::vector<double>& values : gradient.k) k.append(adopt<double>(std::move(values), gradient.shape));
  for (std::vector<double>& values : gradient.faces)
    faces.append(adopt<double>(std::move(values), gradient.face_shapes[faces.size()]));
  fields["k"] = k;
  fields["faces"] = faces;
  fields["report"] = report_fields(gradient.report);
  return fields;
}

nb::dict step_fields(const HeatStep& step) {
  nb::dict fields;
  fields["time"] = step.time;
  fields["solves"] = step.solves;
  fields["iterations"] = step.iterations;
  fields["damped"] = step.damped;
  return fields;
}

std::optional<Field> view_if_given(nb::handle array) {
  return array.is_none() ? std::nullopt : std::optional(view(array));
}

/// From (f, value, guess).
Sources sources_of(nb::handle arrays) { return {view(arrays[0]), view(arrays[1]), view_if_given(arrays[2])}; }

void make_stopping(SolveOptions* options, double tol, std::optional<int> max_iterations, std::string_view imbalance) {
  new (options) SolveOptions{tol, max_iterations, parse_imbalance(imbalance), signal_checker()};
}

Outcome solve_into(const Solver& solver, nb::handle answer, const nb::tuple& arrays, const SolveOptions& options) {
  const std::span<double> u = answer_in(answer);
  const Sources sources = sources_of(arrays);
  return outcome_of([&] { return solver.solve_into(u, sources, options); }, report_fields);
}

Outcome solve_many(const Solver& solver, nb::handle answer, const nb::list& arrays, const SolveOptions& options) {
  const std::span<double> u = answer_in(answer);
  std::vector<Sources> batch;
  for (const nb::handle item : arrays) batch.push_back(sources_of(item));
  return outcome_of([&] { return solver.solve_many(u, batch, options); }, batch_fields);
}

void update(Solver& solver, const std::optional<nb::object>& cells, const nb::list& k, const nb::list& faces,
            const std::optional<nb::object>& c, const std::vector<double>& spacing, const nb::list& sides) {
  const Changes changes{view_if_given(cells.value_or(nb::none())), views(k), views(faces),
                        view_if_given(c.value_or(nb::none())),     spacing,  sides_of(sides)};
  const nb::gil_scoped_release unlocked;
  solver.update(changes, signal_checker());
}

void precondition(const Solver& solver, nb::handle r, nb::handle answer) {
  const Field field = view(r);
  const std::span<double> z = answer_in(answer);
  const nb::gil_scoped_release unlocked;
  solver.precondition(field, z);
}

nb::object free_cells(const Solver& solver) {
  return adopt<bool>(without_gil([&] { return solver.free_cells(); }), solver.shape());
}

Flux flux(const Solver& solver, nb::handle u) {
  const Field field = view(u);
  const nb::gil_scoped_release unlocked;
  return solver.flux(field);
}

/// Views, which keep the flux alive.
nb::list flux_faces(const nb::handle_t<Flux>& owner) {
  Flux& flux = nb::cast<Flux&>(owner);
  nb::list arrays;
  for (std::vector<double>& values : flux.faces) {
    std::vector<std::size_t> extents(flux.shape.begin(), flux.shape.end());
    ++extents[arrays.size()];
    arrays.append(nb::ndarray<nb::numpy, double>(values.data(), extents.size(), extents.data(), owner).cast());
  }
  return arrays;
}

nb::list flux_regions(const Flux& flux) {
  nb::list rows;
  for (const FixedRegion& region : flux.regions)
    rows.append(nb::make_tuple(to_tuple(region.first_cell), region.cells, region.outflow));
  return rows;
}

Outcome gradient(const Solver& solver, nb::handle u, nb::handle by_u, std::array<bool, 4> wanted,
                 const SolveOptions& options) {
  const std::array fields{view(u), view(by_u)};
  return outcome_of(
      [&] { return solver.gradient(fields[0], fields[1], {wanted[0], wanted[1], wanted[2], wanted[3]}, options); },
      gradient_fields);
}

void make_heat(Heat* heat, const Problem& problem, double dt, nb::handle rho, nb::handle initial, double time,
               const std::string& scheme, const SetupOptions& setup, const SolveOptions& stopping, nb::handle value) {
  const HeatOptions options{dt, view(rho), view(initial), time, scheme, setup, stopping, view(value)};
  const nb::gil_scoped_release unlocked;
  new (heat) Heat(problem, options);
}

/// `forcing(time)` gives (f, value, sides).
Outcome heat_step(Heat& heat, const nb::callable& forcing, double until) {
  nb::object viewed;
  const ForcingAt at = [&](double time) {
    const nb::gil_scoped_acquire gil;
    viewed = forcing(time);
    return Forcing{view(viewed[0]), view(viewed[1]), sides_of(nb::cast<nb::list>(viewed[2]))};
  };
  return outcome_of([&] { return heat.step(at, until); }, step_fields);
}

std::string profile_table(const std::vector<TimingRow>& rows) {
  std::vector<Timing> profile;
  profile.reserve(rows.size());
  for (const auto& [level, operation, calls, seconds] : rows) profile.push_back({level, operation, calls, seconds});
  return to_string(profile);
}

}  // namespace

void bind_solver(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Solver>(module, "Solver")
      .def(nb::init<const Problem&, const SetupOptions&>(), unlocked)
      .def("__str__", printed<Solver>)
      .def("shape", [](const Solver& solver) { return to_tuple(solver.shape()); })
      .def("levels", [](const Solver& solver) { return level_rows(solver.levels()); })
      .def("solve_into", solve_into)
      .def("solve_many", solve_many)
      .def("update", update)
      .def("precondition", precondition)
      .def("free_cells", free_cells)
      .def("flux", flux)
      .def("gradient", gradient);
  nb::class_<SolveOptions>(module, "SolveOptions").def("__init__", make_stopping);
  nb::class_<Flux>(module, "Flux")
      .def("faces", flux_faces)
      .def("sides", [](const Flux& flux) { return flux.sides; })
      .def("regions", flux_regions)
      .def("out_of", [](const Flux& flux, nb::handle mask) { return flux.out_of(view(mask)); });
  nb::class_<Heat>(module, "Heat")
      .def("__init__", make_heat)
      .def("step", heat_step)
      .def("set_dt", &Heat::set_dt)
      .def("time", &Heat::time)
      .def("shape", [](const Heat& heat) { return to_tuple(heat.shape()); })
      .def("copy_u", [](const Heat& heat, nb::handle to) { heat.copy_u(answer_in(to)); })
      .def("content", &Heat::content, unlocked)
      .def("flux", &Heat::flux, unlocked);
  module.def("profile_table", profile_table);
}

}  // namespace multirung::python
