#include "physics/phases.hpp"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <map>
#include <mutex>
#include <sstream>
#include <stdexcept>

#include "grid/frame.hpp"
#include "grid_solver.hpp"

namespace multirung {
namespace {

constexpr std::size_t most_labels = 64;

/// What an image holds.
struct Census {
  void include(double value, Index count) {
    least = std::min(least, value);
    most = std::max(most, value);
    if (!is_grey()) voxels_of[value] += count;
  }

  void include(const Census& other) {
    for (const auto& [value, count] : other.voxels_of) include(value, count);
    least = std::min(least, other.least);
    most = std::max(most, other.most);
    std::transform(found.begin(), found.end(), other.found.begin(), found.begin(), std::bit_or{});
  }

  [[nodiscard]] bool is_grey() const { return voxels_of.size() > most_labels; }

  std::vector<char> found;  ///< For each phase.
  std::map<double, Index> voxels_of{};
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
};

std::string name_of(const Phase& phase) {
  return phase.is_range ? "range " + format_number(phase.low) + " to " + format_number(phase.high)
                        : "label " + format_number(phase.low);
}

/// In rising order.
std::vector<Phase> checked(std::span<const Phase> given) {
  for (const Phase& phase : given) {
    if (!(phase.low <= phase.high)) throw std::invalid_argument("phase: the " + name_of(phase) + " holds no value");
    if (phase.conductivity >= 0 && std::isfinite(phase.conductivity)) continue;
    throw std::invalid_argument("the conductivity of the " + name_of(phase) + " is " +
                                format_number(phase.conductivity) + "; it must be finite and at least 0");
  }
  std::vector<Phase> phases(given.begin(), given.end());
  std::sort(phases.begin(), phases.end(), [](const Phase& a, const Phase& b) { return a.low < b.low; });
  const auto overlap = std::adjacent_find(phases.begin(), phases.end(),
                                          [](const Phase& a, const Phase& b) { return a.high >= b.low; });
  if (overlap == phases.end()) return phases;
  throw std::invalid_argument("phase: the " + name_of(overlap[0]) + " overlaps the " + name_of(overlap[1]) +
                              "; give each value to one phase");
}

/// Notes a value that `count` voxels have, and returns its conductivity.
double classify(double value, Index count, const std::vector<Phase>& phases, Census& census) {
  census.include(value, count);
  const auto phase = std::partition_point(phases.begin(), phases.end(), [=](const Phase& p) { return p.high < value; });
  if (phase == phases.end() || value < phase->low) return 0;
  census.found[phase - phases.begin()] = 1;
  return phase->conductivity;
}

/// Bytes go through a table, and wider values a run of equal ones at a time.
template <class T>
void classify_rows(const Field& image, const Frame& frame, Index begin, Index end, const std::vector<Phase>& phases,
                   Census& census, T* out) {
  const FieldRows rows = frame.view(image, "image");
  const Triple n = frame.extents();
  const auto output = [](double k) { return static_cast<T>(std::is_same_v<T, double> ? k : k > 0 ? 1 : 0); };
  if (image.type() == Type::uint8 || image.type() == Type::boolean) {
    std::array<T, 256> table{};
    Census unused{census.found};
    for (int value = 0; value < 256; ++value) table[value] = output(classify(value, 0, phases, unused));
    // Several tallies, so that equal neighbours do not wait for each other.
    std::array<std::array<Index, 256>, 8> tallies{};
    std::vector<std::uint8_t> room(n[2]);
    for (Index row = begin; row < end; ++row) {
      const std::uint8_t* values = rows.bytes(row / n[1], row % n[1], n[2], room.data());
      T* to = out + row * n[2];
      for (std::size_t x = 0, length = n[2]; x < length; ++x) {
        const std::uint8_t value = values[x];
        ++tallies[x % tallies.size()][value];
        to[x] = table[value];
      }
    }
    for (int value = 0; value < 256; ++value) {
      for (const auto& tally : tallies) {
        if (tally[value] > 0) classify(value, tally[value], phases, census);
      }
    }
    return;
  }
  std::vector<double> room(n[2]);
  for (Index row = begin; row < end; ++row) {
    const double* values = rows.row(row / n[1], row % n[1], n[2], room.data());
    for (Index x = 0, last = 0; x < n[2]; x = last) {
      if (std::isnan(values[x])) {
        frame.refuse_first(
            n, [&](const Triple& cell) { return std::isnan(rows.at(cell)); }, "image", rows, "give every voxel a value");
      }
      while (last < n[2] && values[last] == values[x]) ++last;
      std::fill(out + row * n[2] + x, out + row * n[2] + last, output(classify(values[x], last - x, phases, census)));
    }
  }
}

void require_phases(const std::vector<Phase>& phases, const Census& census, const std::vector<Label>& labels) {
  const std::string contents = census.is_grey() ? "the image has grey levels from " + format_number(census.least) +
                                                      " to " + format_number(census.most) + ", so give a range of them"
                                                : "the image has the labels " + to_string(labels);
  if (phases.empty()) throw std::invalid_argument("name the phase that conducts; " + contents);
  if (census.is_grey() && phases.size() == 1 && !phases[0].is_range) {
    throw std::invalid_argument("phase is the single " + name_of(phases[0]) + ", but " + contents);
  }
  for (std::size_t i = 0; i < phases.size(); ++i) {
    if (census.found[i] != 0 || phases[i].conductivity == 0) continue;
    throw std::invalid_argument("phase: no voxel has the " + name_of(phases[i]) + "; " + contents);
  }
}

}  // namespace

PhaseField::PhaseField(const Field& image, std::span<const Phase> given, const Team& team) : shape_(image.shape()) {
  if (image.is_constant()) throw std::invalid_argument("image is a scalar; give an array of 1, 2 or 3 axes");
  const std::vector<Phase> phases = checked(given);
  for (const Phase& phase : phases) uniform_k_ = std::max(uniform_k_, phase.conductivity);
  const bool is_uniform = std::all_of(phases.begin(), phases.end(), [&](const Phase& phase) {
    return phase.conductivity == 0 || phase.conductivity == uniform_k_;
  });
  const Frame frame(shape_);
  require_room(shape_, is_uniform ? 1 : 2 * sizeof(double));
  const Triple n = frame.extents();
  const Index size = is_uniform ? 1 : Index{sizeof(double)};
  strides_ = frame.to_array_order({n[1] * n[2] * size, n[2] * size, size});
  if (is_uniform) {
    mask_ = Buffer<std::uint8_t>(shape_.count());
  } else {
    k_ = Buffer<double>(shape_.count());
  }

  Census census{std::vector<char>(phases.size())};
  std::mutex mutex;
  team.share(n[0] * n[1], n[2], [&](Index begin, Index end) {
    Census part{std::vector<char>(phases.size())};
    if (is_uniform) {
      classify_rows(image, frame, begin, end, phases, part, mask_.data());
    } else {
      classify_rows(image, frame, begin, end, phases, part, k_.data());
    }
    const std::scoped_lock lock(mutex);
    census.include(part);
  });
  for (const auto& [value, count] : census.voxels_of) {
    if (!census.is_grey()) labels_.push_back({value, static_cast<double>(count) / static_cast<double>(shape_.count())});
  }
  require_phases(phases, census, labels_);
}

void PhaseField::describe(Problem& problem) const {
  if (k_.size() > 0) {
    problem.k = {Field(k_.data(), Type::float64, shape_, strides_)};
    return;
  }
  problem.cells = Field(mask_.data(), Type::uint8, shape_, strides_);
  problem.k = {uniform_k_};
}

std::string to_string(std::span<const Label> labels) {
  std::ostringstream text;
  for (const Label& label : labels) {
    text << (&label == labels.data() ? "" : ", ") << std::setprecision(10) << label.value << " ("
         << std::setprecision(4) << 100 * label.fraction << "%)";
  }
  return text.str();
}

}  // namespace multirung
