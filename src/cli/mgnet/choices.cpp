#include "cli/mgnet/choices.hpp"

#include <fmt/ranges.h>

#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

template <class Setting, class Given>
void override_with(Setting& setting, const std::optional<Given>& given) {
  if (given) setting = *given;
}

std::optional<bool> yes_or_no(std::string_view option, const std::optional<std::string>& word) {
  if (!word) return std::nullopt;
  if (word != "yes" && word != "no") io::refuse("{} is '{}'; use yes or no", option, *word);
  return word == "yes";
}

}  // namespace

std::vector<Option> Choices::options() {
  return {
      {"--shape", "C,H,W", "Of a sample: C,H,W for an image, or C,L for a signal (default: the data's)", &shape_},
      {"--network", "NAME",
       fmt::format("Fitted to the data: {} (default: mgnet). Presets: {}", fmt::join(mgnet::family_names, ", "),
                   fmt::join(mgnet::preset_names(), ", ")),
       &network_},
      {"--depths", "N,N,...", "The steps on each level", &depths_},
      {"--channels", "N,N,...", "Of each level, or one count for all", &channels_},
      {"--share", "WHICH", "The kernels that the steps of a level share: none, A, B or AB", &share_},
      {"--strided-b", "yes|no", "A ResNet's level begins with a strided B (default: unless B is shared)", &strided_b_},
      {"--coarse-stem", "yes|no", "Begin with ImageNet's 7 x 7 kernel and pooling", &coarse_stem_},
      {"--recipe", "NAME", "fast (default), or published", &recipe_},
      {"--epochs", "N", "Passes over the data", &epochs_},
      {"--batch", "N", "Samples in a step", &batch_},
      {"--rate", "X", "The highest learning rate", &rate_},
      {"--drop-every", "N", "Divide the rate by 10 every N epochs; with 0 it rises and falls", &drop_every_},
      {"--weight-decay", "X", "(default: 5e-4)", &weight_decay_},
      {"--shift", "N", "Move each sample by up to N cells, at random", &shift_},
      {"--flip", "yes|no", "Mirror half of the samples, left to right", &flip_},
      {"--validation", "X", "The share of each class to hold out", &validation_},
      {"--seed", "N", "Of the random numbers (default: 1)", &seed_}};
}

io::DatasetOptions Choices::reading() const {
  constexpr Index imagenet_side = 224;
  const io::Extents small_picture{1, 8, 8};
  static_cast<void>(recipe(1, small_picture));
  io::DatasetOptions options{.shape = shape_};
  if (architecture(small_picture).has_coarse_stem) options.longest_side = imagenet_side;
  return options;
}

mgnet::Model Choices::untrained_model(const io::Dataset& data) const {
  return mgnet::untrained_model(data, architecture(data.shape()), recipe(data.size(), data.shape()));
}

mgnet::Architecture Choices::architecture(const io::Extents& shape) const {
  mgnet::Architecture chosen = mgnet::named_architecture(network_.value_or("mgnet"), shape);
  if (!depths_.empty()) chosen.depths = depths_;
  if (channels_.size() > 1) {
    chosen.channels = channels_;
    if (depths_.empty()) chosen.depths.resize(channels_.size(), 2);
  } else {
    chosen.channels.resize(chosen.depths.size(), chosen.channels.back());
    if (!channels_.empty()) chosen.channels.assign(chosen.depths.size(), channels_[0]);
  }
  if (share_) {
    if (share_ != "none" && share_ != "A" && share_ != "B" && share_ != "AB") {
      io::refuse("--share is '{}'; use none, A, B or AB", *share_);
    }
    chosen.shares_a = share_->starts_with('A');
    chosen.shares_b = share_->ends_with('B');
    if (chosen.shares_b) chosen.has_strided_b = false;
  }
  override_with(chosen.has_strided_b, yes_or_no("--strided-b", strided_b_));
  override_with(chosen.has_coarse_stem, yes_or_no("--coarse-stem", coarse_stem_));
  check(chosen);
  return chosen;
}

mgnet::Recipe Choices::recipe(Index samples, const io::Extents& shape) const {
  mgnet::Recipe chosen = mgnet::named_recipe(recipe_.value_or("fast"), samples, shape);
  override_with(chosen.epochs, epochs_);
  override_with(chosen.batch, batch_);
  override_with(chosen.rate, rate_);
  override_with(chosen.drop_every, drop_every_);
  override_with(chosen.weight_decay, weight_decay_);
  override_with(chosen.shift, shift_);
  override_with(chosen.flips, yes_or_no("--flip", flip_));
  override_with(chosen.validation, validation_);
  override_with(chosen.seed, seed_);
  return chosen;
}

}  // namespace multirung::cli
