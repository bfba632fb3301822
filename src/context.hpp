// A refusal gains its place on the way out, and keeps its kind.
#pragma once

#include <multirung/device.hpp>
#include <multirung/report.hpp>
#include <string>

namespace multirung {

[[noreturn]] inline void throw_within(const std::string& context, const std::invalid_argument& error) {
  const std::string message = context + error.what();
  if (dynamic_cast<const DeviceError*>(&error) != nullptr) throw DeviceError(message);
  if (dynamic_cast<const TooLargeError*>(&error) != nullptr) throw TooLargeError(message);
  throw std::invalid_argument(message);
}

}  // namespace multirung
