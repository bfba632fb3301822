// What the tests of data sets share.
#pragma once

#include "dataset/dataset.hpp"
#include "fixtures.hpp"

namespace multirung::io {

using Numbers = std::vector<double>;

/// In the order of memory, which has the channels last.
inline Numbers numbers_of(const Array& values) {
  return to_vector(Array(values.bytes, values.type, {element_count(values.extents)}));
}

inline Dataset table_of(std::string_view text, const DatasetOptions& options = {}) {
  return decode_dataset(bytes_of(text), options);
}

}  // namespace multirung::io
