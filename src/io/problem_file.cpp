// The TOML format of docs/problem-files.md.
#include <algorithm>
#include <cmath>

#include "io/case.hpp"
#include "io/labels.hpp"
#include "io/materials.hpp"
#include "io/read_array.hpp"
#include "io/setting.hpp"

namespace multirung::io {
namespace {

constexpr int format_version = 1;

std::vector<double> numbers(const Setting& setting) {
  std::vector<double> values;
  for (const Setting& item : setting.list()) values.push_back(item.number());
  return values;
}

Extents extents(const Setting& setting) {
  Extents values;
  for (const Setting& item : setting.list()) values.push_back(item.count());
  if (values.size() > Shape::max_rank) setting.reject("a grid has at most three axes");
  within(setting.place(), [&] { return element_count(values); });
  return values;
}

/// From "name.npy", or { file = "name", key = "k" }, or { file = "name", shape = [8, 8], dtype = "uint8" }.
Array array(const Setting& setting, Case& target) {
  ReadOptions options;
  if (setting.is_table()) {
    setting.allow_keys({"file", "key", "shape", "dtype"});
    if (const auto key = setting.find("key")) options.key = key->text();
    if (const auto shape = setting.find("shape")) options.shape = extents(*shape);
    if (const auto dtype = setting.find("dtype")) options.dtype = dtype->text();
  }
  const std::filesystem::path path = (setting.is_table() ? setting.at("file") : setting).path();
  target.inputs.push_back(path);
  return within(setting.place(), [&] { return read_array(path, options); });
}

Field field(const Setting& setting, Case& target) {
  if (setting.is_number()) return setting.number();
  if (!setting.is_text() && !setting.is_table()) setting.reject("expected a number or the name of a file");
  const Array values = array(setting, target);
  return within(setting.place(), [&] { return target.keep(values); });
}

std::vector<Field> fields(const Setting& setting, Case& target) {
  std::vector<Field> result;
  for (const Setting& item : setting.list()) result.push_back(field(item, target));
  return result;
}

/// The condition that `setting` itself states, or else `inherited`.
Condition condition(const Setting& setting, const Condition& inherited, Case& target) {
  if (!setting.is_table()) {
    if (setting.is_text() && setting.text() == "periodic") return Periodic{};
    if (setting.is_text() && setting.text() == "insulated") return Neumann{};
    setting.reject(R"(expected "insulated", "periodic", or a table such as { dirichlet = 0 })");
  }
  std::vector<Condition> stated;
  if (const auto value = setting.find("dirichlet")) stated.emplace_back(Dirichlet{field(*value, target)});
  if (const auto inflow = setting.find("neumann")) stated.emplace_back(Neumann{field(*inflow, target)});
  if (const auto robin = setting.find("robin")) {
    robin->allow_keys({"h", "ambient"});
    stated.emplace_back(Robin{field(robin->at("h"), target), field(robin->at("ambient"), target)});
  }
  if (stated.size() > 1) setting.reject("give only one of dirichlet, neumann and robin");
  return stated.empty() ? inherited : stated.front();
}

Sides axis_sides(const Setting& setting, const Condition& inherited, Case& target) {
  Sides sides = condition(setting, inherited, target);
  if (!setting.is_table()) return sides;
  setting.allow_keys({"low", "high", "dirichlet", "neumann", "robin"});
  for (const auto& [key, side] : {std::pair("low", &sides.low), std::pair("high", &sides.high)}) {
    const std::optional<Setting> end = setting.find(key);
    if (!end) continue;
    if (end->is_table()) end->allow_keys({"dirichlet", "neumann", "robin"});
    *side = condition(*end, *side, target);
  }
  return sides;
}

/// A condition may be stated for all sides, for an axis or for one end of it. The narrowest wins.
std::vector<Sides> sides(const Setting& setting, Case& target) {
  const int rank = target.problem.shape.rank();
  const Condition everywhere = condition(setting, Neumann{}, target);
  std::vector<Sides> result(rank, everywhere);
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

Material material(const Setting& setting) {
  setting.allow_keys({"label", "range", "colour", "color", "k", "c", "f", "value", "void"});
  Material result{setting.key()};
  read_selection(setting, result);
  if (const auto k = setting.find("k")) {
    for (const Setting& entry : k->list()) result.k.push_back(coefficient(entry));
  }
  if (const auto c = setting.find("c")) result.c = coefficient(*c);
  if (const auto f = setting.find("f")) result.f = f->number();
  if (const auto value = setting.find("value")) result.value = value->number();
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
    for (const Setting& entry : table->entries()) materials.push_back(material(entry));
  }
  const Array image = array(labels, target);
  within(labels.place(), [&] { apply_materials(image, materials, target); });
}

void read_solver(const Setting& solver, Case& target) {
  solver.allow_keys({"tol", "max_iterations", "imbalance", "method", "model", "theta", "omega", "device", "threads"});
  if (const auto tol = solver.find("tol")) target.options.tol = tol->number();
  if (const auto limit = solver.find("max_iterations")) target.options.max_iterations = limit->count();
  if (const auto method = solver.find("method")) target.setup.method = method->text();
  if (const auto model = solver.find("model")) {
    const std::vector<std::string> names = Model::names();
    const bool is_name = std::count(names.begin(), names.end(), model->text()) > 0;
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

}  // namespace

Case read_problem_file(const std::filesystem::path& path) {
  const Setting file = Setting::read_file(path);
  // The version comes first, because a newer file may well have keys that are unknown here.
  if (const auto version = file.find("version"); version && version->count() != format_version) {
    version->reject(fmt::format("this multirung reads version {} of the format, not {}; a newer file needs a newer one",
                                format_version, version->count()));
  }
  file.allow_keys({"version", "shape", "spacing", "cells", "k", "faces", "c", "f", "value", "guess", "labels",
                   "materials", "sides", "solver", "output"});

  Case result;
  Problem& problem = result.problem;
  if (const auto solver = file.find("solver")) read_solver(*solver, result);
  if (const auto shape = file.find("shape")) problem.shape = Shape(extents(*shape));
  if (const auto spacing = file.find("spacing")) problem.spacing = numbers(*spacing);
  if (const auto cells = file.find("cells")) problem.cells = field(*cells, result);
  if (const auto k = file.find("k")) problem.k = fields(*k, result);
  if (const auto faces = file.find("faces")) problem.faces = fields(*faces, result);
  if (const auto c = file.find("c")) problem.c = field(*c, result);
  if (const auto f = file.find("f")) result.sources.f = field(*f, result);
  if (const auto value = file.find("value")) result.sources.value = field(*value, result);
  if (const auto guess = file.find("guess")) result.sources.guess = field(*guess, result);
  read_materials(file, result);
  problem.shape = within(file.place(), [&] { return grid_shape(problem, result.sources); });
  if (const auto conditions = file.find("sides")) problem.sides = sides(*conditions, result);
  if (const auto outputs = file.find("output")) {
    for (const Setting& output : outputs->list()) result.outputs.push_back(output.path());
  }
  return result;
}

}  // namespace multirung::io
