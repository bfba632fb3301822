// What every part of the binding needs: arrays in, and reports out.
#pragma once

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
#include <memory>
#include <multirung/multirung.hpp>
#include <sstream>

namespace nb = nanobind;

namespace multirung::python {

/// A result's fields, or else the report's and the message of the ConvergenceError.
using Outcome = std::pair<nb::dict, std::optional<std::string>>;
using TimingRow = std::tuple<int, std::string_view, Index, double>;

/// A vector that is read where it lies.
template <class T>
using Flat = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

template <class... Traits>
auto span_of(const nb::ndarray<Traits...>& vector) {
  return std::span(vector.data(), vector.size());
}

/// An array that came through DLPack, and that lives at least as long as this.
struct GpuArray {
  /// Refuses a type that the library cannot read.
  GpuArray(const std::string& name, nb::ndarray<nb::ro> imported);

  nb::ndarray<nb::ro> array;
  Type type;
};

/// Of a NumPy array or a GpuArray. Valid while that lives.
Field view(nb::handle array);
/// Likewise, of one that was made for an answer.
std::span<double> answer_in(nb::handle array);
std::vector<Field> views(const nb::list& arrays);
/// From a (low, high) pair for each axis, of a condition's name and its arrays.
std::vector<Sides> sides_of(const nb::list& pairs);

/// Runs Python's signal handlers, so that Ctrl-C throws.
Monitor signal_checker();

nb::dict report_fields(const Report& report);
nb::list level_rows(const std::vector<LevelInfo>& levels);
nb::tuple to_tuple(const Shape& shape);

template <class T>
std::string printed(const T& object) {
  std::ostringstream text;
  text << object;
  return text.str();
}

/// A model's file.
template <class AnyModel>
nb::bytes contents_of(const AnyModel& model) {
  const std::string text = model.text();
  return nb::bytes(text.data(), text.size());
}

/// A NumPy array of `As` that takes over the vector's memory.
template <class As, class T>
nb::object adopt(std::vector<T> values, const Shape& shape) {
  auto held = std::make_unique<std::vector<T>>(std::move(values));
  const nb::capsule owner(held.get(), [](void* vector) noexcept { delete static_cast<std::vector<T>*>(vector); });
  const std::vector<std::size_t> extents(shape.begin(), shape.end());
  return nb::ndarray<nb::numpy, As>(held.release()->data(), extents.size(), extents.data(), owner).cast();
}

/// A solver's lock must never be awaited with the GIL, which the thread that holds the lock may need.
template <class Work>
auto without_gil(const Work& work) {
  const nb::gil_scoped_release release;
  return work();
}

/// Runs `work` without the GIL, and gives its result to `to_fields`.
template <class Work, class ToFields>
Outcome outcome_of(const Work& work, const ToFields& to_fields) {
  try {
    return {to_fields(without_gil(work)), std::nullopt};
  } catch (const ConvergenceError& error) {
    nb::dict report = report_fields(error.result());
    if (!error.result().u.empty()) report["u"] = adopt<double>(error.result().u, error.result().shape);
    return {report, error.what()};
  }
}

void bind_analysis(nb::module_& module);
void bind_block(nb::module_& module);
void bind_federated(nb::module_& module);
void bind_solver(nb::module_& module);
void bind_sparse(nb::module_& module);
void bind_transport(nb::module_& module);

}  // namespace multirung::python
