// The options that choose a network and a recipe. What they leave open is fitted to the data.
#pragma once

#include "cli/command.hpp"
#include "mgnet/model.hpp"

namespace multirung::cli {

class Choices {
 public:
  std::vector<Option> options();

  /// Refuses a wrong name, before any data is read.
  [[nodiscard]] io::DatasetOptions reading() const;
  [[nodiscard]] mgnet::Model untrained_model(const io::Dataset& data) const;

 private:
  [[nodiscard]] mgnet::Architecture architecture(const io::Extents& shape) const;
  [[nodiscard]] mgnet::Recipe recipe(Index samples, const io::Extents& shape) const;

  std::vector<Index> shape_;
  std::optional<std::string> network_;
  std::vector<Index> depths_;
  std::vector<Index> channels_;
  std::optional<std::string> share_;
  std::optional<std::string> strided_b_;
  std::optional<std::string> coarse_stem_;
  std::optional<std::string> recipe_;
  std::optional<int> epochs_;
  std::optional<int> batch_;
  std::optional<double> rate_;
  std::optional<int> drop_every_;
  std::optional<double> weight_decay_;
  std::optional<int> shift_;
  std::optional<std::string> flip_;
  std::optional<double> validation_;
  std::optional<int> seed_;
};

}  // namespace multirung::cli
