// A GPU, as all but its launches see it.
#pragma once

#include <functional>
#include <memory>
#include <multirung/field.hpp>
#include <string>

#include "backend/function_ref.hpp"

namespace multirung {

/// Work is queued on the calling thread's stream, and done in order. A device serves one thread at a time.
class Device {
 public:
  using Free = void (*)(void*);

  virtual ~Device() = default;

  /// Throws TooLargeError if the work on a grid can never have so much memory. Later refusals quote the need.
  virtual void require_memory(double bytes, const Shape& grid) = 0;
  [[nodiscard]] virtual double total_memory() const = 0;
  [[nodiscard]] virtual void* allocate(std::size_t bytes) = 0;
  /// It may be called after the device has gone.
  [[nodiscard]] virtual Free freeing() const = 0;

  /// Whether an address is in its memory. Throws if it is in another GPU's.
  [[nodiscard]] virtual bool holds(const void* address) const = 0;
  virtual void clear(void* first, std::size_t bytes) = 0;
  /// From and to anywhere. It waits until that is done.
  virtual void copy(const void* from, std::size_t bytes, void* to) = 0;
  /// Until all work is done, except in a recording.
  virtual void wait() = 0;

  /// Returns a function that queues, as one launch, all that `job` would. The job may launch and clear, and no more.
  [[nodiscard]] virtual std::function<void()> record(FunctionRef<void()> job) = 0;
};

/// From "cpu", which gives none, "cuda" or "cuda:N". Throws DeviceError if that GPU cannot be used.
std::shared_ptr<Device> open_device(const std::string& name);

/// That of the thread's innermost StreamScope.
void* current_stream();

}  // namespace multirung
