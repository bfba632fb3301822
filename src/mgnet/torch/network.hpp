// The layers of an architecture, with their weights.
#pragma once

#include <map>
#include <string>

#include "mgnet/architecture.hpp"
#include "mgnet/torch/descent.hpp"

namespace multirung::mgnet {

using NamedTensors = std::map<std::string, Tensor>;

/// A weight that a network asks for.
struct WeightRequest {
  /// As in PyTorch's state_dict.
  std::string name;
  io::Extents extents;
  /// It starts uniformly random between these.
  double low = 0;
  double high = 0;
};

using WeightSource = std::function<Tensor(const WeightRequest&)>;

class Network {
 public:
  Network(const Architecture& architecture, const io::Extents& shape, Index classes, const WeightSource& source);

  /// Of normalised samples, on the axes batch, channels and then the grid. While gradients are recorded, a batch norm
  /// takes the batch's statistics and updates its running ones. Otherwise it takes those.
  [[nodiscard]] Tensor logits(const Tensor& samples) const;

  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  /// What training learns by their gradients.
  [[nodiscard]] const NamedTensors& parameters() const { return parameters_; }
  /// The running means and variances.
  [[nodiscard]] const NamedTensors& statistics() const { return statistics_; }

 private:
  Family family_;
  Map theta_;
  std::vector<Level> levels_;
  Map head_;
  NamedTensors parameters_;
  NamedTensors statistics_;
};

}  // namespace multirung::mgnet
