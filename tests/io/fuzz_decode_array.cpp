// Any bytes give an array whose every cell can be read, or a refusal. To run it:
//
//   CXX=clang++ CXXFLAGS=-fsanitize=fuzzer-no-link,address,undefined cmake -B build/fuzz
//   cmake --build build/fuzz --target fuzz_decode_array
//   build/fuzz/tests/io/fuzz_decode_array -max_total_time=600 FOLDER_OF_SMALL_NPY_NPZ_PNG_AND_TIFF_FILES
#include <stdexcept>

#include "io/labels.hpp"
#include "io/read_array.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace io = multirung::io;
  const std::shared_ptr<const std::byte> borrowed(std::shared_ptr<void>(), reinterpret_cast<const std::byte*>(data));
  try {
    const io::Array array = io::decode_array({borrowed, static_cast<multirung::Index>(size)});
    constexpr multirung::Index quick_to_scan = 1 << 16;
    if (io::element_count(array.extents) <= quick_to_scan) describe(array, count_labels(array));
  } catch (const std::invalid_argument&) {
    return 0;
  }
  return 0;
}
