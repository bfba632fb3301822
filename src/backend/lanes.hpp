// The lane types that kernels compute with: a CPU's vectors, a few values in a GPU's thread, or plain scalars.
//
// The build compiles each file of passes once for each instruction set and once for the GPU, with MULTIRUNG_ISA naming
// the target. All code that touches a vector lives in the inline namespace of that name, so that the linker cannot mix
// the copies.
#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "backend/brief.hpp"
#include "backend/isa.hpp"
#include "backend/kernel.hpp"

// Other files may use a stencil on scalars, and get any lanes that their compiler knows.
#ifndef MULTIRUNG_ISA
#ifdef __CUDACC__
#define MULTIRUNG_ISA gpu
#define MULTIRUNG_GPU_LANES
#else
#define MULTIRUNG_ISA portable
#endif
#define MULTIRUNG_LANES 4
#endif

namespace multirung {

/// Whether an address is a multiple of the vector's size. A GPU has to know.
enum class Aligned { to_vector, to_value };

/// Of the neighbours of a vector of cells.
MULTIRUNG_ANYWHERE constexpr Aligned along(int axis) { return axis == 2 ? Aligned::to_value : Aligned::to_vector; }

inline namespace MULTIRUNG_ISA {

constexpr Isa this_isa = Isa::MULTIRUNG_ISA;
constexpr bool on_gpu = this_isa == Isa::gpu;
constexpr int float_lanes = MULTIRUNG_LANES;
constexpr int double_lanes = float_lanes / 2;

}  // namespace MULTIRUNG_ISA
}  // namespace multirung

#ifdef MULTIRUNG_GPU_LANES
#include "backend/cuda/thread_lanes.hpp"
#else
#include "backend/cpu_lanes.hpp"
#endif

namespace multirung::inline MULTIRUNG_ISA {

template <class V, class T>
MULTIRUNG_KERNEL V broadcast(T value) {
  return value - V{};
}

/// One unsigned integer for each lane of V, widened to a size that can mask V.
template <class V, class T>
MULTIRUNG_KERNEL auto load_widened(const T* from, Aligned aligned = Aligned::to_vector) {
  if constexpr (std::is_arithmetic_v<V>) {
    return std::int32_t{*from};
  } else if constexpr (std::is_same_v<V, Floats>) {
    return load_ints(from, aligned);
  } else {
    return load_longs(from);
  }
}

template <class V>
MULTIRUNG_KERNEL V load_coefficient(const float* from, Aligned aligned = Aligned::to_vector) {
  return load<V>(from, aligned);
}

template <class V>
MULTIRUNG_KERNEL V load_coefficient(const Brief* from, Aligned aligned = Aligned::to_vector) {
  return same_bits<V>(load_widened<V>(from, aligned) << 16);
}

/// Rounds to the nearest.
template <int count>
MULTIRUNG_KERNEL void store_brief(Brief* to, Lanes<float, count> lanes) {
  const auto bits = same_bits<Lanes<std::int32_t, count>>(lanes);
  store<Brief, Lanes<Brief, count>>(to, convert<Lanes<Brief, count>>((bits + half_of_a_brief_step) >> 16));
}

MULTIRUNG_KERNEL void store(Brief* to, Floats lanes) { store_brief<float_lanes>(to, lanes); }
MULTIRUNG_KERNEL void store(Brief* to, HalfFloats lanes) { store_brief<double_lanes>(to, lanes); }

MULTIRUNG_KERNEL float to_float(int value) { return static_cast<float>(value); }
MULTIRUNG_KERNEL Floats to_float(Ints lanes) { return convert<Floats>(lanes); }

template <int first, int step = 1>
struct Every {
  MULTIRUNG_ANYWHERE static constexpr int of(int lane) { return first + step * lane; }
};

template <int first, int second>
struct Alternating {
  MULTIRUNG_ANYWHERE static constexpr int of(int lane) { return lane / 2 + (lane % 2 == 0 ? first : second); }
};

MULTIRUNG_KERNEL HalfFloats even_lanes(Floats lanes) { return shuffle<double_lanes, Every<0, 2>>(lanes, lanes); }
MULTIRUNG_KERNEL HalfFloats odd_lanes(Floats lanes) { return shuffle<double_lanes, Every<1, 2>>(lanes, lanes); }

MULTIRUNG_KERNEL Floats interleave(HalfFloats even, HalfFloats odd) {
  return shuffle<float_lanes, Alternating<0, double_lanes>>(even, odd);
}

/// The lower (0) or upper (1) half of the lanes, in double precision.
template <int half>
MULTIRUNG_KERNEL Doubles widen(Floats lanes) {
  return to_double(shuffle<double_lanes, Every<half * double_lanes>>(lanes, lanes));
}

MULTIRUNG_KERNEL Floats narrow(Doubles lower, Doubles upper) {
  return shuffle<float_lanes, Every<0>>(convert<HalfFloats>(lower), convert<HalfFloats>(upper));
}

MULTIRUNG_KERNEL double total(Doubles lanes) {
  double sum = 0;
  for (int lane = 0; lane < double_lanes; ++lane) sum += lanes[lane];
  return sum;
}

MULTIRUNG_KERNEL double total(Floats lanes) { return total(widen<0>(lanes) + widen<1>(lanes)); }

}  // namespace multirung::inline MULTIRUNG_ISA
