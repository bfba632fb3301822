// What the fuzz targets share. `make fuzz` builds them, writes their seeds with fuzz_seeds.py, and runs each.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "io/bytes.hpp"

namespace multirung::io {

/// Each target defines it. Any input must return, or be refused with std::invalid_argument.
void fuzz(const Bytes& input);

/// An empty folder for as long as this lives.
struct ScratchFolder {
  ScratchFolder() {
    std::string name = std::filesystem::temp_directory_path() / "multirung-fuzz-XXXXXX";
    if (mkdtemp(name.data()) == nullptr) std::abort();
    path = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    remove_all(path, ignored);
  }

  std::filesystem::path path;
};

}  // namespace multirung::io

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers): libFuzzer's name, once in each program
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::shared_ptr<const std::byte> borrowed(std::shared_ptr<void>(), reinterpret_cast<const std::byte*>(data));
  try {
    multirung::io::fuzz({borrowed, static_cast<multirung::Index>(size)});
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
