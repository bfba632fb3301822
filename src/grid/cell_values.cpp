#include "grid/cell_values.hpp"

#include "backend/loops.hpp"

namespace multirung {
namespace {

MULTIRUNG_LOOP void copy_cells(Iterate values, double* to, const Triple& strides, const Segment& cells) {
  const double* from = values.from(cells.first);
  to += offset(cells.first, strides);
  for (Index x = 0; x < cells.count; ++x) to[x * strides[2]] = from[x];
}

}  // namespace

Field field_of(const CellValues& values, const Frame& frame) {
  constexpr Index size = sizeof(double);
  const Shape strides = frame.to_array_order({values.iterate.plane * size, values.iterate.pitch * size, size});
  return {values.values.data(), Type::float64, frame.shape(), strides};
}

CellValues move_to_host(CellValues values, const Frame& frame, const Team& team) {
  return team.device() != nullptr ? CellValues(frame.extents(), team.copy_to_host(values.values)) : std::move(values);
}

void copy_out(Iterate values, const Frame& frame, const Team& team, std::span<double> to) {
  const Triple& n = frame.extents();
  if (frame.is_in_c_order({values.plane, values.pitch, 1})) return team.copy(values.data, std::ssize(to), to.data());
  const auto write = [&](double* first) { over_cells<copy_cells>(team, n, values, first, frame.c_order_strides()); };
  if (team.can_reach(to.data())) {
    write(to.data());
    return team.wait();
  }
  const auto in_order = team.allocate<double>(std::ssize(to));
  write(in_order.data());
  team.copy(in_order.data(), in_order.size(), to.data());
}

}  // namespace multirung
