// The model file of docs/learning.md: on each line a key, and then its values.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <multirung/model.hpp>
#include <span>
#include <sstream>
#include <stdexcept>

#include "methods/model_weights.hpp"

namespace multirung {
namespace {

constexpr std::string_view signature = "multirung-model";
constexpr int format_version = 1;
constexpr std::string_view blanks = " \t";

/// For a message, which must be text whatever the file holds.
std::string excerpt(std::string_view word) {
  std::string text(word.substr(0, 40));
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, '?');
  return text;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Takes the first word off the text.
std::string_view take_word(std::string_view& text) {
  const std::string_view word = text.substr(0, text.find_first_of(blanks));
  text = trimmed(text.substr(word.size()));
  return word;
}

struct Line {
  [[noreturn]] void reject(const std::string& cause) const {
    throw std::invalid_argument("line " + std::to_string(number) + ": " + excerpt(key) + ": " + cause);
  }

  template <class T = float>
  [[nodiscard]] std::vector<T> numbers(int fewest, int most) const {
    std::vector<T> result;
    for (std::string_view rest = trimmed(values.substr(0, values.find('#'))); !rest.empty();) {
      const std::string_view word = take_word(rest);
      double value = 0;
      const auto [end, error] = std::from_chars(word.data() + (word[0] == '+' && !word.starts_with("+-") ? 1 : 0),
                                                word.data() + word.size(), value);
      if (error != std::errc{} || end != word.data() + word.size() ||
          !(std::abs(value) <= ModelWeights::greatest_weight)) {
        reject(excerpt(word).insert(0, 1, '\'') + "' is not a number between -10000 and 10000");
      }
      result.push_back(static_cast<T>(value));
    }
    if (std::ssize(result) >= fewest && std::ssize(result) <= most) return result;
    reject("it has " + std::to_string(result.size()) + " numbers, and needs " + std::to_string(fewest) +
           (most > fewest ? " to " + std::to_string(most) : ""));
  }

  [[nodiscard]] double number_in(double low, double high) const {
    const double value = numbers<double>(1, 1)[0];
    if (value >= low && value <= high) return value;
    reject((std::ostringstream() << "it must lie between " << low << " and " << high).str());
  }

  [[nodiscard]] std::string_view word() const { return trimmed(values.substr(0, values.find('#'))); }

  int number;
  std::string_view key;
  std::string_view values;
};

/// The lines of a file by their keys. Each must be taken once.
class Lines {
 public:
  explicit Lines(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    for (int number = 1; !text.empty(); ++number) {
      const std::size_t end = std::min(text.find_first_of("\r\n"), text.size());
      std::string_view line = trimmed(text.substr(0, end));
      text.remove_prefix(std::min(end + (text.substr(end, 2) == "\r\n" ? 2 : 1), text.size()));
      if (line.empty() || line.starts_with('#')) continue;
      const std::string_view key = take_word(line);
      if (by_key_.empty() && key != signature) break;
      by_key_[key].push_back({number, key, line});
    }
    if (!by_key_.empty()) return;
    throw std::invalid_argument("it is not a model: a model is UTF-8 text that starts with 'multirung-model'");
  }

  std::vector<Line> take_all(std::string_view key) {
    auto node = by_key_.extract(key);
    return node ? std::move(node.mapped()) : std::vector<Line>{};
  }

  Line take(const std::string& key) {
    const std::vector<Line> lines = take_all(key);
    if (lines.empty()) throw std::invalid_argument("the line '" + key + "' is missing");
    if (lines.size() > 1) lines[1].reject("it is given twice");
    return lines[0];
  }

  void refuse_the_rest() const {
    if (!by_key_.empty()) by_key_.begin()->second[0].reject("this kind of model has no such key");
  }

 private:
  std::map<std::string_view, std::vector<Line>> by_key_;
};

void read_cycle(Lines& lines, CycleWeights& cycle) {
  for (std::size_t role = 0; role < cycle.size(); ++role) {
    const std::string name(role_names[role]);
    cycle[role].before = lines.take(name + ".before").numbers(1, LevelWeights::most_sweeps);
    cycle[role].correction = lines.take(name + ".correction").numbers(1, 1)[0];
    cycle[role].after = lines.take(name + ".after").numbers(1, LevelWeights::most_sweeps);
    if (static_cast<Role>(role) == Role::graph) continue;
    const Line colour = lines.take(name + ".after-from");
    if (colour.word() != "red" && colour.word() != "black") colour.reject("use red or black");
    cycle[role].mirrored = colour.word() == "black";
  }
}

void read_network(Lines& lines, ModelWeights& model) {
  const Line axes = lines.take("axes");
  if (axes.word() != "2" && axes.word() != "3") axes.reject("use 2 or 3");
  model.axes = axes.word() == "2" ? 2 : 3;
  const std::vector<Line> kernels = lines.take_all("kernel");
  if (std::ssize(kernels) != model.architecture.kernels()) {
    throw std::invalid_argument(model.architecture.name() + " has " + std::to_string(model.architecture.kernels()) +
                                " lines 'kernel', and this has " + std::to_string(kernels.size()));
  }
  for (const Line& line : kernels) {
    const std::vector<float> kernel = line.numbers(model.kernel_size(), model.kernel_size());
    model.kernels.insert(model.kernels.end(), kernel.begin(), kernel.end());
  }
}

/// With the fewest digits that read back as the same numbers.
template <class T>
std::string line_of(const std::string& key, std::span<const T> values) {
  std::string line = key;
  for (const T value : values) {
    std::array<char, 32> digits{};
    line.append(" ").append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
  }
  return line + '\n';
}

}  // namespace

Model Model::parse(std::string_view text) {
  Lines lines(text);
  if (const Line version = lines.take(std::string(signature)); version.word() != std::to_string(format_version)) {
    version.reject("this multirung reads version " + std::to_string(format_version) + " of the format");
  }
  ModelWeights model{Architecture::named(excerpt(lines.take("kind").word()))};
  model.theta = lines.take("theta").number_in(0, 1);
  for (const Line& line : lines.take_all("trained")) model.record.emplace_back(line.values);
  model.architecture.is_network() ? read_network(lines, model) : read_cycle(lines, model.cycle);
  lines.refuse_the_rest();
  return Model(std::move(model));
}

std::string Model::text() const {
  const ModelWeights& model = weights();
  std::string text(signature);
  text.append(" ").append(std::to_string(format_version)).append("\nkind ").append(kind()).append("\n");
  for (const std::string& run : model.record) text += "trained " + run + '\n';
  text += line_of<double>("theta", {&model.theta, 1});
  if (model.architecture.is_network()) {
    text += "axes " + std::to_string(model.axes) + '\n';
    for (std::size_t first = 0; first < model.kernels.size(); first += model.kernel_size()) {
      text += line_of("kernel", std::span(model.kernels).subspan(first, model.kernel_size()));
    }
    return text;
  }
  for (std::size_t role = 0; role < model.cycle.size(); ++role) {
    const std::string name(role_names[role]);
    const LevelWeights& level = model.cycle[role];
    text += '\n' + line_of<float>(name + ".before", level.before);
    text += line_of<float>(name + ".correction", {&level.correction, 1});
    text += line_of<float>(name + ".after", level.after);
    if (static_cast<Role>(role) != Role::graph) text += name + ".after-from " + (level.mirrored ? "black\n" : "red\n");
  }
  return text;
}

}  // namespace multirung
