// Lanes on the CPU: the compiler's vectors, as wide as the instruction set in hand. A part of lanes.hpp.
#pragma once

#if MULTIRUNG_LANES > 4
#include <immintrin.h>
#endif

namespace multirung::inline MULTIRUNG_ISA {

template <class T, int count>
struct VectorOf {
  typedef T Type __attribute__((vector_size(sizeof(T) * count)));  // NOLINT(modernize-use-using)
};

template <class T, int count>
using Lanes = VectorOf<T, count>::Type;

using Floats = Lanes<float, float_lanes>;
using Ints = Lanes<std::int32_t, float_lanes>;
using Doubles = Lanes<double, double_lanes>;
using Longs = Lanes<std::int64_t, double_lanes>;
using HalfFloats = Lanes<float, double_lanes>;

template <class V, class T>
MULTIRUNG_KERNEL V load(const T* from, Aligned = Aligned::to_vector) {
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

/// Lane i is `of_lane(i)`.
template <class V, class OfLane>
MULTIRUNG_KERNEL V lanes_of(const OfLane& of_lane) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
    return V{of_lane(lane)...};
  }(std::make_integer_sequence<int, sizeof(V) / sizeof(V{}[0])>{});
}

template <class To, class V>
MULTIRUNG_KERNEL To convert(V lanes) {
  return __builtin_convertvector(lanes, To);
}

/// Lane i of the result is lane `Source::of(i)` of a followed by b.
template <int count, class Source, class V>
MULTIRUNG_KERNEL auto shuffle(V a, V b) {
  return [&]<int... lane>(std::integer_sequence<int, lane...>) {
    return __builtin_shufflevector(a, b, Source::of(lane)...);
  }(std::make_integer_sequence<int, count>{});
}

/// a x + y, for where all cells must round alike. Left to itself, a compiler may fuse a different product of a sum in
/// each copy of an unrolled loop.
MULTIRUNG_KERNEL Floats multiply_add(float a, Floats x, Floats y) {
#if MULTIRUNG_LANES == 16
  return _mm512_fmadd_ps(a - Floats{}, x, y);
#elif MULTIRUNG_LANES == 8
  return _mm256_fmadd_ps(a - Floats{}, x, y);
#else
  return a * x + y;
#endif
}

/// One unsigned integer for each lane of Floats, widened.
MULTIRUNG_KERNEL Ints load_ints(const std::uint8_t* from, Aligned) {
#if MULTIRUNG_LANES == 16
  return Ints(_mm512_maskz_cvtepu8_epi32(0xFFFF, load<__m128i>(from)));
#elif MULTIRUNG_LANES == 8
  return Ints(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
#else
  return Ints{from[0], from[1], from[2], from[3]};
#endif
}

MULTIRUNG_KERNEL Ints load_ints(const std::uint16_t* from, Aligned) {
#if MULTIRUNG_LANES == 16
  return Ints(_mm512_maskz_cvtepu16_epi32(0xFFFF, load<__m256i>(from)));
#elif MULTIRUNG_LANES == 8
  return Ints(_mm256_cvtepu16_epi32(load<__m128i>(from)));
#else
  return Ints{from[0], from[1], from[2], from[3]};
#endif
}

/// One byte for each lane of Doubles, widened.
MULTIRUNG_KERNEL Longs load_longs(const std::uint8_t* from) {
#if MULTIRUNG_LANES == 16
  return Longs(_mm512_maskz_cvtepu8_epi64(0xFF, _mm_loadu_si64(from)));
#elif MULTIRUNG_LANES == 8
  return Longs(_mm256_cvtepu8_epi64(_mm_cvtsi32_si128(load<int>(from))));
#else
  return Longs{from[0], from[1]};
#endif
}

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
  return lanes_of<Floats>([&](int lane) { return values[indices[lane]]; });
}

MULTIRUNG_KERNEL Doubles to_double(HalfFloats lanes) {
#if MULTIRUNG_LANES == 16
  return _mm512_maskz_cvtps_pd(0xFF, lanes);
#elif MULTIRUNG_LANES == 8
  return _mm256_cvtps_pd(lanes);
#else
  return convert<Doubles>(lanes);
#endif
}

MULTIRUNG_KERNEL bool any(Ints mask) {
#if MULTIRUNG_LANES == 16
  return _mm512_test_epi32_mask(__m512i(mask), __m512i(mask)) != 0;
#elif MULTIRUNG_LANES == 8
  return _mm256_testz_si256(__m256i(mask), __m256i(mask)) == 0;
#else
  return (mask[0] | mask[1] | mask[2] | mask[3]) != 0;
#endif
}

MULTIRUNG_KERNEL bool any(Longs mask) { return any(Ints(mask)); }

}  // namespace multirung::inline MULTIRUNG_ISA
