// The files in which MNIST and its kin (IDX) and CIFAR are published.
#pragma once

#include "dataset/dataset.hpp"

namespace multirung::io {

bool has_idx_signature(std::string_view file);

Array decode_idx(const Bytes& file);

/// train-labels-idx1-ubyte for train-images-idx3-ubyte, if it is there. Otherwise an empty path.
std::filesystem::path idx_labels_beside(const std::filesystem::path& images);

/// Records of CIFAR-10 or CIFAR-100, whose fine labels are taken. The labels are numbers.
Dataset decode_cifar(std::span<const Bytes> files);

/// Likewise, with the names of the classes if their list lies beside the files.
Dataset read_cifar(const Paths& paths, const DatasetOptions& options);

/// The IDX images or the CIFAR batches of a split, by their published names. It is empty for any other folder.
Paths benchmark_files(const std::filesystem::path& folder, Split split);

}  // namespace multirung::io
