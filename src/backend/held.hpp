// A caller's array, brought to where it is needed.
#pragma once

#include <utility>

#include "backend/team.hpp"

namespace multirung {

/// The addresses [first, last) that an array's elements lie within.
std::pair<std::intptr_t, std::intptr_t> addresses_of(const Field& field);

/// It views the array itself if that will do, and else a copy of its own.
class Held : public Field {
 public:
  Held() = default;

  static Held for_kernels(const Field& field, const Team& team);
  static Held on_host(const Field& field, const Team& team);
  /// Always a copy, where the array lies.
  static Held copy_of(const Field& field, const Team& team);

  [[nodiscard]] const Field& field() const { return *this; }

 private:
  explicit Held(const Field& field, Buffer<std::byte> copy = {}) : Field(field), copy_(std::move(copy)) {}

  /// In C order.
  static Held packed(const Field& field, const Team& owner);
  static Held copy(const Field& field, const Team& from, const Team& to);

  Buffer<std::byte> copy_;
};

}  // namespace multirung
