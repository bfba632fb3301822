#include "iterate/profile.hpp"

#include <algorithm>

namespace multirung {

Profile::Scope::~Scope() {
  timing_.seconds = stopwatch_.seconds();
  auto& timings = profile_.timings_;
  const auto entry = std::ranges::find_if(timings, [&](const Timing& other) {
    return other.level > timing_.level || (other.level == timing_.level && other.operation == timing_.operation);
  });
  if (entry == timings.end() || entry->level != timing_.level) {
    timings.insert(entry, timing_);
    return;
  }
  ++entry->calls;
  entry->seconds += timing_.seconds;
}

}  // namespace multirung
