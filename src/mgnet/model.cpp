#include "mgnet/model.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "dataset/arrays.hpp"
#include "io/csv.hpp"
#include "io/refuse.hpp"

namespace multirung::mgnet {

using nlohmann::json;

void to_json(json& to, Family family) { to = family_names.at(static_cast<int>(family)); }

void from_json(const json& from, Family& family) { family = family_named(from.get<std::string>()); }

void to_json(json& to, const Epoch& epoch) { to = {epoch.loss, epoch.validation_accuracy}; }

void from_json(const json& from, Epoch& epoch) {
  epoch = {from.at(0), from.at(1).is_null() ? NAN : from.at(1).get<double>()};
}

// These names are those in the file, which must not change.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Architecture, family, depths, channels, shares_a, shares_b, has_strided_b,
                                   has_coarse_stem)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Recipe, epochs, batch, rate, drop_every, nesterov, weight_decay, shift,
                                   pads_with_zeros, flips, validation, seed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Model, architecture, shape, classes, label_column, recipe, fingerprint, steps,
                                   history, open_loss)

namespace {

constexpr const char* metadata_key = "multirung-mgnet";
constexpr int model_version = 1;

/// Numbers are in order of size, so that class 10 follows class 9.
io::Strings classes_among(const io::Strings& labels) {
  const std::set<std::string> distinct(labels.begin(), labels.end());
  io::Strings classes(distinct.begin(), distinct.end());
  if (std::ranges::all_of(classes, [](const std::string& name) { return io::parse_decimal(name).has_value(); })) {
    std::ranges::stable_sort(classes, [](const std::string& a, const std::string& b) {
      return io::parse_decimal(a) < io::parse_decimal(b);
    });
  }
  return classes;
}

void check_utf8(const std::string& name) {
  const std::string mended = json(name).dump(-1, ' ', false, json::error_handler_t::replace);
  if (json::parse(mended) != name)
    io::refuse("the name {} is not UTF-8; save the file so, or rename the folder", mended);
}

}  // namespace

const io::Array& Model::array(const std::string& name, const io::Extents& extents) const {
  const auto found = arrays.find(name);
  if (found == arrays.end() || found->second.extents != extents) {
    io::refuse("the model is damaged: it has no float32 {} of shape {}", name, io::to_string(extents));
  }
  return found->second;
}

void Model::set_array(const std::string& name, const io::Extents& extents, const float* values) {
  const io::Buffer<float> copy(io::element_count(extents));
  std::copy_n(values, copy.span().size(), copy.data());
  arrays[name] = io::Array(copy, extents);
}

Model untrained_model(const io::Dataset& data, const Architecture& architecture, const Recipe& recipe) {
  check(architecture);
  check(recipe, data.shape());
  Model model{architecture, data.shape(), classes_among(data.labels), data.label_column, recipe, fingerprint(data)};
  if (model.classes.size() < 2) {
    io::refuse("{}: every sample is of the class '{}', and two classes are the fewest", data.sources.back().string(),
               model.classes.front());
  }
  constexpr Index few_classes = 10;
  if (std::ssize(model.classes) > std::max(few_classes, data.size() / 2)) {
    io::refuse("{}: {} samples have {} labels, such as '{}'; labels must name classes, with several samples each",
               data.sources.back().string(), data.size(), model.classes.size(), model.classes.front());
  }
  for (const std::string& name : model.classes) check_utf8(name);
  check_utf8(model.label_column);
  return model;
}

void check_same_run(const Model& checkpoint, const Model& start) {
  if (checkpoint.fingerprint != start.fingerprint || checkpoint.shape != start.shape) {
    io::refuse("it is of a run on other data");
  }
  const auto settings = [](const Model& model) {
    json all = model.recipe;
    all.update(model.architecture);
    return all;
  };
  const json before = settings(checkpoint);
  const json now = settings(start);
  for (const auto& [key, value] : before.items()) {
    if (value != now[key]) io::refuse("it is of a run in which {} was {}, not {}", key, value.dump(), now[key].dump());
  }
}

void check_progress(const Model& model, Index steps_an_epoch) {
  const Index epochs = std::ssize(model.history);
  if (epochs >= model.recipe.epochs || model.steps < epochs * steps_an_epoch ||
      model.steps > (epochs + 1) * steps_an_epoch) {
    io::refuse("the checkpoint has no epoch left to finish, or is damaged");
  }
}

void check_memory(const Model& model, Index parameters, Index batch_on_host) {
  constexpr double copies_of_a_weight = 5;  // With its gradient and its momentum, and two in a checkpoint.
  const double numbers = copies_of_a_weight * static_cast<double>(parameters) +
                         static_cast<double>(batch_on_host) * activations(model.architecture, model.shape);
  io::within("training with this batch, these channels and this shape",
             [&] { io::check_memory(sizeof(float) * numbers); });
}

std::vector<Index> class_indices(const Model& model, const io::Strings& labels) {
  constexpr std::size_t most_listed = 20;
  std::map<std::string, Index> places;
  for (Index place = 0; place < std::ssize(model.classes); ++place) places[model.classes[place]] = place;
  std::vector<Index> indices;
  for (const std::string& label : labels) {
    const auto found = places.find(label);
    if (found == places.end()) {
      io::refuse("the model has no class '{}'; its classes are {}{}", label,
                 fmt::join(std::span(model.classes).first(std::min(model.classes.size(), most_listed)), ", "),
                 model.classes.size() > most_listed ? ", ..." : "");
    }
    indices.push_back(found->second);
  }
  return indices;
}

Model decode_model(const io::Bytes& file) {
  Safetensors contents = decode_safetensors(file);
  if (!contents.metadata.contains(metadata_key)) io::refuse("it is not a model from multirung mgnet train");
  Model model;
  try {
    const json description = json::parse(contents.metadata[metadata_key]);
    if (const int version = description.at("version"); version != model_version) {
      io::refuse("this multirung reads version {} of the format, not {}; a newer file needs a newer one", model_version,
                 version);
    }
    description.get_to(model);
  } catch (const json::exception& error) {
    io::refuse("its description is damaged: {}", error.what());
  }
  check(model.architecture);
  io::check_sample_shape(model.shape);
  check(model.recipe, model.shape);
  if (model.classes.size() < 2 || contents.arrays.empty()) io::refuse("it is damaged: it lacks classes or weights");
  model.arrays = std::move(contents.arrays);
  return model;
}

Model read_model(const std::filesystem::path& path) {
  return io::within(path.string(), [&] { return decode_model(io::map_file(path)); });
}

void write_model(const std::filesystem::path& path, const Model& model) {
  json description = model;
  description["version"] = model_version;
  write_safetensors(path, {model.arrays, {{"format", "pt"}, {metadata_key, description.dump()}}});
}

}  // namespace multirung::mgnet
