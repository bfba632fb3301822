#include "physics/phases.hpp"

#include <algorithm>
#include <charconv>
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

/// An image with more values than this is taken for grey levels.
constexpr std::size_t most_segmented_labels = 64;

/// Rows [begin, end) of an image.
class ImageRows {
 public:
  ImageRows(const Field& image, const Frame& frame, Index begin, Index end)
      : frame_(frame), rows_(frame_.view(image, "image")), begin_(begin), end_(end) {}

  /// Calls `visit(first voxel, bytes)` for each row.
  template <class Visit>
  void for_each_byte_row(const Visit& visit) const {
    const Triple& n = frame_.extents();
    std::vector<std::uint8_t> room(n[2]);
    for (Index row = begin_; row < end_; ++row) {
      visit(row * n[2], std::span(rows_.bytes({{row / n[1], row % n[1], 0}, n[2]}, room.data()), room.size()));
    }
  }

  /// Calls `visit(first voxel, count, value)` for each run of equal values in a row.
  template <class Visit>
  void for_each_run(const Visit& visit) const {
    const Triple& n = frame_.extents();
    std::vector<double> room(n[2]);
    for (Index row = begin_; row < end_; ++row) {
      const double* values = rows_.read({{row / n[1], row % n[1], 0}, n[2], room.data()});
      for (Index x = 0, next = 1; x < n[2]; x = next++) {
        while (next < n[2] && values[next] == values[x]) ++next;
        visit(row * n[2] + x, next - x, values[x]);
      }
    }
  }

  [[noreturn]] void refuse_nan() const {
    const auto is_nan = [&](const Triple& cell) { return std::isnan(rows_.at(cell)); };
    frame_.refuse_first(frame_.extents(), is_nan, "image", rows_, "give every voxel a value");
    throw std::invalid_argument("image changed while it was being read");
  }

 private:
  const Frame& frame_;
  FieldRows rows_;
  Index begin_;
  Index end_;
};

template <class Work>
void share_rows(const Field& image, const Frame& frame, const Team& team, const Work& work) {
  const Triple n = frame.extents();
  team.share(n[0] * n[1], n[2], [&](Index begin, Index end) { work(ImageRows(image, frame, begin, end)); });
}

bool holds_bytes(const Field& image) { return image.type() == Type::uint8 || image.type() == Type::boolean; }

void require_array(const Field& image) {
  if (image.is_constant()) throw std::invalid_argument("image is one number; give an array of 1, 2 or 3 axes");
}

struct Tally {
  struct NanLast {
    bool operator()(double a, double b) const { return a < b || (std::isnan(b) && !std::isnan(a)); }
  };

  void include(double value, Index count) {
    if (count == 0) return;
    least = std::min(least, value);
    most = std::max(most, value);
    if (!is_full()) voxels_of[value] += count;
  }

  void include(const Tally& other) {
    for (const auto& [value, count] : other.voxels_of) include(value, count);
    least = std::min(least, other.least);
    most = std::max(most, other.most);
  }

  [[nodiscard]] bool is_full() const { return voxels_of.size() > Census::most_labels; }

  std::map<double, Index, NanLast> voxels_of;
  double least = std::numeric_limits<double>::infinity();
  double most = -std::numeric_limits<double>::infinity();
};

/// Types of up to 16 bits have a bin for each value. Wider ones take a search for each run.
Tally tally_of(const Field& image, const ImageRows& rows) {
  Tally tally;
  if (holds_bytes(image)) {
    // Several sets of bins, so that equal neighbours do not wait for each other. They are staggered within a page.
    std::array<std::array<Index, 256 + 8>, 8> sets{};
    rows.for_each_byte_row([&](Index, std::span<const std::uint8_t> values) {
      for (std::size_t x = 0; x < values.size(); ++x) ++sets[x % sets.size()][values[x]];
    });
    for (const auto& bins : sets) {
      for (int value = 0; value < 256; ++value) tally.include(value, bins[value]);
    }
  } else if (size_of(image.type()) <= 2) {
    std::vector<Index> bins(UINT16_MAX + 1 - INT16_MIN);
    rows.for_each_run([&](Index, Index count, double value) { bins[static_cast<Index>(value) - INT16_MIN] += count; });
    for (int value = INT16_MIN; value <= UINT16_MAX; ++value) tally.include(value, bins[value - INT16_MIN]);
  } else {
    rows.for_each_run([&](Index, Index count, double value) { tally.include(value, count); });
  }
  return tally;
}

Tally tally_of_all(const Tally& own, const Ranks& ranks) {
  if (!ranks.are_several()) return own;
  struct Count {
    double value;
    Index voxels;
  };
  const auto list = [](const Tally& tally) {
    std::vector<Count> counts;
    counts.reserve(tally.voxels_of.size());
    for (const auto& [value, voxels] : tally.voxels_of) counts.push_back({value, voxels});
    return counts;
  };
  const auto tally = [](const std::vector<Count>& counts, Tally sum = {}) {
    for (const Count& count : counts) sum.include(count.value, count.voxels);
    return sum;
  };
  Tally all = tally(
      ranks.unite(list(own), [&](auto& counts, const auto& others) { counts = list(tally(others, tally(counts))); }));
  all.least = ranks.least(own.least);
  all.most = ranks.most(own.most);
  return all;
}

Census take_census(const Field& image, const Frame& frame, const Team& team) {
  Tally whole;
  std::mutex mutex;
  share_rows(image, frame, team, [&](const ImageRows& rows) {
    const Tally part = tally_of(image, rows);
    const std::scoped_lock lock(mutex);
    whole.include(part);
  });
  whole = tally_of_all(whole, team.ranks());
  Census census{{}, whole.least, whole.most};
  if (whole.is_full()) return census;
  for (const auto& [value, count] : whole.voxels_of) {
    census.labels.push_back({value, static_cast<double>(count) / static_cast<double>(frame.partition().whole_cells())});
  }
  return census;
}

/// The shortest text that reads back as the value, since a user may have to type it.
std::string exactly(double value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr};
}

std::string name_of(const Phase& phase) {
  return phase.is_range ? "range " + exactly(phase.low) + " to " + exactly(phase.high) : "label " + exactly(phase.low);
}

/// In rising order.
std::vector<Phase> checked(std::span<const Phase> given, Type type) {
  std::vector<Phase> phases(given.begin(), given.end());
  for (Phase& phase : phases) {
    phase.low = as_stored(phase.low, type);
    phase.high = as_stored(phase.high, type);
    if (!(phase.low <= phase.high)) throw std::invalid_argument("phase: the " + name_of(phase) + " holds no value");
    if (phase.conductivity >= 0 && std::isfinite(phase.conductivity)) continue;
    throw std::invalid_argument("the conductivity of the " + name_of(phase) + " is " +
                                format_number(phase.conductivity) + "; it must be finite and at least 0");
  }
  std::ranges::sort(phases, [](const Phase& a, const Phase& b) { return a.low < b.low; });
  const auto overlap =
      std::ranges::adjacent_find(phases, [](const Phase& a, const Phase& b) { return a.high >= b.low; });
  if (overlap == phases.end()) return phases;
  throw std::invalid_argument("phase: the " + name_of(overlap[0]) + " overlaps the " + name_of(overlap[1]) +
                              "; give each value to one phase");
}

bool is_grey(const Census& census) { return census.labels.empty() || census.labels.size() > most_segmented_labels; }

bool occurs(const Phase& phase, const Census& census) {
  if (census.labels.empty()) return phase.low <= census.most && census.least <= phase.high;
  return std::ranges::any_of(census.labels,
                             [&](const Label& label) { return phase.low <= label.value && label.value <= phase.high; });
}

void require_phases(const std::vector<Phase>& phases, const Census& census) {
  const auto refuse = [&](const std::string& cause) {
    throw std::invalid_argument(cause + "; the image has " + (is_grey(census) ? "" : "the labels ") +
                                to_string(census) + (is_grey(census) ? ", so give a range of grey levels" : ""));
  };
  if (phases.empty()) refuse("name the phase that conducts");
  // Two labels of a grey scan are most likely the ends of a range. Many are a choice among many labelled grains.
  if (is_grey(census) && phases.size() <= 2 && !phases.front().is_range && !phases.back().is_range) {
    refuse("phase is only the " + name_of(phases[0]) + (phases.size() == 2 ? " and the " + name_of(phases[1]) : ""));
  }
  for (const Phase& phase : phases) {
    if (phase.conductivity > 0 && !occurs(phase, census)) refuse("phase: no voxel has the " + name_of(phase));
  }
}

/// Writes each voxel's conductivity, or in a mask whether it has any.
template <class T>
void classify(const Field& image, const Frame& frame, const std::vector<Phase>& phases, const Team& team, T* out) {
  const auto entry_for = [&](double value) {
    const auto phase = std::ranges::partition_point(phases, [=](const Phase& p) { return p.high < value; });
    const double k = phase != phases.end() && phase->low <= value ? phase->conductivity : 0;
    return std::is_same_v<T, double> ? static_cast<T>(k) : static_cast<T>(k > 0);
  };
  std::array<T, 256> table{};
  for (int value = 0; value < 256; ++value) table[value] = entry_for(value);
  share_rows(image, frame, team, [&](const ImageRows& rows) {
    if (holds_bytes(image)) {
      return rows.for_each_byte_row([&](Index first, std::span<const std::uint8_t> values) {
        std::ranges::transform(values, out + first, [&](std::uint8_t value) { return table[value]; });
      });
    }
    rows.for_each_run([&](Index first, Index count, double value) {
      if (std::isnan(value)) rows.refuse_nan();
      std::fill_n(out + first, count, entry_for(value));
    });
  });
}

}  // namespace

Census take_census(const Field& image, int threads, const Block& block) {
  const Ranks ranks(block.communicator);
  return ranks.together([&] {
    require_array(image);
    return take_census(image, Frame(image.shape(), block), Team(threads, nullptr, {}, ranks));
  });
}

std::string to_string(const Census& census, const std::function<std::string(double)>& name_of) {
  constexpr std::size_t most_listed = 12;
  const auto name = name_of ? name_of : exactly;
  std::vector<Label> listed = census.labels;
  std::ostringstream text;
  if (listed.empty()) text << "over " << Census::most_labels;
  if (listed.size() > most_listed) text << listed.size();
  if (text.tellp() > 0) text << " levels from " << name(census.least) << " to " << name(census.most);
  if (listed.size() > most_listed) {
    text << ", most often ";
    std::ranges::stable_sort(listed, [](const Label& a, const Label& b) { return a.fraction > b.fraction; });
    listed.resize(most_listed / 3);
  }
  for (const Label& label : listed) {
    text << (&label == listed.data() ? "" : ", ") << name(label.value) << " (" << std::setprecision(3)
         << 100 * label.fraction << "%)";
  }
  return text.str();
}

PhaseField::PhaseField(const Field& image, std::span<const Phase> given, const Block& block, const Team& team)
    : shape_(image.shape()) {
  require_array(image);
  std::vector<Phase> phases = checked(given, image.type());
  if (phases.empty() && image.type() == Type::boolean) phases = {Phase::label(1)};
  for (const Phase& phase : phases) uniform_k_ = std::max(uniform_k_, phase.conductivity);
  std::vector<double> facts;
  for (const Phase& phase : phases) facts.insert(facts.end(), {phase.low, phase.high, phase.conductivity});
  team.ranks().require_same("their phases", facts);
  const bool is_uniform = std::ranges::all_of(
      phases, [&](const Phase& phase) { return phase.conductivity == 0 || phase.conductivity == uniform_k_; });
  const Frame frame(shape_, block);
  require_room(shape_, is_uniform ? 1 : 2 * sizeof(double), team);
  const Census census = take_census(image, frame, team);
  require_phases(phases, census);
  if (!is_grey(census)) labels_ = census.labels;

  const Triple n = frame.extents();
  const Index size = is_uniform ? 1 : Index{sizeof(double)};
  strides_ = frame.to_array_order({n[1] * n[2] * size, n[2] * size, size});
  if (is_uniform) {
    mask_ = Buffer<std::uint8_t>(shape_.count());
    classify(image, frame, phases, team, mask_.data());
  } else {
    k_ = Buffer<double>(shape_.count());
    classify(image, frame, phases, team, k_.data());
  }
}

void PhaseField::describe(Problem& problem) const {
  if (k_.size() > 0) {
    problem.k = {Field(k_.data(), Type::float64, shape_, strides_)};
    return;
  }
  problem.cells = Field(mask_.data(), Type::uint8, shape_, strides_);
  problem.k = {uniform_k_};
}

}  // namespace multirung
