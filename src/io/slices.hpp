// A volume kept as a folder with one image a slice.
#pragma once

#include <filesystem>
#include <vector>

namespace multirung::io {

/// The PNG and TIFF files of a folder, in the order of the number in their names. Other files and hidden ones are
/// passed over. Refuses names that differ by more than that number, and numbers that skip or repeat.
std::vector<std::filesystem::path> list_slices(const std::filesystem::path& folder);

}  // namespace multirung::io
