// A table with a sample in each row.
#pragma once

#include <optional>

#include "dataset/dataset.hpp"

namespace multirung::io {

/// A row holds the values, one channel after another, and the label. There may be a header, and a column of row names.
Dataset decode_table(std::string_view text, const DatasetOptions& options);

/// A label on each line, or in a column that its header names. A first label like no other is a header if it is a word
/// above numbers, or one more than `samples`. Labels with ids are put in the order of the samples' `row_names`.
Strings decode_label_lines(std::string_view text, std::optional<Index> samples = {}, const Strings& row_names = {});

}  // namespace multirung::io
