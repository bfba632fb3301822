// A check of the caller's options.
#pragma once

#include <stdexcept>
#include <string>

namespace multirung {

inline void require(bool holds, const std::string& complaint) {
  if (!holds) throw std::invalid_argument(complaint);
}

}  // namespace multirung
