// Samples as a network takes them. They are gathered, shifted and normalised where it runs, so the host never waits.
#pragma once

#include <ATen/core/Tensor.h>

#include "dataset/dataset.hpp"
#include "mgnet/input.hpp"
#include "mgnet/recipe.hpp"

namespace multirung::mgnet {

class Batches {
 public:
  /// The data must outlive it.
  Batches(const io::Dataset& data, const Normalisation& normalisation, const Recipe& recipe, at::Device device);

  /// Lists numbers, or draws as rows of three, where the samples lie.
  [[nodiscard]] at::Tensor list(std::span<const Index> numbers) const;
  [[nodiscard]] at::Tensor list(std::span<const Draw> draws) const;

  [[nodiscard]] at::Tensor plain(const at::Tensor& samples) const;
  [[nodiscard]] at::Tensor altered(const at::Tensor& draws) const;

 private:
  [[nodiscard]] at::Tensor normalised(const at::Tensor& batch) const;

  at::Device device_;
  bool are_signals_;
  /// On the axes sample, row, column and channel. A signal is one row.
  at::Tensor samples_;
  /// For each shift, where each row or column comes from; and where it comes from outside, if that is to be zero.
  at::Tensor rows_;
  at::Tensor columns_;
  at::Tensor rows_outside_;
  at::Tensor columns_outside_;
  at::Tensor mean_;
  at::Tensor deviation_;
};

}  // namespace multirung::mgnet
