#include "dataset/arrays.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

constexpr Index most_channels_of_a_picture = 4;

Extents channels_last(Extents shape) {
  std::ranges::rotate(shape, shape.begin() + 1);
  return shape;
}

Extents without_ones(Extents extents) {
  std::erase(extents, 1);
  return extents;
}

Extents evident_shape(const Extents& stored) {
  const Extents axes = without_ones(stored);
  if (axes.size() == 1) return {1, axes[0]};
  if (axes.size() == 2) {
    if (axes[0] == axes[1] || stored.size() == 3) return {1, axes[0], axes[1]};
    refuse(
        "a sample of {0} may be a signal or an image; say which, by --shape {1},{2} ({1} channels), --shape {2},{1} "
        "({2} channels) or --shape 1,{1},{2} (an image)",
        to_string(stored), axes[0], axes[1]);
  }
  if (axes.size() != 3) {
    refuse("a sample of {} is neither a signal nor an image; samples lie along the first axis", to_string(stored));
  }
  const bool first_is_few = axes[0] <= most_channels_of_a_picture;
  if (first_is_few == (axes[2] <= most_channels_of_a_picture)) {
    refuse("a sample of {} may have its channels first or last; give --shape CHANNELS,ROWS,COLUMNS", to_string(stored));
  }
  return first_is_few ? axes : Extents{axes[2], axes[0], axes[1]};
}

/// The distance in bytes along each axis of `shape`, in a sample that has these extents and strides.
Extents strides_along(const Extents& shape, const Extents& stored, const Extents& strides) {
  Extents of_long_axes;
  for (std::size_t axis = 0; axis < stored.size(); ++axis) {
    if (stored[axis] > 1) of_long_axes.push_back(strides[axis]);
  }
  const Extents axes = without_ones(stored);
  Extents along(shape.size());
  if (axes.size() == 1 && axes[0] == element_count(shape)) {
    std::exclusive_scan(shape.rbegin(), shape.rend(), along.rbegin(), of_long_axes[0], std::multiplies());
    return along;
  }
  if (axes != without_ones(shape)) {
    if (axes != without_ones(channels_last(shape))) {
      refuse("its samples of {} do not fit the shape {}", to_string(stored), to_string(shape));
    }
    std::ranges::rotate(of_long_axes, of_long_axes.end() - 1);
  }
  for (std::size_t axis = 0, next = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1) along[axis] = of_long_axes[next++];
  }
  return along;
}

template <class T>
Array copy_samples(const Array& array, Extents extents, const Extents& strides) {
  const Index cells = element_count(extents);
  const Shape shape(without_ones(extents));
  const Buffer<T> values(array.extents[0] * cells);
  Extents of_long_axes = strides;
  std::erase(of_long_axes, 0);
  for (Index sample = 0; sample < array.extents[0]; ++sample) {
    const Field field(array.bytes.data() + sample * array.byte_strides[0], array.type, shape, Shape(of_long_axes));
    T* to = values.data() + sample * cells;
    for_each_cell(field, shape, [&](Index cell, auto value) {
      if (!(std::abs(static_cast<double>(value)) <= std::numeric_limits<float>::max())) {
        refuse("sample {}, counting from 0, holds {}; fill it in, or leave the sample out", sample, value);
      }
      to[cell] = static_cast<T>(value);
    });
  }
  extents.insert(extents.begin(), array.extents[0]);
  return {values, extents};
}

}  // namespace

void check_sample_shape(const Extents& shape) {
  constexpr Index most_values = Index{1} << 24;
  if (shape.size() < 2 || shape.size() > 3 || std::ranges::min(shape) < 1) {
    refuse("the shape {} is neither CHANNELS,LENGTH nor CHANNELS,ROWS,COLUMNS", to_string(shape));
  }
  if (element_count(shape) < 2 || element_count(shape) > most_values) {
    refuse("a sample of shape {} must have from 2 to {} values", to_string(shape), most_values);
  }
}

Array arrange_samples(const Array& array, Extents shape) {
  if (array.rank() < 2) {
    refuse("an array of shape {} has no axis of samples; give one sample as x[None]", to_string(array.extents));
  }
  const Array sample = array.slice(0, 0);
  if (shape.empty()) shape = evident_shape(sample.extents);
  check_sample_shape(shape);
  Extents strides = strides_along(shape, sample.extents, sample.byte_strides);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) strides[axis] = 0;
  }
  const auto copy = array.type == Type::uint8 ? copy_samples<std::uint8_t> : copy_samples<float>;
  return copy(array, channels_last(shape), channels_last(strides));
}

Strings label_names(const Array& array) {
  if (without_ones(array.extents).size() > 1) {
    refuse("labels of shape {} are not one number for each sample; if they are one-hot, save y.argmax(1)",
           to_string(array.extents));
  }
  Strings names;
  for (const double label : to_vector(array)) {
    if (!std::isfinite(label) || label != std::floor(label)) {
      refuse("label {}, counting from 0, is {}, and not a whole number", names.size(), label);
    }
    names.push_back(fmt::format("{:.0f}", label + 0.0));
  }
  return names;
}

}  // namespace multirung::io
