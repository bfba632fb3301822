// Which slice of a volume a picture shows.
#pragma once

#include "cli/command.hpp"
#include "io/solution.hpp"

namespace multirung::cli {

class SliceOptions {
 public:
  /// `usual` tells the help which axis is cut by default.
  std::vector<Option> options(std::string_view usual);

  /// Refuses a slice that the grid does not have.
  [[nodiscard]] io::Section section(const Shape& shape, int usual_axis) const;

 private:
  std::optional<int> axis_;
  std::optional<int> index_;
};

}  // namespace multirung::cli
