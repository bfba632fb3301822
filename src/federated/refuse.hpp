// Bad input becomes std::invalid_argument.
#pragma once

#include <sstream>
#include <stdexcept>
#include <string>

namespace multirung::federated {

template <class... Parts>
std::string sentence(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  return text.str();
}

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw std::invalid_argument(sentence(parts...));
}

}  // namespace multirung::federated
