#include "derived/padded_values.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>

namespace multirung {

bool are_finite(std::span<const double> values) {
  // In integers, which the compiler vectorises: an exponent of all ones carries into the top bit.
  std::uint64_t carries = 0;
  for (const double value : values) carries |= (std::bit_cast<std::uint64_t>(value) & 0x7FFULL << 52) + (1ULL << 52);
  return carries >> 63 == 0;
}

PaddedValues::PaddedValues(const Medium& medium)
    : values(medium.team().allocate<double>(medium.box.size)),
      iterate{&values[medium.box.origin], medium.box.stride[0], medium.box.stride[1]} {}

PaddedValues::PaddedValues(const Medium& medium, const Field& field, std::string_view name) : PaddedValues(medium) {
  const FieldRows rows = medium.frame.view(field, name);
  std::atomic<bool> has_invalid = false;
  medium.team().share_rows(medium.n, [&](const Segment& row) {
    const Index length = row.count;
    const double* from = rows.read(row);
    const std::uint8_t* kinds = &medium.kinds[medium.box.at(row.first)];
    double* to = iterate.from(row.first);
    std::transform(from, from + length, kinds, to, [](double value, std::uint8_t kind) {
      return std::bit_cast<double>(std::bit_cast<std::uint64_t>(value) & (kind != void_cell ? UINT64_MAX : 0));
    });
    if (!are_finite({to, to + length})) has_invalid = true;
  });
  const auto is_bad = [&](const Triple& cell) { return !std::isfinite(values[medium.box.at(cell)]); };
  if (has_invalid)
    medium.frame.refuse_first(medium.n, is_bad, name, rows, "it must be finite in cells that are not void");
  medium.wrap(values.data());
}

std::vector<double> tabulate(const Frame& frame, const Triple& box, const Team& team,
                             FunctionRef<void(Index, Index, double*)> fill) {
  std::vector<double> array = zeros(box[0] * box[1] * box[2]);
  if (array.empty()) return array;
  const Triple strides = frame.c_order_strides(box);
  team.share_rows(box, [&](const Segment& row) {
    const auto& [k, j, start] = row.first.items;
    double* first = &array[offset(row.first, strides)];
    if (strides[2] == 1) return fill(k, j, first);
    std::fill_n(row.room, row.count, 0);
    fill(k, j, row.room);
    for (Index x = 0; x < row.count; ++x) first[x * strides[2]] = row.room[x];
  });
  return array;
}

}  // namespace multirung
