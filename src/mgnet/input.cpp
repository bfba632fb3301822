#include "mgnet/input.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "io/csv.hpp"
#include "io/refuse.hpp"

namespace multirung::mgnet {
namespace {

constexpr const char* mean_name = "input_mean";
constexpr const char* deviation_name = "input_deviation";

struct Spread {
  double mean = 0;
  double deviation = 0;
};

/// The sums are taken from the first value, so that a large offset does not cancel the variance.
template <class T>
Spread spread_of(const io::Array& values, std::span<const Index> samples, Index channel) {
  const Index channels = values.extents.back();
  const Index length = values.byte_strides.front() / Index{sizeof(T)};
  const T* all = reinterpret_cast<const T*>(values.bytes.data());
  const double origin = all[samples.front() * length + channel];
  double sum = 0;
  double squares = 0;
  for (const Index sample : samples) {
    for (Index i = channel; i < length; i += channels) {
      const double value = all[sample * length + i] - origin;
      sum += value;
      squares += value * value;
    }
  }
  const Index cells = length / channels;
  const auto count = static_cast<double>(std::ssize(samples) * cells);
  return {origin + sum / count, std::sqrt(std::max(0.0, squares - sum * sum / count) / count)};
}

Spread spread_of(const io::Dataset& data, std::span<const Index> samples, Index channel) {
  return data.values.type == Type::uint8 ? spread_of<std::uint8_t>(data.values, samples, channel)
                                         : spread_of<float>(data.values, samples, channel);
}

/// In lower case, without blanks or a last full stop.
std::string plainly(std::string name) {
  std::erase(name, ' ');
  if (name.ends_with('.')) name.pop_back();
  std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return name;
}

}  // namespace

Normalisation measure(const io::Dataset& data, std::span<const Index> samples) {
  Normalisation normalisation;
  for (Index channel = 0; channel < data.shape().front(); ++channel) {
    const Spread spread = spread_of(data, samples, channel);
    const auto deviation = static_cast<float>(spread.deviation);
    normalisation.mean.push_back(static_cast<float>(spread.mean));
    normalisation.deviation.push_back(std::isnormal(deviation) ? deviation : 1);
  }
  return normalisation;
}

Normalisation normalisation_of(const Model& model) {
  const auto values_of = [&](const std::string& name) {
    const std::vector<double> values = to_vector(model.array(name, {model.shape.front()}));
    return std::vector<float>(values.begin(), values.end());
  };
  return {values_of(mean_name), values_of(deviation_name)};
}

void store(const Normalisation& normalisation, Model& model) {
  model.set_array(mean_name, {model.shape.front()}, normalisation.mean.data());
  model.set_array(deviation_name, {model.shape.front()}, normalisation.deviation.data());
}

std::string warning_about_scale(const Model& model, const io::Dataset& data) {
  constexpr double far = 20;
  std::vector<Index> all(data.size());
  std::ranges::iota(all, 0);
  const Normalisation trained = normalisation_of(model);
  std::string warning;
  for (Index channel = model.shape.front() - 1; channel >= 0; --channel) {
    const Spread now = spread_of(data, all, channel);
    const double unit = trained.deviation[channel];
    const bool is_near = std::abs(now.mean - trained.mean[channel]) < far * unit && now.deviation < far * unit;
    if (is_near && now.deviation > unit / far) return {};
    warning = fmt::format(
        "the first channel has a mean of {:.3g} and a deviation of {:.3g}, and in training had {:.3g} and {:.3g}; are "
        "the samples in other units?",
        now.mean, now.deviation, trained.mean[channel], unit);
  }
  return warning;
}

std::string warning_about_labels(const io::Strings& labels) {
  std::map<std::string, Index> members;
  for (const std::string& label : labels) ++members[label];
  const auto is_number = [](const auto& entry) { return io::parse_decimal(entry.first).has_value(); };
  const Index numbers = std::ranges::count_if(members, is_number);
  const Index usual = std::ssize(labels) / std::ssize(members);
  std::map<std::string, std::string> spellings;
  for (const auto& [name, count] : members) {
    const auto [twin, is_new] = spellings.emplace(plainly(name), name);
    if (!is_new) return fmt::format("'{}' and '{}' are taken as two classes", twin->second, name);
    if (numbers > 1 && numbers + 1 == std::ssize(members) && !io::parse_decimal(name)) {
      return fmt::format("'{}' is taken as a class, although the others are numbers", name);
    }
    if (count <= 2 && usual >= 4 * count) {
      return fmt::format("the class '{}' has only {} of the {} samples; is it misspelt?", name, count, labels.size());
    }
  }
  return {};
}

}  // namespace multirung::mgnet
