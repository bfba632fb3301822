// Running sums and sorting by key, on a team's arrays. They give threads places to write to.
#pragma once

#include <cstdint>

#include "backend/team.hpp"

namespace multirung {

/// Replaces each count by the sum of those up to it, and returns the last. There must be one.
template <class T>
T add_up(const Team& team, const Buffer<T>& counts);

/// Group i holds items[first[i]] up to items[first[i + 1]], in rising order.
struct Groups {
  struct View {
    [[nodiscard]] MULTIRUNG_KERNEL Slice<const std::int32_t> operator[](Index group) const {
      return {items + first[group], items + first[group + 1]};
    }

    const std::int32_t* first;
    const std::int32_t* items;
  };

  [[nodiscard]] View view() const { return {first.data(), items.data()}; }

  Buffer<std::int32_t> first;
  Buffer<std::int32_t> items;
};

/// An item whose group is negative is left out. On a GPU, the work for a group is the square of its size.
Groups group_by(const Team& team, const Buffer<std::int32_t>& group_of, Index groups);

}  // namespace multirung
