// Plain arrays as samples and as labels.
#pragma once

#include "dataset/dataset.hpp"

namespace multirung::io {

/// Refuses what cannot be `Dataset::shape`, or has more than 2^24 values.
void check_sample_shape(const Extents& shape);

/// The samples along the first axis, in the layout of `Dataset::values`. A sample may be flat, or have its channels
/// first or last. `shape` says which, and may be empty where the array leaves no doubt.
Array arrange_samples(const Array& array, Extents shape);

/// Whole numbers, as the names of classes.
Strings label_names(const Array& array);

}  // namespace multirung::io
