// The values of a problem file that are numbers, arrays in other files, or tables of either over time.
#pragma once

#include "io/case.hpp"
#include "io/setting.hpp"

namespace multirung::io {

std::vector<double> numbers(const Setting& setting);
Extents extents(const Setting& setting);

/// From "name.npy", or { file = "name", key = "k" }, or { file = "name", shape = [8, 8], dtype = "uint8" }.
Array array(const Setting& setting, Case& target, const Crop& crop);

/// A number or an array, which `target` keeps.
Field field(const Setting& setting, Case& target, const Crop& crop);
std::vector<Field> fields(const Setting& setting, Case& target, const Crop& crop);

/// A field, or { times = [0, 60], values = [20, "hot.npy"] }.
Schedule schedule(const Setting& setting, Case& target, const Crop& crop);

}  // namespace multirung::io
