// multirung._core: the C++ interface over NumPy arrays that the Python package has already made viewable.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <array>
#include <chrono>
#include <memory>
#include <multirung/multirung.hpp>
#include <sstream>

namespace nb = nanobind;

namespace multirung {
namespace {

using Answer = nb::ndarray<double, nb::c_contig, nb::device::cpu>;
using NamedCondition = std::pair<std::string_view, nb::list>;
using PhaseRow = std::tuple<double, double, double, bool>;
/// A result's fields, or else the report's and the message of the ConvergenceError.
using Outcome = std::pair<nb::dict, std::optional<std::string>>;
using TimingRow = std::tuple<int, std::string_view, Index, double>;

/// From a format of the `struct` module, such as "d" or "=q".
Type element_type(std::string_view format) {
  constexpr std::string_view codes = "?bBhHiIlLqQfd";
  constexpr std::array types{Type::boolean, Type::int8,      Type::uint8,
                             Type::int16,   Type::uint16,    Type::int32,
                             Type::uint32,  type_of<long>(), type_of<unsigned long>(),
                             Type::int64,   Type::uint64,    Type::float32,
                             Type::float64};
  return types.at(codes.find(format.back()));
}

/// Valid while `array` lives. nb::ndarray would not do: it counts strides in elements, and so refuses record fields.
Field view(nb::handle array) {
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&buffer, PyBuffer_Release);
  return {buffer.buf, element_type(buffer.format), Shape(std::span(buffer.shape, buffer.ndim)),
          Shape(std::span(buffer.strides, buffer.ndim))};
}

std::vector<Field> views(const nb::list& arrays) {
  std::vector<Field> fields;
  for (const nb::handle array : arrays) fields.push_back(view(array));
  return fields;
}

Condition condition(const NamedCondition& named) {
  const std::vector<Field> fields = views(named.second);
  if (named.first == "Dirichlet") return Dirichlet{fields.at(0)};
  if (named.first == "Neumann") return Neumann{fields.at(0)};
  if (named.first == "Robin") return Robin{fields.at(0), fields.at(1)};
  return Periodic{};
}

/// Runs Python's signal handlers, so that Ctrl-C throws. It takes the GIL seldom, as another thread may be holding it.
Monitor signal_checker() {
  using Clock = std::chrono::steady_clock;
  return [checked = Clock::now()](const Progress&) mutable {
    if (Clock::now() - checked < std::chrono::milliseconds(50)) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    checked = Clock::now();
  };
}

std::vector<Sides> sides_of(const nb::list& pairs) {
  std::vector<Sides> sides;
  for (const nb::handle pair : pairs) {
    const auto [low, high] = nb::cast<std::pair<NamedCondition, NamedCondition>>(pair);
    sides.emplace_back(condition(low), condition(high));
  }
  return sides;
}

/// It views the arrays, which the binding keeps alive.
void make_problem(Problem* problem, const std::vector<Index>& shape, nb::handle cells, const nb::list& k,
                  const nb::list& faces, nb::handle c, const std::vector<double>& spacing, const nb::list& sides) {
  new (problem) Problem{Shape(shape), view(cells), views(k), views(faces), view(c), spacing, sides_of(sides)};
}

void make_options(SetupOptions* options, int threads, const std::string& method, const Model& model,
                  std::optional<double> theta, std::optional<double> omega, const std::string& device, bool updatable) {
  new (options) SetupOptions{threads, method, model, theta, omega, device, signal_checker(), updatable};
}

std::tuple<double, double, int, bool> certificate(const Problem& problem, const SetupOptions& options,
                                                  std::optional<int> steps) {
  const Certificate found = certify(problem, options, steps);
  return {found.spectral_radius, found.uncertainty, found.steps, found.converges};
}

/// The result reaches Python through `follow`, which also lets Ctrl-C in.
void train_on(const std::vector<std::tuple<Problem, nb::object, nb::object>>& problems, const std::string& kind,
              const std::string& recipe, const std::optional<Model>& start, const std::vector<std::string>& families,
              std::optional<int> axes, std::optional<int> size, std::optional<double> theta, std::optional<int> steps,
              std::uint64_t seed, int threads, const nb::callable& follow) {
  std::vector<Example> examples;
  examples.reserve(problems.size());
  for (const auto& [problem, f, value] : problems) examples.push_back({problem, {view(f), view(value)}});
  const auto monitor = [&](const TrainingProgress& progress) {
    const nb::gil_scoped_acquire gil;
    follow(Model(progress.best), progress.step, progress.steps, progress.rate);
  };
  const nb::gil_scoped_release unlocked;
  train(examples, {kind, recipe, start, families, axes, size, theta, steps, seed, threads, monitor});
}

nb::dict to_dict(const Report& report) {
  nb::list profile;
  for (const Timing& row : report.profile) profile.append(TimingRow{row.level, row.operation, row.calls, row.seconds});
  nb::dict fields;
  fields["reason"] = to_string(report.reason);
  fields["iterations"] = report.iterations;
  fields["residual"] = report.residual;
  fields["error_estimate"] = report.error_estimate;
  fields["history"] = report.history;
  fields["fallback"] = report.fallback.empty() ? std::nullopt : std::optional(report.fallback);
  fields["warning"] = report.warning.empty() ? std::nullopt : std::optional(report.warning);
  fields["sealed_regions"] = report.sealed_regions;
  fields["removed_imbalance"] = report.removed_imbalance;
  fields["setup_seconds"] = report.setup_seconds;
  fields["solve_seconds"] = report.solve_seconds;
  fields["profile"] = profile;
  return fields;
}

nb::tuple to_tuple(const Shape& shape) { return nb::tuple(nb::cast(std::vector(shape.begin(), shape.end()))); }

/// A NumPy array of `As` that takes over the vector's memory.
template <class As, class T>
nb::object adopt(std::vector<T> values, const Shape& shape) {
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(held.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  return nb::ndarray<nb::numpy, As>(held.release()->data(), extents.size(), extents.data(), owner).cast();
}

nb::dict to_dict(const Sample& sample) {
  nb::dict labels;
  for (const Label& label : sample.labels) labels[nb::float_(label.value)] = label.fraction;
  nb::dict fields;
  fields["shape"] = to_tuple(sample.shape);
  fields["fraction"] = sample.fraction;
  fields["labels"] = labels;
  fields["error_estimate"] = sample.error_estimate;
  fields["iterations"] = sample.iterations;
  fields["seconds"] = sample.seconds;
  return fields;
}

nb::dict to_dict(Transport flow) {
  nb::dict fields = to_dict(static_cast<const Sample&>(flow));
  fields["axis"] = flow.axis;
  fields["tau"] = flow.tau;
  fields["d_eff"] = flow.d_eff;
  fields["formation_factor"] = flow.formation_factor;
  fields["through_fraction"] = flow.through_fraction;
  fields["percolates"] = flow.percolates;
  fields["flux_mismatch"] = flow.flux_mismatch;
  if (flow.flux.empty()) return fields;
  nb::list flux;
  for (std::vector<double>& component : flow.flux) flux.append(adopt<double>(std::move(component), flow.shape));
  fields["flux"] = nb::tuple(flux);
  fields["potential"] = adopt<double>(std::move(flow.potential), flow.shape);
  fields["through"] = adopt<bool>(std::move(flow.through), flow.shape);
  return fields;
}

nb::dict to_dict(const Tensor& tensor) {
  nb::dict fields = to_dict(static_cast<const Sample&>(tensor));
  fields["d_eff"] = tensor.d_eff;
  return fields;
}

nb::dict to_dict(const std::vector<Report>& reports) {
  nb::list each;
  for (const Report& report : reports) each.append(to_dict(report));
  nb::dict fields;
  fields["reports"] = each;
  return fields;
}

nb::dict to_dict(Gradient gradient) {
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
  fields["report"] = to_dict(gradient.report);
  return fields;
}

nb::dict to_dict(const HeatStep& step) {
  nb::dict fields;
  fields["time"] = step.time;
  fields["solves"] = step.solves;
  fields["iterations"] = step.iterations;
  fields["damped"] = step.damped;
  return fields;
}

/// A solver's lock must never be awaited with the GIL, which the thread that holds the lock may need.
template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

template <class Work>
Outcome outcome_of(const Work& work) {
  try {
    return {to_dict(without_gil(work)), std::nullopt};
  } catch (const ConvergenceError& error) {
    nb::dict report = to_dict(error.result());
    if (!error.result().u.empty()) report["u"] = adopt<double>(error.result().u, error.result().shape);
    return {report, error.what()};
  }
}

std::optional<Field> view_if_given(nb::handle array) {
  return array.is_none() ? std::nullopt : std::optional(view(array));
}

/// From (f, value, guess).
Sources sources_of(nb::handle arrays) { return {view(arrays[0]), view(arrays[1]), view_if_given(arrays[2])}; }

void make_stopping(SolveOptions* options, double tol, std::optional<int> max_iterations, std::string_view imbalance) {
  new (options) SolveOptions{tol, max_iterations, parse_imbalance(imbalance), signal_checker()};
}

Outcome solve_into(const Solver& solver, const Answer& u, const nb::tuple& arrays, const SolveOptions& options) {
  const Sources sources = sources_of(arrays);
  return outcome_of([&] { return solver.solve_into({u.data(), u.size()}, sources, options); });
}

Outcome solve_many(const Solver& solver, const Answer& u, const nb::list& arrays, const SolveOptions& options) {
  std::vector<Sources> batch;
  for (const nb::handle item : arrays) batch.push_back(sources_of(item));
  return outcome_of([&] { return solver.solve_many({u.data(), u.size()}, batch, options); });
}

void update(Solver& solver, const std::optional<nb::object>& cells, const nb::list& k, const nb::list& faces,
            const std::optional<nb::object>& c, const std::vector<double>& spacing, const nb::list& sides) {
  const Changes changes{view_if_given(cells.value_or(nb::none())), views(k), views(faces),
                        view_if_given(c.value_or(nb::none())),     spacing,  sides_of(sides)};
  const nb::gil_scoped_release unlocked;
  solver.update(changes, signal_checker());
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
  return outcome_of([&] {
    return solver.gradient(fields[0], fields[1], {wanted[0], wanted[1], wanted[2], wanted[3]}, options);
  });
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
  return outcome_of([&] { return heat.step(at, until); });
}

/// `arrays` holds the image if there are phases, and k if not. Without an axis the result is the tensor.
Outcome transport(const nb::list& arrays, const std::optional<std::vector<PhaseRow>>& rows, std::optional<int> axis,
                  const std::vector<double>& spacing, std::string_view sides, double tol,
                  std::optional<int> max_iterations, bool with_fields, int threads, const Model& model) {
  const std::vector<Field> fields = views(arrays);
  std::vector<Phase> phases;
  for (const auto& [low, high, k, is_range] : rows.value_or(std::vector<PhaseRow>{}))
    phases.push_back({low, high, k, is_range});
  TransportOptions options{.axis = axis.value_or(0),
                           .spacing = spacing,
                           .sides = parse_lateral(sides),
                           .tol = tol,
                           .fields = with_fields,
                           .threads = threads,
                           .model = model,
                           .monitor = signal_checker()};
  if (max_iterations) options.max_iterations = *max_iterations;
  if (axis) {
    return outcome_of(
        [&] { return rows ? tortuosity(fields.at(0), phases, options) : effective_conductivity(fields, options); });
  }
  return outcome_of(
      [&] { return rows ? conductivity_tensor(fields.at(0), phases, options) : conductivity_tensor(fields, options); });
}

nb::list levels(const Solver& solver) {
  nb::list rows;
  for (const LevelInfo& level : without_gil([&] { return solver.levels(); })) {
    rows.append(nb::make_tuple(level.kind, to_tuple(level.shape), level.unknowns, level.visits, level.bytes));
  }
  return rows;
}

std::string describe(const Solver& solver) {
  std::ostringstream text;
  text << solver;
  return text.str();
}

std::string profile_table(const std::vector<TimingRow>& rows) {
  std::vector<Timing> profile;
  profile.reserve(rows.size());
  for (const auto& [level, operation, calls, seconds] : rows) profile.push_back({level, operation, calls, seconds});
  return to_string(profile);
}

}  // namespace
}  // namespace multirung

NB_MODULE(_core, module) {
  namespace mr = multirung;
  const nb::exception<mr::TooLargeError> too_large(
      module, "TooLargeError", nb::make_tuple(nb::handle(PyExc_ValueError), nb::handle(PyExc_MemoryError)));
  too_large.attr("__module__") = "multirung";
  too_large.attr("__doc__") = "The problem needs more memory than the process can have.";

  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<mr::Model>(module, "Model")
      .def(nb::init<const std::string&>())
      .def_static("parse", mr::Model::parse)
      .def_static("names", mr::Model::names)
      .def("contents",
           [](const mr::Model& model) {
             const std::string text = model.text();
             return nb::bytes(text.data(), text.size());
           })
      .def("kind", &mr::Model::kind)
      .def("theta", &mr::Model::theta);
  nb::class_<mr::Problem>(module, "Problem")
      .def("__init__", mr::make_problem, nb::keep_alive<1, 3>(), nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>(),
           nb::keep_alive<1, 6>(), nb::keep_alive<1, 8>());
  nb::class_<mr::SetupOptions>(module, "SetupOptions").def("__init__", mr::make_options);
  nb::class_<mr::Solver>(module, "Solver")
      .def(nb::init<const mr::Problem&, const mr::SetupOptions&>(), unlocked)
      .def("__str__", mr::describe, unlocked)
      .def("shape", [](const mr::Solver& solver) { return mr::to_tuple(solver.shape()); })
      .def("levels", mr::levels)
      .def("solve_into", mr::solve_into)
      .def("solve_many", mr::solve_many)
      .def("update", mr::update)
      .def("flux", mr::flux)
      .def("gradient", mr::gradient);
  nb::class_<mr::SolveOptions>(module, "SolveOptions").def("__init__", mr::make_stopping);
  nb::class_<mr::Flux>(module, "Flux")
      .def("faces", mr::flux_faces)
      .def("sides", [](const mr::Flux& flux) { return flux.sides; })
      .def("regions", mr::flux_regions)
      .def("out_of", [](const mr::Flux& flux, nb::handle mask) { return flux.out_of(mr::view(mask)); });
  nb::class_<mr::Heat>(module, "Heat")
      .def("__init__", mr::make_heat)
      .def("step", mr::heat_step)
      .def("set_dt", &mr::Heat::set_dt)
      .def("time", &mr::Heat::time)
      .def("shape", [](const mr::Heat& heat) { return mr::to_tuple(heat.shape()); })
      .def("copy_u",
           [](const mr::Heat& heat, const mr::Answer& to) { std::copy_n(heat.u().data(), to.size(), to.data()); })
      .def("content", &mr::Heat::content, unlocked)
      .def("flux", &mr::Heat::flux, unlocked);
  module.def("train", mr::train_on);
  module.def("certify", mr::certificate, unlocked);
  module.def("transport", mr::transport);
  module.def("profile_table", mr::profile_table);
  module.def("version", mr::version);
  module.def("instruction_set", mr::instruction_set);
}
