#include "cli/field_files.hpp"

#include <cmath>

#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

namespace fs = std::filesystem;
using Content = FieldFiles::File::Content;

std::string filled(std::string text, std::string_view placeholder, const std::string& value) {
  for (std::size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos; at += value.size()) {
    text.replace(at, placeholder.size(), value);
  }
  return text;
}

std::vector<double> magnitude(const std::vector<std::vector<double>>& components) {
  std::vector<double> lengths(components.front().size());
  for (const std::vector<double>& component : components) {
    for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] += component[i] * component[i];
  }
  for (double& length : lengths) length = std::sqrt(length);
  return lengths;
}

}  // namespace

FieldFiles::FieldFiles(std::vector<std::string> potential, std::vector<std::string> flux, std::vector<fs::path> inputs)
    : potential_(std::move(potential)), flux_(std::move(flux)), inputs_(std::move(inputs)) {}

void FieldFiles::require_placeholder(std::string_view placeholder) const {
  for (const auto* names : {&potential_, &flux_}) {
    for (const std::string& name : *names) {
      if (name.contains(placeholder)) continue;
      io::refuse("several results would be written to {}; put {} in the name", name, placeholder);
    }
  }
}

std::vector<FieldFiles::File> FieldFiles::claim(const fs::path& input, int rank, int axis) {
  const std::string stem = (input.has_filename() ? input : input.parent_path()).stem().string();
  std::vector<File> files;
  const auto add = [&](const std::string& name, Content content, int component) {
    const fs::path path = filled(filled(name, "{axis}", std::to_string(axis)), "{name}", stem);
    io::check_output(path, inputs_);
    if (!claimed_.insert(weakly_canonical(absolute(path))).second)
      io::refuse("two results would be written to {}", path.string());
    files.push_back({path, content, component});
  };
  for (const std::string& name : potential_) add(name, Content::potential, 0);
  for (const std::string& name : flux_) {
    constexpr std::string_view each = "{component}";
    if (!name.contains(each)) {
      add(name, Content::flux_magnitude, 0);
      continue;
    }
    for (int i = 0; i < rank; ++i) add(filled(name, each, std::to_string(i)), Content::flux_component, i);
  }
  return files;
}

std::optional<io::ColourRange> write_field(const FieldFiles::File& file, const Transport& flow, const io::Part& part,
                                           const std::vector<double>& spacing, const io::Section& section) {
  const Problem grid{.shape = flow.shape, .cells = Field(flow.through.data(), flow.shape), .spacing = spacing};
  const auto write = [&](std::span<const double> values, std::string_view name) {
    return io::write_solution(file.path, {grid, values, name, part}, section);
  };
  if (file.content == Content::potential) return write(flow.potential, "potential");
  if (file.content == Content::flux_magnitude) return write(magnitude(flow.flux), "flux");
  return write(flow.flux[file.component], fmt::format("flux_{}", file.component));
}

}  // namespace multirung::cli
