#include "conversions.hpp"

#include <chrono>

namespace multirung::python {
namespace {

using NamedCondition = std::pair<std::string_view, nb::list>;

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

Type element_type(const std::string& name, nb::dlpack::dtype dtype) {
  for (int code = 0; code <= static_cast<int>(Type::float64); ++code) {
    const auto type = static_cast<Type>(code);
    if (dtype == visit_type(type, []<class T>(std::type_identity<T>) { return nb::dtype<T>(); })) return type;
  }
  throw std::invalid_argument(
      name + " has a dtype that cannot be read on the GPU: give booleans, integers, float32 or float64");
}

Field view_on_gpu(const GpuArray& given) {
  const auto& array = given.array;
  std::vector<Index> extents(array.ndim());
  std::vector<Index> strides(array.ndim());
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    extents[axis] = static_cast<Index>(array.shape(axis));
    strides[axis] = array.stride(axis) * size_of(given.type);
  }
  return {array.data(), given.type, Shape(extents), Shape(strides)};
}

Condition condition(const NamedCondition& named) {
  const std::vector<Field> fields = views(named.second);
  if (named.first == "Dirichlet") return Dirichlet{fields.at(0)};
  if (named.first == "Neumann") return Neumann{fields.at(0)};
  if (named.first == "Robin") return Robin{fields.at(0), fields.at(1)};
  return Periodic{};
}

}  // namespace

GpuArray::GpuArray(const std::string& name, nb::ndarray<nb::ro> imported)
    : array(std::move(imported)), type(element_type(name, array.dtype())) {}

Field view(nb::handle array) {
  if (nb::isinstance<GpuArray>(array)) return view_on_gpu(nb::cast<const GpuArray&>(array));
  // nb::ndarray would not do: it counts strides in elements, and so refuses record fields.
  Py_buffer buffer;
  if (PyObject_GetBuffer(array.ptr(), &buffer, PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  const std::unique_ptr<Py_buffer, void (*)(Py_buffer*)> release(&buffer, PyBuffer_Release);
  return {buffer.buf, element_type(buffer.format), Shape(std::span(buffer.shape, buffer.ndim)),
          Shape(std::span(buffer.strides, buffer.ndim))};
}

std::span<double> answer_in(nb::handle array) {
  using Plain = nb::ndarray<nb::ro>;
  const Plain found = nb::isinstance<GpuArray>(array) ? nb::cast<const GpuArray&>(array).array : nb::cast<Plain>(array);
  return {static_cast<double*>(const_cast<void*>(found.data())), found.size()};
}

std::vector<Field> views(const nb::list& arrays) {
  std::vector<Field> fields;
  for (const nb::handle array : arrays) fields.push_back(view(array));
  return fields;
}

std::vector<Sides> sides_of(const nb::list& pairs) {
  std::vector<Sides> sides;
  for (const nb::handle pair : pairs) {
    const auto [low, high] = nb::cast<std::pair<NamedCondition, NamedCondition>>(pair);
    sides.emplace_back(condition(low), condition(high));
  }
  return sides;
}

// It takes the GIL seldom, as another thread may be holding it.
Monitor signal_checker() {
  using Clock = std::chrono::steady_clock;
  return [checked = Clock::now()](const Progress&) mutable {
    if (Clock::now() - checked < std::chrono::milliseconds(50)) return;
    const nb::gil_scoped_acquire gil;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    checked = Clock::now();
  };
}

nb::dict report_fields(const Report& report) {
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
  fields["traffic"] = std::array{report.traffic.messages, report.traffic.bytes, report.traffic.reductions};
  return fields;
}

nb::list level_rows(const std::vector<LevelInfo>& levels) {
  nb::list rows;
  for (const LevelInfo& level : levels) {
    rows.append(nb::make_tuple(level.kind, to_tuple(level.shape), level.unknowns, level.visits, level.bytes));
  }
  return rows;
}

nb::tuple to_tuple(const Shape& shape) { return nb::tuple(nb::cast(std::vector(shape.begin(), shape.end()))); }

}  // namespace multirung::python
