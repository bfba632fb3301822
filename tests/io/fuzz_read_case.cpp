// Problem files and archives. A problem file finds the images a.npy and b.npy beside it.
#include <fstream>

#include "fuzzing.hpp"
#include "io/case.hpp"
#include "io/npy.hpp"
#include "io/npz.hpp"

namespace multirung::io {
namespace {

struct FolderWithImages : ScratchFolder {
  FolderWithImages() {
    const std::array<std::uint8_t, 6> labels{0, 0, 1, 1, 2, 255};
    const std::array<double, 6> levels{0.5, 1, 1, 2, -3, 1e30};
    write_npy(path / "a.npy", Field(labels.data(), {2, 3}));
    write_npy(path / "b.npy", Field(levels.data(), {2, 3}));
  }
};

}  // namespace

void fuzz(const Bytes& input) {
  static const FolderWithImages folder;
  const bool is_archive = input.text().starts_with(npz_signature);
  // Without slashes and escapes, a problem file can name nothing outside the folder.
  if (!is_archive && (input.text().find_first_of("/\\") != std::string_view::npos || input.text().contains(".."))) {
    return;
  }
  const std::filesystem::path path = folder.path / (is_archive ? "case.npz" : "case.toml");
  std::ofstream(path, std::ios::binary) << input.text();
  read_case(path);
}

}  // namespace multirung::io
