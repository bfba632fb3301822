// Access to values that other threads of the same loop may change. Nothing else is ordered by it.
#pragma once

#include <cstdint>

#include "backend/kernel.hpp"

namespace multirung {

#ifdef __CUDA_ARCH__

template <class T>
MULTIRUNG_KERNEL T peek(const T& shared) {
  return static_cast<const volatile T&>(shared);
}

template <class T>
MULTIRUNG_KERNEL void poke(T& shared, T value) {
  static_cast<volatile T&>(shared) = value;
}

MULTIRUNG_KERNEL bool set_if_zero(Index& shared, Index value) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(&shared), 0, value) == 0;
}

MULTIRUNG_KERNEL std::int32_t add_to(std::int32_t& shared, std::int32_t term) {
  return atomicAdd(&shared, term) + term;
}

#else

template <class T>
MULTIRUNG_KERNEL T peek(const T& shared) {
  return __atomic_load_n(&shared, __ATOMIC_RELAXED);
}

template <class T>
MULTIRUNG_KERNEL void poke(T& shared, T value) {
  __atomic_store_n(&shared, value, __ATOMIC_RELAXED);
}

/// Returns whether it was.
MULTIRUNG_KERNEL bool set_if_zero(Index& shared, Index value) {
  Index zero = 0;
  return __atomic_compare_exchange_n(&shared, &zero, value, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

/// Returns the sum.
MULTIRUNG_KERNEL std::int32_t add_to(std::int32_t& shared, std::int32_t term) {
  return __atomic_add_fetch(&shared, term, __ATOMIC_RELAXED);
}

#endif

}  // namespace multirung
