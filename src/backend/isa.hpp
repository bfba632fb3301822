// Run-time choice among the instruction sets that the passes are compiled for.
#pragma once

#include <string_view>

namespace multirung {

class Team;

enum class Isa { portable, avx2, avx512, gpu };

/// The widest set that the processor has and MULTIRUNG_SIMD allows.
Isa selected_isa();

std::string_view to_string(Isa isa);

/// `Passes` is an interface whose one source file is compiled once for each set. Each compilation specialises this.
template <class Passes, Isa isa>
const Passes& compiled_for();

/// For passes that run only on the CPU.
template <class Passes>
const Passes& dispatch() {
#ifdef MULTIRUNG_X86
  if (selected_isa() == Isa::avx512) return compiled_for<Passes, Isa::avx512>();
  if (selected_isa() == Isa::avx2) return compiled_for<Passes, Isa::avx2>();
#endif
  return compiled_for<Passes, Isa::portable>();
}

/// For those that run on a GPU too. Each is listed in dispatch.cpp.
template <class Passes>
const Passes& dispatch(const Team& team);

}  // namespace multirung
