// A float cut to its upper sixteen bits, which is known as bfloat16.
#pragma once

#include <bit>
#include <cstdint>

namespace multirung {

/// It has a float's range and under three digits: enough for a coarse level's conductances, in half the traffic.
using Brief = std::uint16_t;

constexpr std::int32_t half_of_a_brief_step = 0x8000;

inline float round_to_brief(float value) {
  return std::bit_cast<float>((std::bit_cast<std::int32_t>(value) + half_of_a_brief_step) & ~0xFFFF);
}

}  // namespace multirung
