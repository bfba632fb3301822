// The lane types that kernels compute with: vectors as wide as the instruction set in hand, or plain scalars.
//
// The build compiles each file of passes once for each set, with MULTIRUNG_ISA naming it. All code that touches a
// vector lives in the inline namespace of that name, so that the linker cannot mix the copies.
#pragma once

#include <cstdint>
#include <cstring>
#include <multirung/field.hpp>
#include <type_traits>
#include <utility>

#include "backend/brief.hpp"
#include "backend/isa.hpp"

#ifndef MULTIRUNG_ISA
#define MULTIRUNG_ISA portable
#define MULTIRUNG_LANES 4
#endif

#if MULTIRUNG_LANES > 4
#include <immintrin.h>
#endif

/// Marks arithmetic that must melt into the loop that calls it.
#define MULTIRUNG_KERNEL [[gnu::always_inline]] inline

namespace multirung {
inline namespace MULTIRUNG_ISA {

constexpr Isa this_isa = Isa::MULTIRUNG_ISA;
constexpr int float_lanes = MULTIRUNG_LANES;
constexpr int double_lanes = float_lanes / 2;

using Floats = float __attribute__((vector_size(4 * float_lanes)));
using Ints = std::int32_t __attribute__((vector_size(4 * float_lanes)));
using Doubles = double __attribute__((vector_size(4 * float_lanes)));
using Longs = std::int64_t __attribute__((vector_size(4 * float_lanes)));
using HalfFloats = float __attribute__((vector_size(2 * float_lanes)));

template <class V, class T>
MULTIRUNG_KERNEL V load(const T* from) {
  V lanes;
  std::memcpy(&lanes, from, sizeof lanes);
  return lanes;
}

/// Goes through T's own type, so that the compiler knows the store leaves pointers and strides alone.
template <class T, class V>
MULTIRUNG_KERNEL void store(T* to, V lanes) {
  typedef T Unaligned __attribute__((vector_size(sizeof(V)), aligned(sizeof(T))));  // NOLINT(modernize-use-using)
  *reinterpret_cast<Unaligned*>(to) = lanes;
}

/// Asks for the cache lines of `count` values, which are needed a plane from now.
template <int count, class T>
MULTIRUNG_KERNEL void prefetch(const T* first) {
  constexpr int in_line = 64 / sizeof(T);
  for (int i = 0; i < count; i += in_line) __builtin_prefetch(first + i);
}

template <class V, class T>
MULTIRUNG_KERNEL V broadcast(T value) {
  return value - V{};
}

/// `lanes` where the mask is set, and 0 elsewhere even if `lanes` is NaN there.
template <class Mask, class V>
MULTIRUNG_KERNEL V where(Mask mask, V lanes) {
  return mask ? lanes : V{};
}

template <class V>
MULTIRUNG_KERNEL V larger(V a, V b) {
  return a > b ? a : b;
}

template <class V>
MULTIRUNG_KERNEL V smaller(V a, V b) {
  return a < b ? a : b;
}

template <class V>
MULTIRUNG_KERNEL V magnitude(V a) {
  return larger(a, -a);
}

/// a x + y, for where all cells must round alike. Left to itself, a compiler may fuse a different product of a sum in
/// each copy of an unrolled loop.
MULTIRUNG_KERNEL Floats multiply_add(float a, Floats x, Floats y) {
#if MULTIRUNG_LANES == 16
  return _mm512_fmadd_ps(broadcast<Floats>(a), x, y);
#elif MULTIRUNG_LANES == 8
  return _mm256_fmadd_ps(broadcast<Floats>(a), x, y);
#else
  return a * x + y;
#endif
}

/// One byte for each lane of V, widened to an integer of the lane's size.
template <class V>
MULTIRUNG_KERNEL auto load_bytes(const std::uint8_t* from) {
  if constexpr (std::is_arithmetic_v<V>) {
    return int{*from};
  } else if constexpr (std::is_same_v<V, Floats>) {
#if MULTIRUNG_LANES == 16
    return Ints(_mm512_maskz_cvtepu8_epi32(0xFFFF, load<__m128i>(from)));
#elif MULTIRUNG_LANES == 8
    return Ints(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
#else
    return Ints{from[0], from[1], from[2], from[3]};
#endif
  } else {
#if MULTIRUNG_LANES == 16
    return Longs(_mm512_maskz_cvtepu8_epi64(0xFF, _mm_loadu_si64(from)));
#elif MULTIRUNG_LANES == 8
    return Longs(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(load<int>(from))));
#else
    return Longs{from[0], from[1]};
#endif
  }
}

template <class V>
MULTIRUNG_KERNEL V load_coefficient(const float* from) {
  return load<V>(from);
}

template <class V>
MULTIRUNG_KERNEL V load_coefficient(const Brief* from) {
  if constexpr (std::is_arithmetic_v<V>) {
    return std::bit_cast<float>(std::int32_t{*from} << 16);
  } else {
#if MULTIRUNG_LANES == 16
    return Floats(Ints(_mm512_maskz_cvtepu16_epi32(0xFFFF, load<__m256i>(from))) << 16);
#elif MULTIRUNG_LANES == 8
    return Floats(Ints(_mm256_cvtepu16_epi32(load<__m128i>(from))) << 16);
#else
    return Floats(Ints{from[0], from[1], from[2], from[3]} << 16);
#endif
  }
}

/// Rounds to the nearest.
MULTIRUNG_KERNEL void store(Brief* to, Floats lanes) {
  using Briefs = Brief __attribute__((vector_size(2 * float_lanes)));
  store<Brief, Briefs>(to, __builtin_convertvector((Ints(lanes) + half_of_a_brief_step) >> 16, Briefs));
}

MULTIRUNG_KERNEL void store(Brief* to, HalfFloats lanes) {
  using HalfInts = std::int32_t __attribute__((vector_size(2 * float_lanes)));
  using Briefs = Brief __attribute__((vector_size(float_lanes)));
  store<Brief, Briefs>(to, __builtin_convertvector((HalfInts(lanes) + half_of_a_brief_step) >> 16, Briefs));
}

MULTIRUNG_KERNEL float to_float(int value) { return static_cast<float>(value); }
MULTIRUNG_KERNEL Floats to_float(Ints lanes) { return __builtin_convertvector(lanes, Floats); }

/// Set in the first `count` lanes of Doubles.
MULTIRUNG_KERNEL Longs first_lanes(Index count) {
  Longs position{};
  for (int lane = 0; lane < double_lanes; ++lane) position[lane] = lane;
  return position < count;
}

/// Reads no more than `count` values, which may be none; the other lanes are 0.
MULTIRUNG_KERNEL Doubles load_first(const double* from, Index count) {
  if (count >= double_lanes) return load<Doubles>(from);
#if MULTIRUNG_LANES == 16
  return _mm512_maskz_loadu_pd(count > 0 ? (1U << count) - 1 : 0, from);
#elif MULTIRUNG_LANES == 8
  return _mm256_maskload_pd(from, __m256i(first_lanes(count)));
#else
  return Doubles{count > 0 ? *from : 0, 0};
#endif
}

MULTIRUNG_KERNEL void store_first(double* to, Index count, Doubles lanes) {
  if (count >= double_lanes) return store(to, lanes);
#if MULTIRUNG_LANES == 16
  _mm512_mask_storeu_pd(to, count > 0 ? (1U << count) - 1 : 0, lanes);
#elif MULTIRUNG_LANES == 8
  _mm256_maskstore_pd(to, __m256i(first_lanes(count)), lanes);
#else
  if (count > 0) *to = lanes[0];
#endif
}

MULTIRUNG_KERNEL Floats gather(const float* values, const std::int32_t* indices) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) { return Floats{values[indices[lane]]...}; }
  (std::make_integer_sequence<int, float_lanes>{});
}

/// Lane i of the result is lane `source(i)` of a followed by b.
template <int count, auto source, class V>
MULTIRUNG_KERNEL auto shuffle(V a, V b) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(a, b, source(lane)...);
  }
  (std::make_integer_sequence<int, count>{});
}

template <int first>
constexpr int consecutive(int lane) {
  return first + lane;
}
template <int first>
constexpr int every_other(int lane) {
  return first + 2 * lane;
}
template <int first, int second>
constexpr int alternating(int lane) {
  return lane / 2 + (lane % 2 == 0 ? first : second);
}

MULTIRUNG_KERNEL HalfFloats even_lanes(Floats lanes) { return shuffle<double_lanes, every_other<0>>(lanes, lanes); }
MULTIRUNG_KERNEL HalfFloats odd_lanes(Floats lanes) { return shuffle<double_lanes, every_other<1>>(lanes, lanes); }

MULTIRUNG_KERNEL Floats interleave(HalfFloats even, HalfFloats odd) {
  return shuffle<float_lanes, alternating<0, double_lanes>>(even, odd);
}

/// The lower (0) or upper (1) half of the lanes, in double precision.
template <int half>
MULTIRUNG_KERNEL Doubles widen(Floats lanes) {
  const HalfFloats part = shuffle<double_lanes, consecutive<half * double_lanes>>(lanes, lanes);
#if MULTIRUNG_LANES == 16
  return _mm512_maskz_cvtps_pd(0xFF, part);
#elif MULTIRUNG_LANES == 8
  return _mm256_cvtps_pd(part);
#else
  return __builtin_convertvector(part, Doubles);
#endif
}

MULTIRUNG_KERNEL Floats narrow(Doubles lower, Doubles upper) {
  return shuffle<float_lanes, consecutive<0>>(__builtin_convertvector(lower, HalfFloats),
                                              __builtin_convertvector(upper, HalfFloats));
}

MULTIRUNG_KERNEL double total(Doubles lanes) {
  double sum = 0;
  for (int lane = 0; lane < double_lanes; ++lane) sum += lanes[lane];
  return sum;
}

MULTIRUNG_KERNEL double total(Floats lanes) { return total(widen<0>(lanes) + widen<1>(lanes)); }

MULTIRUNG_KERNEL bool any(Ints mask) {
#if MULTIRUNG_LANES == 16
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask)) != 0;
#elif MULTIRUNG_LANES == 8
  return _mm256_testz_si256(__m256i(mask), __m256i(mask)) == 0;
#else
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

}  // namespace MULTIRUNG_ISA
}  // namespace multirung
