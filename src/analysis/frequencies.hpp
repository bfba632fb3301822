// What the experiments on the frequency principle share.
#pragma once

#include <multirung/analysis.hpp>

namespace multirung::analysis {

enum class Activation { hat, relu };

Activation parse_activation(const std::string& name);

/// The number of functions in a basis or a network.
void require_size(int size);

/// Has the steps up to `last` that are to be recorded, and as yet no amplitudes.
ErrorByFrequency start_record(std::vector<Index> frequencies, int last);
/// Likewise, for the frequencies 1 to `modes`.
ErrorByFrequency start_record(Index modes, int last);

}  // namespace multirung::analysis
