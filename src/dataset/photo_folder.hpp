// Pictures in files of their own, which a folder for each class labels.
#pragma once

#include "dataset/dataset.hpp"

namespace multirung::io {

/// With labels, one folder of classes, or a folder that holds such folders as train/ and test/. Without, any pictures
/// and folders of them. Unless a shape is given, it is the pictures' median, in colour if any of them is.
Dataset read_photos(const Paths& paths, const DatasetOptions& options);

}  // namespace multirung::io
