// What code needs if it is to run on the CPU and on a GPU alike.
//
// Such code calls nothing of the standard library but its mathematics and memcpy. nvcc can be told to accept constexpr
// functions too, but it then drops without a word whatever they call that a GPU lacks.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <multirung/field.hpp>

#ifdef __CUDACC__
#define MULTIRUNG_ANYWHERE __host__ __device__
#define MULTIRUNG_KERNEL __host__ __device__ __forceinline__
#define MULTIRUNG_LOOP __host__ __device__ __forceinline__
#define MULTIRUNG_APART __host__ __device__ inline
#elif defined(MULTIRUNG_GPU_LANES)  // Emulated. Forced inlining would only make it slow to compile.
#define MULTIRUNG_ANYWHERE
#define MULTIRUNG_KERNEL inline
#define MULTIRUNG_LOOP inline
#define MULTIRUNG_APART inline
#else
/// Marks a function that kernels may call.
#define MULTIRUNG_ANYWHERE
/// Marks arithmetic that must melt into the loop that calls it.
#define MULTIRUNG_KERNEL [[gnu::always_inline]] inline
/// Marks a loop that a back end is given to run, and into which all that it calls must melt. A profile shows its name.
#define MULTIRUNG_LOOP [[gnu::flatten, gnu::noinline]]
/// Marks an exception to that, which is too long to be worth a copy in each loop.
#define MULTIRUNG_APART [[gnu::noinline]] inline
#endif

namespace multirung {

/// A std::array that kernels may use.
template <class T, int length>
struct SmallArray {
  MULTIRUNG_ANYWHERE constexpr T& operator[](Index i) { return items[i]; }
  MULTIRUNG_ANYWHERE constexpr const T& operator[](Index i) const { return items[i]; }
  [[nodiscard]] MULTIRUNG_ANYWHERE constexpr T* begin() { return items; }
  [[nodiscard]] MULTIRUNG_ANYWHERE constexpr T* end() { return items + length; }
  [[nodiscard]] MULTIRUNG_ANYWHERE constexpr const T* begin() const { return items; }
  [[nodiscard]] MULTIRUNG_ANYWHERE constexpr const T* end() const { return items + length; }
  bool operator==(const SmallArray&) const = default;

  T items[length];
};

/// A std::span that kernels may use.
template <class T>
struct Slice {
  [[nodiscard]] MULTIRUNG_ANYWHERE T* begin() const { return first; }
  [[nodiscard]] MULTIRUNG_ANYWHERE T* end() const { return last; }

  T* first;
  T* last;
};

template <class T>
using PerAxis = SmallArray<T, 3>;

/// A std::integral_constant that kernels may use.
template <int value>
struct Constant {
  MULTIRUNG_ANYWHERE constexpr operator int() const { return value; }
};

template <class T>
constexpr T infinite = std::numeric_limits<T>::infinity();
/// The least that is not subnormal.
constexpr float least_float = std::numeric_limits<float>::min();

template <class To, class From>
MULTIRUNG_KERNEL To same_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  std::memcpy(static_cast<void*>(&result), &value, sizeof result);
  return result;
}

// V is a number, or a vector of them.

template <class Mask, class V>
MULTIRUNG_KERNEL V choose(Mask mask, V where_set, V elsewhere) {
  return mask ? where_set : elsewhere;
}

/// `lanes` where the mask is set, and 0 elsewhere even if `lanes` is NaN there.
template <class Mask, class V>
MULTIRUNG_KERNEL V where(Mask mask, V lanes) {
  return choose(mask, lanes, V{});
}

/// b if either is NaN.
template <class V>
MULTIRUNG_KERNEL V larger(V a, V b) {
  return choose(a > b, a, b);
}

template <class V>
MULTIRUNG_KERNEL V smaller(V a, V b) {
  return choose(a < b, a, b);
}

template <class V>
MULTIRUNG_KERNEL V magnitude(V a) {
  return larger(a, -a);
}

template <class T>
MULTIRUNG_KERNEL void copy_values(const T* __restrict from, Index count, T* __restrict to) {
  for (Index i = 0; i < count; ++i) to[i] = from[i];
}

template <class T>
MULTIRUNG_KERNEL T* fill_values(T* to, Index count, T value) {
  for (Index i = 0; i < count; ++i) to[i] = value;
  return to;
}

/// The place of the lowest bit that is set. There must be one.
MULTIRUNG_KERNEL int lowest_bit(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __ffsll(bits) - 1;
#else
  return std::countr_zero(bits);
#endif
}

MULTIRUNG_KERNEL int count_bits(std::uint64_t bits) {
#ifdef __CUDA_ARCH__
  return __popcll(bits);
#else
  return std::popcount(bits);
#endif
}

MULTIRUNG_ANYWHERE constexpr Index round_up(Index value, Index multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// What a piece of work adds to the result of a loop. The pieces and their order never depend on the threads.

struct Sums : SmallArray<double, 5> {
  MULTIRUNG_ANYWHERE void operator+=(const Sums& part) {
    for (int i = 0; i < 5; ++i) items[i] += part[i];
  }
};

/// Of numbers that are at least 0.
struct Largest : SmallArray<double, 3> {
  MULTIRUNG_ANYWHERE void operator+=(const Largest& part) {
    for (int i = 0; i < 3; ++i) items[i] = larger(part[i], items[i]);
  }
};

template <class Result, class... Parameters>
Result result_of(Result (*)(Parameters...));

template <auto kernel>
using ResultOf = decltype(result_of(kernel));

}  // namespace multirung
