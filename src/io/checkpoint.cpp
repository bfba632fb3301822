#include "io/checkpoint.hpp"

#include <fmt/ranges.h>

#include <sstream>

#include "io/npy.hpp"
#include "io/refuse.hpp"
#include "io/shared_file.hpp"

namespace multirung::io {
namespace {

constexpr std::string_view signature = "multirung-checkpoint";
constexpr int checkpoint_version = 2;

/// Returns the first line, and leaves `rest` after it.
std::istringstream take_line(Bytes& rest) {
  const std::string_view line = rest.text().substr(0, rest.text().find('\n'));
  std::istringstream words{std::string(line)};
  rest = rest.from(std::ssize(line) + 1);
  return words;
}

}  // namespace

void write_checkpoint(const std::filesystem::path& path, const RunState& state, const Field& u, const Part& part) {
  const std::string text = fmt::format("{} {:d} {} {} {} {}\n{}\n{}", state.fingerprint, state.is_finished, state.time,
                                       state.steps, state.iterations, state.damped_steps, fmt::join(state.frames, " "),
                                       npy_header(Field(u.data(), u.type(), part.whole())));
  const std::string first = fmt::format("{} {} {}\n", signature, checkpoint_version, checksum(text, u, part));
  write_pieces(path, part, {first, text, u});
}

Checkpoint decode_checkpoint(const Bytes& file, const Crop& crop) {
  if (!file.text().starts_with(signature)) refuse("it is not a checkpoint");
  Bytes rest = file.from(signature.size());
  int version = 0;
  std::uint32_t sum = 0;
  take_line(rest) >> version >> sum;
  if (version > 0 && version != checkpoint_version)
    refuse("this multirung reads version {} of the format, not {}{}", checkpoint_version, version,
           version > checkpoint_version ? "; a newer file needs a newer one" : "");

  RunState state;
  if (version != checkpoint_version || sum != checksum(rest, crop.ranks) ||
      !(take_line(rest) >> state.fingerprint >> state.is_finished >> state.time >> state.steps >> state.iterations >>
        state.damped_steps)) {
    refuse("the checkpoint is damaged");
  }
  std::istringstream frames = take_line(rest);
  for (double time = 0; frames >> time;) state.frames.push_back(time);
  return {std::move(state), decode_npy(rest, crop)};
}

}  // namespace multirung::io
