// From an image and its phases to a mask or a conductivity.
#pragma once

#include <multirung/transport.hpp>
#include <span>
#include <vector>

#include "backend/memory.hpp"
#include "backend/team.hpp"

namespace multirung {

class PhaseField {
 public:
  PhaseField(const Field& image, std::span<const Phase> given, const Block& block, const Team& team);

  /// Sets `cells` and `k`, which view this object. Phases that all conduct alike need only a mask.
  void describe(Problem& problem) const;

  [[nodiscard]] const std::vector<Label>& labels() const { return labels_; }

 private:
  Shape shape_;
  Shape strides_;
  double uniform_k_ = 0;
  Buffer<std::uint8_t> mask_;
  Buffer<double> k_;
  std::vector<Label> labels_;
};

}  // namespace multirung
