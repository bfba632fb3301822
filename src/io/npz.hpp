// NumPy's .npz format: a zip archive of .npy files.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "io/array.hpp"

struct zip;
struct zip_source;

namespace multirung::io {

constexpr std::string_view npz_signature = "PK";

class NpzArchive {
 public:
  explicit NpzArchive(Bytes file);

  /// The names of the arrays, in the archive's order.
  [[nodiscard]] const std::vector<std::string>& keys() const { return keys_; }

  /// Checks the member against its checksum. One that is not compressed is viewed where it lies.
  [[nodiscard]] Array read(std::string_view key, const Crop& crop = {}) const;

  /// The .npy file itself, for one that holds no numbers.
  [[nodiscard]] Bytes member(std::string_view key, const Communicator& ranks = {}) const;

 private:
  [[nodiscard]] Bytes unpack(std::size_t index, const Communicator& ranks) const;

  Bytes file_;
  zip_source* source_ = nullptr;
  std::shared_ptr<zip> archive_;
  std::vector<std::string> keys_;
};

}  // namespace multirung::io
