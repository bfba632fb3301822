// What the tests of the file formats share.
#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string>

#include "io/read_array.hpp"

namespace multirung::io {

namespace fs = std::filesystem;

/// Gives each test an empty folder.
class InFolder : public testing::Test {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "multirung-XXXXXX";
    ASSERT_NE(mkdtemp(name.data()), nullptr);
    folder = name;
  }
  void TearDown() override { remove_all(folder); }

  fs::path folder;
};

inline Bytes bytes_of(std::string_view text) {
  const Buffer<char> copy(std::ssize(text));
  text.copy(copy.data(), text.size());
  return copy.bytes();
}

inline std::string text_of(const fs::path& path) { return std::string(map_file(path).text()); }

inline std::vector<double> random_values(Index count, int bits, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<double> values(count);
  for (double& value : values) value = static_cast<double>(random() % (std::uint64_t{1} << bits));
  return values;
}

/// Samples as PNG and TIFF pack them: highest bit first, and the last byte padded.
inline std::vector<std::uint8_t> pack_bits(std::span<const double> samples, int bits) {
  std::vector<std::uint8_t> packed((samples.size() * bits + 7) / 8);
  for (std::size_t bit = 0; bit < samples.size() * bits; ++bit) {
    const auto sample = static_cast<std::uint64_t>(samples[bit / bits]);
    packed[bit / 8] |= (sample >> (bits - 1 - bit % bits) & 1) << (7 - bit % 8);
  }
  return packed;
}

template <class Action>
testing::AssertionResult refused(const Action& action, std::string_view cause) {
  try {
    action();
  } catch (const std::invalid_argument& error) {
    if (std::string_view(error.what()).contains(cause)) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "refused for another cause: " << error.what();
  }
  return testing::AssertionFailure() << "accepted";
}

inline testing::AssertionResult file_refused(std::string_view file, std::string_view cause) {
  return refused([&] { decode_array(bytes_of(file)); }, cause);
}

/// A file that is cut short anywhere is refused, or has lost nothing that matters.
inline void expect_no_wrong_read_when_truncated(const std::string& file) {
  const std::vector<double> whole = to_vector(decode_array(bytes_of(file)));
  for (std::size_t size = 0; size < file.size(); ++size) {
    std::vector<double> read = whole;
    const bool was_refused = refused([&] { read = to_vector(decode_array(bytes_of(file.substr(0, size)))); }, "");
    ASSERT_TRUE(was_refused || read == whole) << "cut at " << size << " of " << file.size();
  }
}

}  // namespace multirung::io
