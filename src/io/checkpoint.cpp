#include "io/checkpoint.hpp"

#include <fmt/ranges.h>
#include <libdeflate.h>

#include <bit>
#include <sstream>

#include "io/npy.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"
#include "problem_fields.hpp"

namespace multirung::io {
namespace {

constexpr std::string_view signature = "multirung-checkpoint";
constexpr int checkpoint_version = 1;

std::uint32_t checksum(std::initializer_list<std::string_view> parts) {
  std::uint32_t sum = 0;
  for (const std::string_view part : parts) sum = libdeflate_crc32(sum, part.data(), part.size());
  return sum;
}

/// Released checkpoints hold its results, so what it takes in must never change for a problem that they can have.
class Hash {
 public:
  void add(double number) {
    value_ = std::rotl((value_ ^ std::bit_cast<std::uint64_t>(number)) * 0x9E3779B97F4A7C15, 29) + 1;
  }

  void add(const Field& field) {
    for (const Index extent : field.shape()) add(static_cast<double>(extent));
    for_each_cell(field, field.is_constant() ? Shape{1} : field.shape(),
                  [&](Index, auto own) { add(static_cast<double>(own)); });
  }

  [[nodiscard]] std::uint64_t value() const { return value_; }

 private:
  std::uint64_t value_ = 0;
};

/// Returns the first line, and leaves `rest` after it.
std::istringstream take_line(Bytes& rest) {
  const std::string_view line = rest.text().substr(0, rest.text().find('\n'));
  std::istringstream words{std::string(line)};
  rest = rest.from(std::ssize(line) + 1);
  return words;
}

}  // namespace

std::uint64_t fingerprint(const Case& loaded) {
  Hash hash;
  const Problem& problem = loaded.problem;
  for (const Index extent : problem.shape) hash.add(static_cast<double>(extent));
  for (const double length : problem.spacing) hash.add(length);
  for (const Sides& sides : problem.sides) hash.add(static_cast<double>(4 * sides.low.index() + sides.high.index()));
  for_each_field(problem, [&](const Field& field) { hash.add(field); });
  const Transient& transient = loaded.transient;
  for (const Field& field : {loaded.sources.f, loaded.sources.value, transient.rho, transient.initial}) hash.add(field);
  hash.add(transient.start);
  transient.timeline.for_each_schedule([&](const Schedule& schedule) {
    for (const double time : schedule.times()) hash.add(time);
    for (const Field& field : schedule.values()) hash.add(field);
  });
  if (const auto& materials = transient.timeline.materials) hash.add(Field(materials->data(), problem.shape));
  return hash.value();
}

void write_checkpoint(const std::filesystem::path& path, const RunState& state, const Field& u) {
  const std::string text =
      fmt::format("{} {:d} {} {} {} {}\n{}\n{}", state.fingerprint, state.is_finished, state.time, state.steps,
                  state.iterations, state.damped_steps, fmt::join(state.frames, " "), npy_header(u));
  const std::string first = fmt::format("{} {} {}\n", signature, checkpoint_version, checksum({text, contents_of(u)}));
  write_file(path, {first, text, contents_of(u)});
}

Checkpoint decode_checkpoint(const Bytes& file) {
  if (!file.text().starts_with(signature)) refuse("it is not a checkpoint");
  Bytes rest = file.from(signature.size());
  int version = 0;
  std::uint32_t sum = 0;
  take_line(rest) >> version >> sum;
  if (version > checkpoint_version)
    refuse("this multirung reads version {} of the format, not {}; a newer file needs a newer one", checkpoint_version,
           version);

  RunState state;
  if (version != checkpoint_version || sum != checksum({rest.text()}) ||
      !(take_line(rest) >> state.fingerprint >> state.is_finished >> state.time >> state.steps >> state.iterations >>
        state.damped_steps)) {
    refuse("the checkpoint is damaged");
  }
  std::istringstream frames = take_line(rest);
  for (double time = 0; frames >> time;) state.frames.push_back(time);
  return {std::move(state), decode_npy(rest)};
}

}  // namespace multirung::io
