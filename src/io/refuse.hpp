// Bad input becomes std::invalid_argument, whose message gains its place on the way out.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace multirung::io {

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw std::invalid_argument(fmt::format(message, std::forward<Args>(args)...));
}

/// Returns `action()`, and puts "place: " before any refusal that it raises.
template <class Action>
auto within(std::string_view place, const Action& action) {
  try {
    return action();
  } catch (const std::invalid_argument& error) {
    refuse("{}: {}", place, error.what());
  }
}

}  // namespace multirung::io
