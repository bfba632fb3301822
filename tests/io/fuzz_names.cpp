// The short texts that are parsed by hand. The first byte picks a raw volume's dtype, phases, a range, slice names,
// a model or a checkpoint.
#include <fstream>
#include <multirung/model.hpp>
#include <sstream>

#include "fuzzing.hpp"
#include "io/checkpoint.hpp"
#include "io/labels.hpp"
#include "io/pixels.hpp"
#include "io/read_array.hpp"
#include "io/slices.hpp"

namespace multirung::io {
namespace {

void read_raw(const Bytes& input) {
  const std::size_t line = input.text().find('\n');
  if (line == std::string_view::npos) return;
  const ReadOptions options{.shape = {2, 2}, .dtype = std::string(input.text().substr(0, line))};
  to_vector(decode_array(input.from(static_cast<Index>(line) + 1), options));
}

void name_phases(const Bytes& input) {
  Array image(input, Type::uint8, {input.size()});
  image.palette = grey_palette(8);
  parse_phases(input.text(), image);
}

/// A slash ends each name, so that none leaves the folder.
void order_slices(std::string_view names) {
  const ScratchFolder folder;
  std::istringstream stream{std::string(names)};
  for (std::string name; std::getline(stream, name, '/');) std::ofstream(folder.path / (name + ".png")).flush();
  list_slices(folder.path);
}

void reread_model(std::string_view contents) {
  const std::string text = Model::parse(contents).text();
  if (Model::parse(text).text() != text) std::abort();
}

void read_checkpoint(const Bytes& input) { to_vector(decode_checkpoint(input).u); }

}  // namespace

void fuzz(const Bytes& input) {
  const Bytes rest = input.from(1);
  switch (input.text().front()) {
    case 'd': read_raw(rest); break;
    case 'p': name_phases(rest); break;
    case 'r': parse_range(rest.text()); break;
    case 's': order_slices(rest.text()); break;
    case 'm': reread_model(rest.text()); break;
    case 'c': read_checkpoint(rest); break;
    default: break;
  }
}

}  // namespace multirung::io
