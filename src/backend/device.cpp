#include "backend/device.hpp"

#include <charconv>
#include <multirung/device.hpp>
#include <optional>
#include <utility>

#ifdef MULTIRUNG_CUDA
#include "backend/cuda/gpu.hpp"
#endif

namespace multirung {
namespace {

thread_local void* stream_of_thread = nullptr;

std::optional<int> number_in(const std::string& name) {
  if (name == "cuda") return std::nullopt;
  const std::string_view prefix = "cuda:";
  if (name.starts_with(prefix)) {
    int number = 0;
    const auto [end, error] = std::from_chars(&name[prefix.size()], name.data() + name.size(), number);
    if (error == std::errc{} && end == name.data() + name.size() && number >= 0) return number;
  }
  throw std::invalid_argument("device is '" + name + R"('; use "cpu", "cuda" or a numbered GPU such as "cuda:1")");
}

}  // namespace

StreamScope::StreamScope(void* stream) : outer_(std::exchange(stream_of_thread, stream)) {}
StreamScope::~StreamScope() { stream_of_thread = outer_; }

void* current_stream() { return stream_of_thread; }

std::shared_ptr<Device> open_device(const std::string& name) {
  if (name == "cpu") return nullptr;
  [[maybe_unused]] const std::optional<int> number = number_in(name);
#ifdef MULTIRUNG_CUDA
  return std::make_shared<cuda::Gpu>(number);
#else
  throw DeviceError("device is '" + name +
                    "', and this multirung was built without CUDA; build it with the CUDA toolkit and "
                    "-DMULTIRUNG_CUDA=ON (with pip, -C cmake.define.MULTIRUNG_CUDA=ON), or use \"cpu\"");
#endif
}

}  // namespace multirung
