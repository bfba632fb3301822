#include "backend/isa.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace multirung {
namespace {

Isa widest_supported() {
#ifdef MULTIRUNG_X86
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Isa::portable;
  const bool avx512 = __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
                      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  return avx512 ? Isa::avx512 : Isa::avx2;
#else
  return Isa::portable;
#endif
}

Isa widest_allowed() {
  const char* name = std::getenv("MULTIRUNG_SIMD");  // NOLINT(concurrency-mt-unsafe): the library never sets one
  if (name == nullptr || *name == '\0') return Isa::avx512;
  for (const Isa isa : {Isa::portable, Isa::avx2, Isa::avx512}) {
    if (to_string(isa) == name) return isa;
  }
  throw std::invalid_argument("MULTIRUNG_SIMD is '" + std::string(name) + "'; use portable, avx2 or avx512");
}

}  // namespace

Isa selected_isa() {
  static const Isa selected = std::min(widest_supported(), widest_allowed());
  return selected;
}

std::string_view to_string(Isa isa) {
  switch (isa) {
    case Isa::avx512: return "avx512";
    case Isa::avx2: return "avx2";
    case Isa::gpu: return "gpu";
    case Isa::portable: break;
  }
  return "portable";
}

}  // namespace multirung
