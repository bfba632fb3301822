#include "mgnet/torch/batches.hpp"

#include <ATen/core/List.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/from_blob.h>

namespace multirung::mgnet {
namespace {

using at::Tensor;

/// LibTorch has no read-only tensors.
Tensor view_of(const void* values, at::IntArrayRef extents, at::ScalarType type) {
  return at::from_blob(const_cast<void*>(values), extents, type);
}

/// Entry (s, i) is i + s - shift.
Tensor shifted_places(Index count, Index shift) {
  return at::arange(-shift, shift + 1, at::kLong).unsqueeze(1).add(at::arange(count, at::kLong));
}

}  // namespace

Batches::Batches(const io::Dataset& data, const Normalisation& normalisation, const Recipe& recipe, at::Device device)
    : device_(device), are_signals_(data.values.rank() == 3) {
  // More stay on the host, to leave a GPU's memory to the network, and cross a batch at a time.
  constexpr Index most_bytes_on_device = Index{2} << 30;
  const io::Array& values = data.values;
  const at::Device home = values.bytes.size() <= most_bytes_on_device ? device : at::kCPU;
  samples_ = view_of(values.bytes.data(), values.extents, values.type == Type::uint8 ? at::kByte : at::kFloat).to(home);
  if (are_signals_) samples_ = samples_.unsqueeze(1);

  const Tensor rows = shifted_places(samples_.size(1), recipe.shift).mul(are_signals_ ? 0 : 1).to(home);
  const Tensor forwards = shifted_places(samples_.size(2), recipe.shift);
  const Tensor columns = at::cat({forwards, forwards.flip(1)}).to(home);
  rows_ = rows.clamp(0, samples_.size(1) - 1);
  columns_ = columns.clamp(0, samples_.size(2) - 1);
  if (recipe.pads_with_zeros) {
    rows_outside_ = rows.ne(rows_);
    columns_outside_ = columns.ne(columns_);
  }
  mean_ = view_of(normalisation.mean.data(), samples_.size(3), at::kFloat).clone().to(device);
  deviation_ = view_of(normalisation.deviation.data(), samples_.size(3), at::kFloat).clone().to(device);
}

Tensor Batches::list(std::span<const Index> numbers) const {
  return view_of(numbers.data(), std::ssize(numbers), at::kLong).clone().to(samples_.device());
}

Tensor Batches::list(std::span<const Draw> draws) const {
  static_assert(sizeof(Draw) == 3 * sizeof(std::int64_t));
  return view_of(draws.data(), {std::ssize(draws), 3}, at::kLong).clone().to(samples_.device());
}

Tensor Batches::plain(const Tensor& samples) const { return normalised(samples_.index_select(0, samples)); }

Tensor Batches::altered(const Tensor& draws) const {
  const auto by_row = [&](const Tensor& table) { return table.index_select(0, draws.select(1, 1)).unsqueeze(2); };
  const auto by_column = [&](const Tensor& table) { return table.index_select(0, draws.select(1, 2)).unsqueeze(1); };
  const c10::List<c10::optional<Tensor>> places{draws.select(1, 0).view({-1, 1, 1}), by_row(rows_),
                                                by_column(columns_)};
  const Tensor batch = samples_.index(places);
  if (rows_outside_.defined()) {
    batch.masked_fill_(by_row(rows_outside_).logical_or(by_column(columns_outside_)).unsqueeze(3), 0);
  }
  return normalised(batch);
}

Tensor Batches::normalised(const Tensor& batch) const {
  const Tensor channels_second = batch.to(device_).sub(mean_).div_(deviation_).movedim(3, 1);
  return are_signals_ ? channels_second.squeeze(2).contiguous() : channels_second;
}

}  // namespace multirung::mgnet
