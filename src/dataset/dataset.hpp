// Samples to classify, with their labels, from whichever files hold them.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "io/array.hpp"
#include "io/table_layout.hpp"

namespace multirung::io {

using Paths = std::vector<std::filesystem::path>;

struct Dataset {
  [[nodiscard]] Index size() const { return values.extents.front(); }
  /// Of a sample: (channels, length) for a signal, and (channels, rows, columns) for an image.
  [[nodiscard]] Extents shape() const;

  /// Contiguous and finite, of uint8 or float32. Samples lie along the first axis, and channels along the last.
  Array values;
  /// The name of each sample's class. It is empty if they were not asked for.
  Strings labels{};
  /// The file of each sample, where each has its own.
  Strings names{};
  /// The ids of a table's rows, if it has them.
  Strings row_names{};
  /// Where a table had its labels, in the words of `DatasetOptions::label_column`.
  std::string label_column{};
  /// The files or the folder that were read.
  Paths sources{};
  /// Whether `DatasetOptions::split` chose them.
  bool is_part = false;
};

enum class Split { train, test };

struct DatasetOptions {
  /// Which part to take of a folder or an archive that has both.
  Split split = Split::train;
  bool wants_labels = true;
  /// Of a sample. Pictures are resampled to it, and rows of numbers are folded into it. If empty, the data decide.
  Extents shape{};
  /// Without a shape, larger pictures are shrunk to this.
  Index longest_side = 64;
  /// For arrays: a .npy, IDX or text file.
  std::filesystem::path labels{};
  /// Of a table: "first", "last" or a name in its header. If empty, the table decides.
  std::string label_column{};
  /// What a model knows from its training, which settles what a small table leaves in doubt.
  std::string known_label_column{};
  Strings known_classes{};
  int threads = 0;
};

/// Reads a folder of pictures for each class, a folder of IDX or CIFAR files, or one IDX, CIFAR, .npy, .npz or CSV
/// file. Several paths must all be pictures or folders of them, and have no labels.
Dataset read_dataset(const Paths& paths, const DatasetOptions& options);

/// The same for one file that is already in memory, with only such labels as it holds itself.
Dataset decode_dataset(const Bytes& file, const DatasetOptions& options);

/// A checksum of the values and the labels. Checkpoints hold it, so what it takes in must never change.
std::uint32_t fingerprint(const Dataset& data);

}  // namespace multirung::io
