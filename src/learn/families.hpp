// The built-in problems that a cycle is trained on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "learn/made_problem.hpp"
#include "learn/random.hpp"

namespace multirung {

std::vector<std::string> cycle_families();

/// Throws std::invalid_argument for an unknown name. The size is random unless it is given.
MadeProblem make_family(const std::string& name, std::optional<int> size, Random& random);

}  // namespace multirung
