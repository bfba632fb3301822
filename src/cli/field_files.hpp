// The files that a flow's potential and flux go to. In a name, {name} stands for the input's, {axis} for the axis of
// the flow, and {component} for each component of the flux, whose magnitude is written otherwise.
#pragma once

#include <filesystem>
#include <multirung/transport.hpp>
#include <set>

#include "io/solution.hpp"

namespace multirung::cli {

class FieldFiles {
 public:
  struct File {
    enum class Content { potential, flux_magnitude, flux_component };

    std::filesystem::path path;
    Content content = Content::potential;
    int component = 0;
  };

  FieldFiles(std::vector<std::string> potential, std::vector<std::string> flux,
             std::vector<std::filesystem::path> inputs);

  /// Refuses a name without the placeholder, which several results would share.
  void require_placeholder(std::string_view placeholder) const;

  /// The files of one flow. Refuses any that cannot be written, or that is already another's.
  std::vector<File> claim(const std::filesystem::path& input, int rank, int axis);

 private:
  std::vector<std::string> potential_;
  std::vector<std::string> flux_;
  std::vector<std::filesystem::path> inputs_;
  std::set<std::filesystem::path> claimed_;
};

/// Returns the range of a picture's colours.
std::optional<io::ColourRange> write_field(const FieldFiles::File& file, const Transport& flow, const io::Part& part,
                                           const std::vector<double>& spacing, const io::Section& section);

}  // namespace multirung::cli
