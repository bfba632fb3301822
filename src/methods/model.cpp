// Finding a model by its name.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <multirung/model.hpp>
#include <stdexcept>

#include "methods/model_weights.hpp"

namespace multirung {
namespace {

struct Shipped {
  std::string_view name;
  std::string_view text;
};

constexpr std::array shipped{
#include "shipped_models.inc"
};

Model find(const std::string& name) {
  if (name == "classical") return Model(ModelWeights{});
  for (const Shipped& model : shipped) {
    if (model.name == name) return Model::parse(model.text);
  }
  std::error_code unreadable;
  std::ifstream file;
  if (std::filesystem::is_regular_file(name, unreadable)) file.open(name, std::ios::binary);
  if (!file.is_open()) {
    std::string names;
    for (const std::string& known : Model::names()) names += ", " + known;
    throw std::invalid_argument("model is '" + name + "', which is neither a readable file nor one of" +
                                names.substr(1));
  }
  std::string text(std::size_t{1} << 20, '\0');
  text.resize(file.read(text.data(), std::ssize(text)).gcount());
  try {
    if (!file.eof()) throw std::invalid_argument("a model file is under 1 MB");
    return Model::parse(text);
  } catch (const std::invalid_argument& error) {
    throw std::invalid_argument(name + ": " + error.what());
  }
}

const Model& learned_cycle() {
  static const Model model = find("cycle");
  return model;
}

}  // namespace

Architecture Architecture::named(std::string_view name) {
  if (name == "cycle") return {};
  for (int depth = 1; depth <= greatest_depth; ++depth) {
    for (const Kind kind : {Kind::conv, Kind::unet}) {
      if (const Architecture candidate{kind, depth}; candidate.name() == name) return candidate;
    }
  }
  throw std::invalid_argument("kind is '" + std::string(name) + "'; use cycle, conv1 to conv12, or unet1 to unet12");
}

std::string Architecture::name() const {
  return is_network() ? (kind == Kind::conv ? "conv" : "unet") + std::to_string(depth) : "cycle";
}

Model::Model() : Model(learned_cycle()) {}

Model::Model(const std::string& name_or_path)
    : Model(name_or_path.empty() || name_or_path == "cycle" ? learned_cycle() : find(name_or_path)) {}

Model::Model(ModelWeights weights) : weights_(std::make_shared<const ModelWeights>(std::move(weights))) {}

std::vector<std::string> Model::names() {
  std::vector<std::string> names{"classical"};
  for (const Shipped& model : shipped) names.emplace_back(model.name);
  return names;
}

std::string Model::kind() const { return weights_->architecture.name(); }

double Model::theta() const { return weights_->theta; }

}  // namespace multirung
