// Random numbers that are the same with every standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <multirung/field.hpp>
#include <numbers>
#include <random>

namespace multirung {

class Random {
 public:
  /// Streams of one seed are independent.
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0) : bits_(seed * 0x9E3779B97F4A7C15 + stream) {}

  double between(double low, double high) { return low + (high - low) * 0x1p-53 * static_cast<double>(bits_() >> 11); }

  /// In [low, high), or `low` if that is empty.
  Index whole(Index low, Index high) { return high > low ? low + static_cast<Index>(bits_() % (high - low)) : low; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log1p(-between(0, 1)));
    return radius * std::cos(between(0, 2 * std::numbers::pi));
  }

 private:
  std::mt19937_64 bits_;
};

}  // namespace multirung
