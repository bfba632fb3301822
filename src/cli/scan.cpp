#include "cli/scan.hpp"

#include <nlohmann/json.hpp>

#include "io/labels.hpp"
#include "io/read_array.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {

std::vector<Option> ScanOptions::options() {
  return {
      {"--phase", "LABEL[=K]", "A label or #rrggbb that conducts, with conductivity K (1); may be repeated", &labels},
      {"--range", "LOW,HIGH[=K]", "The same for grey levels, both ends included", &ranges},
      {"--conductivity", "", "The files hold the conductivity itself, and not labels", &holds_k},
      {"--key", "NAME", "The array in a .npz archive; with --conductivity, may be repeated for each axis", &keys},
      {"--shape", "N,N,N", "The extents of a raw volume, slowest axis first", &shape},
      {"--dtype", "TYPE", "Its type, such as uint8, uint16 or float32be", &dtype}};
}

void ScanOptions::check() const {
  if (holds_k && !(labels.empty() && ranges.empty())) io::refuse("--conductivity takes no --phase or --range");
  if (!holds_k && keys.size() > 1) io::refuse("only --conductivity takes a --key for each axis");
}

Scan::Scan(const std::string& file, const ScanOptions& options, const Communicator& ranks)
    : holds_k_(options.holds_k), part_(ranks) {
  for (const std::string& key : options.keys.empty() ? std::vector<std::string>{""} : options.keys) {
    arrays_.push_back(io::read_array(file, {key, options.shape, options.dtype.value_or(""), part_.cells()}));
  }
  io::within(file, [&] {
    for (const io::Array& array : arrays_) fields_.push_back(array.field());
    if (fields_.front().is_constant()) io::refuse("it holds one number, not an image");
    if (!part_.is_shared()) part_.set_grid(fields_.front().shape());
    read_phases(options);
  });
}

void Scan::read_phases(const ScanOptions& options) {
  const io::Array& image = arrays_.front();
  if (image.holds_colours && (options.labels.empty() || !options.ranges.empty())) {
    io::refuse("it is a colour image, so name what conducts as --phase '#rrggbb'; it has {}",
               io::describe(image, take_census(fields_.front(), 0, part_.block())));
  }
  for (const std::string& text : options.labels) {
    const std::vector<Phase> named =
        io::within("--phase", [&] { return io::parse_phases(text, image, part_.block()); });
    phases_.insert(phases_.end(), named.begin(), named.end());
  }
  for (const std::string& text : options.ranges) {
    phases_.push_back(io::within("--range", [&] { return io::parse_range(text); }));
  }
}

Transport Scan::transport(TransportOptions options) const {
  options.block = part_.block();
  return holds_k_ ? effective_conductivity(fields_, options) : tortuosity(fields_.front(), phases_, options);
}

Tensor Scan::tensor(TransportOptions options) const {
  options.block = part_.block();
  return holds_k_ ? conductivity_tensor(fields_, options) : conductivity_tensor(fields_.front(), phases_, options);
}

std::string Scan::describe(const Sample& sample) const {
  const std::vector<Label>& labels = sample.labels;
  const std::string grid = "shape " + to_string(shape());
  if (labels.empty()) return grid + (holds_k_ ? ", conductivities" : ", grey levels");
  return grid + ", labels " + io::describe(arrays_.front(), {labels, labels.front().value, labels.back().value});
}

Json Scan::fractions(const Sample& sample) const {
  Json named = Json::object();
  for (const Label& label : sample.labels) named[io::name_of(arrays_.front(), label.value)] = label.fraction;
  return named;
}

}  // namespace multirung::cli
