#include "backend/held.hpp"

#include <stdexcept>

#include "backend/loops.hpp"

namespace multirung {
namespace {

bool is_aligned(const Field& field) {
  auto bits = reinterpret_cast<std::intptr_t>(field.data());
  for (const Index stride : field.byte_strides()) bits |= stride;
  return bits % size_of(field.type()) == 0;
}

/// Whether it can be copied as one block.
bool is_dense(const Field& field) {
  const auto [first, last] = addresses_of(field);
  return is_aligned(field) && first == reinterpret_cast<std::intptr_t>(field.data()) &&
         last - first <= field.shape().count() * size_of(field.type());
}

bool has_elements(const Field& field) { return !field.is_constant() && field.shape().count() > 0; }

bool is_on_device(const Field& field, const Team& team) {
  return has_elements(field) && team.device() != nullptr && team.device()->holds(field.data());
}

MULTIRUNG_LOOP void pack(const std::byte* from, const Triple& strides, Index size, std::byte* to, const Triple& n,
                         const Segment& cells) {
  from += offset(cells.first, strides);
  to += offset(cells.first, {n[1] * n[2], n[2], 1}) * size;
  const Index run = strides[2] == size ? cells.count : 1;
  for (Index x = 0; x < cells.count; x += run) std::memcpy(to + x * size, from + x * strides[2], run * size);
}

}  // namespace

std::pair<std::intptr_t, std::intptr_t> addresses_of(const Field& field) {
  auto first = reinterpret_cast<std::intptr_t>(field.data());
  auto last = first + size_of(field.type());
  for (int axis = 0; axis < field.shape().rank(); ++axis) {
    const Index reach = (field.shape()[axis] - 1) * field.byte_strides()[axis];
    (reach < 0 ? first : last) += reach;
  }
  return {first, last};
}

Held Held::for_kernels(const Field& field, const Team& team) {
  if (!has_elements(field) || team.device() == nullptr) return Held(field);
  if (!is_on_device(field, team)) return copy(field, team.host(), team);
  return is_aligned(field) ? Held(field) : packed(field, team);
}

Held Held::on_host(const Field& field, const Team& team) {
  return is_on_device(field, team) ? copy(field, team, team.host()) : Held(field);
}

Held Held::copy_of(const Field& field, const Team& team) {
  if (!has_elements(field)) return Held(field);
  const Team owner = is_on_device(field, team) ? team : team.host();
  return copy(field, owner, owner);
}

Held Held::packed(const Field& field, const Team& owner) {
  Triple n{1, 1, 1};
  Triple strides{};
  std::copy_backward(field.shape().begin(), field.shape().end(), n.end());
  std::copy_backward(field.byte_strides().begin(), field.byte_strides().end(), strides.end());
  const Index size = size_of(field.type());
  auto bytes = owner.allocate<std::byte>(field.shape().count() * size);
  over_cells<pack>(owner, n, field.data(), strides, size, bytes.data(), n);
  owner.wait();
  const Field view(bytes.data(), field.type(), field.shape());
  return Held(view, std::move(bytes));
}

Held Held::copy(const Field& field, const Team& from, const Team& to) {
  if (!is_dense(field)) {
    Held dense = packed(field, from);
    return from.device() == to.device() ? std::move(dense) : copy(dense, from, to);
  }
  const auto [first, last] = addresses_of(field);
  auto bytes = to.allocate<std::byte>(last - first);
  (from.device() != nullptr ? from : to).copy(field.data(), bytes.size(), bytes.data());
  const Field view(bytes.data(), field.type(), field.shape(), field.byte_strides());
  return Held(view, std::move(bytes));
}

}  // namespace multirung
