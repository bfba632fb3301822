// A time series for ParaView: NAME.pvd lists the .vti files in the folder NAME-frames.
#pragma once

#include <filesystem>
#include <span>

#include "io/solution.hpp"

namespace multirung::io {

class Series {
 public:
  /// Refuses a name that is no .pvd, or cannot be written.
  explicit Series(std::filesystem::path path);

  /// Deletes the checkpoint, the index and the frames of an earlier run.
  void remove() const;

  void write_frame(std::size_t number, const Solution& solution) const;
  /// Frames 0, 1, ... have these times.
  void write_index(std::span<const double> times) const;

  [[nodiscard]] std::filesystem::path frame_path(std::size_t number) const;
  [[nodiscard]] std::filesystem::path checkpoint_path() const;
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace multirung::io
