#include "io/field_settings.hpp"

#include "io/read_array.hpp"

namespace multirung::io {
namespace {

bool is_schedule(const Setting& setting) {
  return setting.is_table() && (setting.find("times") || setting.find("values"));
}

}  // namespace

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

Array array(const Setting& setting, Case& target, const Crop& crop) {
  ReadOptions options{.crop = crop};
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

Field field(const Setting& setting, Case& target, const Crop& crop) {
  if (setting.is_number()) return setting.number();
  if (!setting.is_text() && !setting.is_table()) setting.reject("expected a number or the name of a file");
  if (is_schedule(setting)) setting.reject("only f, value and the sides may vary in time");
  const Array values = array(setting, target, crop);
  return within(setting.place(), [&] { return target.keep(values); });
}

std::vector<Field> fields(const Setting& setting, Case& target, const Crop& crop) {
  std::vector<Field> result;
  for (const Setting& item : setting.list()) result.push_back(field(item, target, crop));
  return result;
}

Schedule schedule(const Setting& setting, Case& target, const Crop& crop) {
  if (!is_schedule(setting)) return field(setting, target, crop);
  setting.allow_keys({"times", "values"});
  const std::vector<double> times = numbers(setting.at("times"));
  const std::vector<Field> values = fields(setting.at("values"), target, crop);
  return within(setting.place(), [&] { return Schedule(times, values); });
}

}  // namespace multirung::io
