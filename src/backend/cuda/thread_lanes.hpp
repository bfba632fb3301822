// Lanes on a GPU: a few values in the registers of one thread, which it fetches in one access. A part of lanes.hpp,
// with the same operations as cpu_lanes.hpp.
#pragma once

#include <cmath>

namespace multirung::inline MULTIRUNG_ISA {

template <class T, int count>
struct alignas(sizeof(T) * count) Lanes {
  using Mask = Lanes<std::int32_t, count>;

  Lanes() = default;
  MULTIRUNG_KERNEL Lanes(T value) {
    for (T& own : values) own = value;
  }

  template <class OfLane>
  MULTIRUNG_KERNEL static Lanes from(const OfLane& of_lane) {
    Lanes result;
    for (int lane = 0; lane < count; ++lane) result.values[lane] = static_cast<T>(of_lane(lane));
    return result;
  }

  MULTIRUNG_KERNEL T operator[](int lane) const { return values[lane]; }
  MULTIRUNG_KERNEL Lanes operator-() const {
    return from([&](int i) { return -values[i]; });
  }
  MULTIRUNG_KERNEL void operator+=(Lanes other) { *this = *this + other; }

  // NOLINTBEGIN(bugprone-macro-parentheses): its arguments are a type and an operator
#define MULTIRUNG_LANEWISE(Result, sign)                                             \
  MULTIRUNG_KERNEL friend Result operator sign(Lanes a, Lanes b) {                   \
    Result result;                                                                   \
    for (int i = 0; i < count; ++i) result.values[i] = a.values[i] sign b.values[i]; \
    return result;                                                                   \
  }
  MULTIRUNG_LANEWISE(Lanes, +)
  MULTIRUNG_LANEWISE(Lanes, -)
  MULTIRUNG_LANEWISE(Lanes, *)
  MULTIRUNG_LANEWISE(Lanes, /)
  MULTIRUNG_LANEWISE(Lanes, &)
  MULTIRUNG_LANEWISE(Lanes, |)
  MULTIRUNG_LANEWISE(Lanes, ^)
  MULTIRUNG_LANEWISE(Lanes, <<)
  MULTIRUNG_LANEWISE(Lanes, >>)
  MULTIRUNG_LANEWISE(Mask, ==)
  MULTIRUNG_LANEWISE(Mask, !=)
  MULTIRUNG_LANEWISE(Mask, <)
  MULTIRUNG_LANEWISE(Mask, >)
  MULTIRUNG_LANEWISE(Mask, <=)
  MULTIRUNG_LANEWISE(Mask, >=)
#undef MULTIRUNG_LANEWISE
  // NOLINTEND(bugprone-macro-parentheses)

  MULTIRUNG_KERNEL friend Lanes choose(Mask mask, Lanes where_set, Lanes elsewhere) {
    for (int i = 0; i < count; ++i)
      where_set.values[i] = mask.values[i] != 0 ? where_set.values[i] : elsewhere.values[i];
    return where_set;
  }

  T values[count];
};

using Floats = Lanes<float, float_lanes>;
using Ints = Lanes<std::int32_t, float_lanes>;
using Doubles = Lanes<double, double_lanes>;
using Longs = Doubles::Mask;
using HalfFloats = Lanes<float, double_lanes>;

template <class V, class OfLane>
MULTIRUNG_KERNEL V lanes_of(const OfLane& of_lane) {
  return V::from(of_lane);
}

template <class To, class V>
MULTIRUNG_KERNEL To convert(V lanes) {
  return To::from([&](int lane) { return lanes[lane]; });
}

/// Doubles lie in natural order, and so never on a vector's boundary but by chance.
template <class V, class T>
MULTIRUNG_KERNEL V load(const T* from, Aligned aligned = Aligned::to_vector) {
  if constexpr (std::is_arithmetic_v<V>) {
    return *from;
  } else {
    if (aligned == Aligned::to_vector && !std::is_same_v<T, double>) return *reinterpret_cast<const V*>(from);
    return V::from([&](int lane) { return from[lane]; });
  }
}

template <class T, class V>
MULTIRUNG_KERNEL void store(T* to, V lanes) {
  *reinterpret_cast<V*>(to) = lanes;
}

/// Other threads run while one waits for memory.
template <int count, class T>
MULTIRUNG_KERNEL void prefetch(const T*) {}

template <int count, class Source, class T, int given>
MULTIRUNG_KERNEL auto shuffle(Lanes<T, given> a, Lanes<T, given> b) {
  return Lanes<T, count>::from(
      [&](int lane) { return Source::of(lane) < given ? a[Source::of(lane) % given] : b[Source::of(lane) % given]; });
}

MULTIRUNG_KERNEL Floats multiply_add(float a, Floats x, Floats y) {
  return Floats::from([&](int lane) { return fmaf(a, x[lane], y[lane]); });
}

template <class T>
MULTIRUNG_KERNEL Ints load_ints(const T* from, Aligned aligned) {
  return convert<Ints>(load<Lanes<T, float_lanes>>(from, aligned));
}

MULTIRUNG_KERNEL Longs load_longs(const std::uint8_t* from) {
  return Longs::from([&](int lane) { return from[lane]; });
}

MULTIRUNG_KERNEL Longs first_lanes(Index count) {
  return Longs::from([&](int lane) { return lane < count; });
}

MULTIRUNG_KERNEL bool is_whole_vector(const double* first, Index count) {
  return count >= double_lanes && reinterpret_cast<std::uintptr_t>(first) % sizeof(Doubles) == 0;
}

MULTIRUNG_KERNEL Doubles load_first(const double* from, Index count) {
  if (is_whole_vector(from, count)) return *reinterpret_cast<const Doubles*>(from);
  return Doubles::from([&](int lane) { return lane < count ? from[lane] : 0; });
}

MULTIRUNG_KERNEL void store_first(double* to, Index count, Doubles lanes) {
  if (is_whole_vector(to, count)) return store(to, lanes);
  for (int lane = 0; lane < double_lanes; ++lane) {
    if (lane < count) to[lane] = lanes[lane];
  }
}

MULTIRUNG_KERNEL Floats gather(const float* values, const std::int32_t* indices) {
  const Ints places = load<Ints>(indices);
  return Floats::from([&](int lane) { return values[places[lane]]; });
}

MULTIRUNG_KERNEL Doubles to_double(HalfFloats lanes) { return convert<Doubles>(lanes); }

template <int count>
MULTIRUNG_KERNEL bool any(Lanes<std::int32_t, count> mask) {
  std::int32_t all = 0;
  for (const std::int32_t lane : mask.values) all |= lane;
  return all != 0;
}

}  // namespace multirung::inline MULTIRUNG_ISA
