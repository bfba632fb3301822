// What a model is fed: the scale of the samples, which it learns once and keeps, and doubts about the data.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "mgnet/model.hpp"

namespace multirung::mgnet {

/// A network takes (x - mean) / deviation, channel by channel.
struct Normalisation {
  std::vector<float> mean;
  std::vector<float> deviation;
};

/// Over these samples. A channel that is constant has a deviation of 1.
Normalisation measure(const io::Dataset& data, std::span<const Index> samples);

Normalisation normalisation_of(const Model& model);
void store(const Normalisation& normalisation, Model& model);

/// Says so if the samples seem to be in other units than those of the training, as 0 to 1 for 0 to 255. Else empty.
std::string warning_about_scale(const Model& model, const io::Dataset& data);

/// Names a class that may be a slip: another's twin but for case, the one word among numbers, or a stray. Else empty.
std::string warning_about_labels(const io::Strings& labels);

}  // namespace multirung::mgnet
