// Work on a GPU. With the device "cuda", any array that is passed to the library may lie on that GPU or on the host.
#pragma once

#include <stdexcept>

namespace multirung {

/// The GPU cannot be used, or has failed. The message says what is needed.
class DeviceError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// While it lives, this thread's calls queue their work on a cudaStream_t in place of the default stream. So they read
/// their arrays after earlier work on that stream has written them. A call returns when its work is done.
class StreamScope {
 public:
  explicit StreamScope(void* stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  void* outer_;
};

}  // namespace multirung
