#include "io/series.hpp"

#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::io {
namespace {

namespace fs = std::filesystem;

std::string as_attribute(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    const bool is_markup = std::string_view("&<>\"\t\n\r").contains(letter);
    escaped += is_markup ? fmt::format("&#{};", int{letter}) : std::string(1, letter);
  }
  return escaped;
}

}  // namespace

Series::Series(fs::path path) : path_(std::move(path)) {
  if (extension_of(path_) != ".pvd") refuse("cannot write {}: the name of a series must end in .pvd", path_.string());
  check_writable(path_);
}

fs::path Series::frame_path(std::size_t number) const {
  return path_.parent_path() / (path_.stem().string() + "-frames") / fmt::format("{:06}.vti", number);
}

fs::path Series::checkpoint_path() const { return fs::path(path_).replace_extension(".checkpoint"); }

void Series::remove() const {
  fs::remove(checkpoint_path());
  fs::remove(path_);
  for (std::size_t number = 0; fs::remove(frame_path(number));) ++number;
}

void Series::write_frame(std::size_t number, const Solution& solution) const {
  const fs::path frame = frame_path(number);
  solution.part.on_first([&] {
    std::error_code error;
    create_directory(frame.parent_path(), error);
    if (error) refuse("cannot make the folder {}: {}", frame.parent_path().string(), error.message());
  });
  write_vti(frame, solution);
}

void Series::write_index(std::span<const double> times) const {
  std::string frames;
  for (std::size_t number = 0; number < times.size(); ++number) {
    const fs::path frame = frame_path(number);
    frames += fmt::format("    <DataSet timestep=\"{:.15g}\" file=\"{}\"/>\n", times[number],
                          as_attribute((frame.parent_path().filename() / frame.filename()).string()));
  }
  write_file(path_, {"<?xml version=\"1.0\"?>\n<VTKFile type=\"Collection\" version=\"1.0\">\n  <Collection>\n", frames,
                     "  </Collection>\n</VTKFile>\n"});
}

}  // namespace multirung::io
