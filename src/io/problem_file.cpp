// The TOML format of docs/problem-files.md.
#include <algorithm>
#include <cmath>

#include "io/case.hpp"
#include "io/field_settings.hpp"
#include "io/labels.hpp"
#include "io/materials.hpp"
#include "io/setting.hpp"

namespace multirung::io {
namespace {

constexpr int format_version = 1;

/// The condition that `setting` itself states, or else `inherited`.
TimedCondition condition(const Setting& setting, const TimedCondition& inherited, Case& target) {
  if (!setting.is_table()) {
    if (setting.is_text() && setting.text() == "periodic") return {Periodic{}};
    if (setting.is_text() && setting.text() == "insulated") return {};
    setting.reject(R"(expected "insulated", "periodic", or a table such as { dirichlet = 0 })");
  }
  std::vector<TimedCondition> stated;
  const auto values = [&](const Setting& given) { return schedule(given, target, target.part.everything()); };
  if (const auto value = setting.find("dirichlet")) stated.push_back({Dirichlet{}, values(*value)});
  if (const auto inflow = setting.find("neumann")) stated.push_back({Neumann{}, values(*inflow)});
  if (const auto robin = setting.find("robin")) {
    robin->allow_keys({"h", "ambient"});
    stated.push_back({Robin{}, values(robin->at("ambient")), values(robin->at("h"))});
  }
  if (stated.size() > 1) setting.reject("give only one of dirichlet, neumann and robin");
  return stated.empty() ? inherited : stated.front();
}

using TimedSides = std::array<TimedCondition, 2>;

TimedSides axis_sides(const Setting& setting, const TimedCondition& inherited, Case& target) {
  TimedSides sides;
  sides.fill(condition(setting, inherited, target));
  if (!setting.is_table()) return sides;
  setting.allow_keys({"low", "high", "dirichlet", "neumann", "robin"});
  for (const auto& [key, side] : {std::pair("low", &sides.front()), std::pair("high", &sides.back())}) {
    const std::optional<Setting> end = setting.find(key);
    if (!end) continue;
    if (end->is_table()) end->allow_keys({"dirichlet", "neumann", "robin"});
    *side = condition(*end, *side, target);
  }
  return sides;
}

/// A condition may be stated for all sides, for an axis or for one end of it. The narrowest wins.
std::vector<TimedSides> sides(const Setting& setting, Case& target) {
  const int rank = target.problem.shape.rank();
  const TimedCondition everywhere = condition(setting, {}, target);
  std::vector<TimedSides> result(rank, {everywhere, everywhere});
  if (!setting.is_table()) return result;
  setting.allow_keys({"axis0", "axis1", "axis2", "dirichlet", "neumann", "robin"});
  for (int axis = 0; axis < Shape::max_rank; ++axis) {
    const std::optional<Setting> entry = setting.find(fmt::format("axis{}", axis));
    if (!entry) continue;
    if (axis >= rank) entry->reject(fmt::format("the grid has {} axes, counted from 0", rank));
    result[axis] = axis_sides(*entry, everywhere, target);
  }
  return result;
}

void crop_sides(Case& target) {
  for (int side = 0; side < 2 * std::ssize(target.transient.timeline.sides); ++side) {
    TimedCondition& condition = target.transient.timeline.sides[side / 2][side % 2];
    for (Schedule* schedule : {&condition.value, &condition.h}) {
      std::vector<Field> values = schedule->values();
      for (Field& field : values) field = target.part.of_side(field, side / 2);
      *schedule = Schedule(schedule->times(), values);
    }
  }
}

void read_selection(const Setting& setting, Material& material) {
  if (const auto labels = setting.find("label")) {
    for (const double label : numbers(*labels)) material.ranges.emplace_back(label, label);
  }
  if (const auto range = setting.find("range")) {
    const std::vector<double> ends = numbers(*range);
    if (ends.size() != 2 || !(ends[0] <= ends[1])) range->reject("expected [lowest, highest]");
    material.ranges.emplace_back(ends[0], ends[1]);
  }
  for (const std::string_view spelling : {"colour", "color"}) {
    const auto colours = setting.find(spelling);
    if (!colours) continue;
    for (const Setting& colour : colours->list()) {
      const std::string text = colour.text();
      material.colours.push_back(within(colour.place(), [&] { return parse_colour(text); }));
    }
  }
  if (material.ranges.empty() && material.colours.empty()) setting.reject("give its label, range or colour");
}

double coefficient(const Setting& setting) {
  const double value = setting.number();
  if (!(value >= 0 && std::isfinite(value))) setting.reject("it must be finite and at least 0");
  return value;
}

double finite(const Setting& setting) {
  if (!std::isfinite(setting.number())) setting.reject("it must be finite");
  return setting.number();
}

double positive(const Setting& setting) {
  if (!(finite(setting) > 0)) setting.reject("it must be positive");
  return setting.number();
}

Schedule schedule_of_numbers(const Setting& setting, Case& target) {
  if (!setting.is_table()) return Field(setting.number());
  numbers(setting.at("values"));  // Refuses the name of a file.
  return schedule(setting, target, {});
}

Material material(const Setting& setting, Case& target) {
  setting.allow_keys({"label", "range", "colour", "color", "k", "c", "f", "value", "void", "rho", "initial"});
  Material result{setting.key()};
  read_selection(setting, result);
  if (const auto k = setting.find("k")) {
    for (const Setting& entry : k->list()) result.k.push_back(coefficient(entry));
  }
  if (const auto c = setting.find("c")) result.c = finite(*c);
  if (const auto f = setting.find("f")) result.f = schedule_of_numbers(*f, target);
  if (const auto value = setting.find("value")) result.value = schedule_of_numbers(*value, target);
  if (const auto rho = setting.find("rho")) result.rho = positive(*rho);
  if (const auto initial = setting.find("initial")) result.initial = finite(*initial);
  if (const auto is_void = setting.find("void")) result.is_void = is_void->boolean();
  if (result.is_void && (result.value || !result.k.empty() || result.c || result.f)) {
    setting.reject("a void material takes no k, c, f or value");
  }
  if (result.value && (result.c || result.f)) setting.reject("a material held at a value takes no c or f");
  return result;
}

void read_materials(const Setting& file, Case& target) {
  const std::optional<Setting> table = file.find("materials");
  if (!table && !file.find("labels")) return;
  const Setting labels = file.at("labels");
  for (const std::string_view key : {"cells", "value"}) {
    if (const auto clash = file.find(key)) clash->reject("with 'labels', the materials say what is void or fixed");
  }
  std::vector<Material> materials;
  if (table) {
    for (const Setting& entry : table->entries()) materials.push_back(material(entry, target));
    // Beside values in real units, the default of 1 would be an accident.
    const bool has_rho = std::ranges::any_of(materials, [](const Material& own) { return own.rho.has_value(); });
    for (const Material& own : materials) {
      if (!has_rho || own.rho || own.is_void || own.value || file.find("rho")) continue;
      table->at(own.name).reject(
          "it has no rho, though others do; give it one, or give the file a rho to fall back on");
    }
  }
  const Array image = array(labels, target, target.part.cells());
  within(labels.place(), [&] { apply_materials(image, materials, target); });
}

void read_solver(const Setting& solver, Case& target) {
  solver.allow_keys({"tol", "max_iterations", "imbalance", "method", "model", "theta", "omega", "device", "threads"});
  if (const auto tol = solver.find("tol")) target.options.tol = tol->number();
  if (const auto limit = solver.find("max_iterations")) target.options.max_iterations = limit->count();
  if (const auto method = solver.find("method")) target.setup.method = method->text();
  if (const auto model = solver.find("model")) {
    const std::vector<std::string> names = Model::names();
    const bool is_name = std::ranges::contains(names, model->text());
    const std::string source = is_name ? model->text() : target.inputs.emplace_back(model->path()).string();
    target.setup.model = within(model->place(), [&] { return Model(source); });
  }
  if (const auto theta = solver.find("theta")) target.setup.theta = theta->number();
  if (const auto omega = solver.find("omega")) target.setup.omega = omega->number();
  if (const auto device = solver.find("device")) target.setup.device = device->text();
  if (const auto threads = solver.find("threads")) target.setup.threads = threads->count();
  if (const auto imbalance = solver.find("imbalance")) {
    const std::string name = imbalance->text();
    target.options.imbalance = within(imbalance->place(), [&] { return parse_imbalance(name); });
  }
}

void read_time(const Setting& time, Transient& target) {
  time.allow_keys({"start", "dt", "end", "every", "scheme", "series"});
  if (const auto start = time.find("start")) target.start = finite(*start);
  if (const auto dt = time.find("dt")) target.dt = positive(*dt);
  if (const auto end = time.find("end")) target.end = finite(*end);
  if (const auto every = time.find("every")) target.every = positive(*every);
  if (const auto scheme = time.find("scheme")) target.scheme = scheme->text();
  if (const auto series = time.find("series")) target.series = series->path();
}

void read_sources(const Setting& file, Case& target) {
  Transient& transient = target.transient;
  const Crop crop = target.part.cells();
  if (const auto f = file.find("f")) transient.timeline.f.base = schedule(*f, target, crop);
  if (const auto value = file.find("value")) transient.timeline.value.base = schedule(*value, target, crop);
  target.sources = {transient.timeline.f.base.at(transient.start), transient.timeline.value.base.at(transient.start)};
  if (const auto guess = file.find("guess")) target.sources.guess = field(*guess, target, crop);
  if (const auto rho = file.find("rho")) transient.rho = field(*rho, target, crop);
  if (const auto initial = file.find("initial")) transient.initial = field(*initial, target, crop);
}

}  // namespace

Case read_problem_file(const std::filesystem::path& path, const Communicator& ranks) {
  const Setting file = Setting::read_file(path);
  // The version comes first, because a newer file may well have keys that are unknown here.
  if (const auto version = file.find("version"); version && version->count() != format_version) {
    version->reject(fmt::format("this multirung reads version {} of the format, not {}; a newer file needs a newer one",
                                format_version, version->count()));
  }
  file.allow_keys({"version", "shape", "spacing", "cells", "k", "faces", "c", "f", "value", "guess", "labels",
                   "materials", "sides", "solver", "output", "rho", "initial", "time"});

  Case result;
  result.part = Part(ranks);
  const Crop crop = result.part.cells();
  Problem& problem = result.problem;
  if (const auto solver = file.find("solver")) read_solver(*solver, result);
  if (const auto shape = file.find("shape")) result.set_shape(Shape(extents(*shape)));
  if (const auto spacing = file.find("spacing")) problem.spacing = numbers(*spacing);
  if (const auto cells = file.find("cells")) problem.cells = field(*cells, result, crop);
  if (const auto k = file.find("k")) problem.k = fields(*k, result, crop);
  if (const auto c = file.find("c")) problem.c = field(*c, result, crop);
  if (const auto time = file.find("time")) read_time(*time, result.transient);
  read_sources(file, result);
  read_materials(file, result);
  if (const auto faces = file.find("faces")) {
    for (int axis = 0; const Setting& item : faces->list())
      problem.faces.push_back(field(item, result, result.part.faces(axis++)));
  }
  within(file.place(), [&] { result.find_shape(); });
  if (const auto conditions = file.find("sides")) {
    result.transient.timeline.sides = sides(*conditions, result);
    within(conditions->place(), [&] { crop_sides(result); });
  }
  problem.sides = result.transient.timeline.sides_at(result.transient.start);
  if (const auto outputs = file.find("output")) {
    for (const Setting& output : outputs->list()) result.outputs.push_back(output.path());
  }
  return result;
}

}  // namespace multirung::io
