#include "backend/team.hpp"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#include <pthread.h>
#endif
#ifdef __SSE2__
#include <xmmintrin.h>
#endif

namespace multirung {
namespace {

/// A correction decays into subnormal numbers far from its source, and x86 computes with those a hundred times slower.
class FlushSubnormals {
#ifdef __SSE2__
 public:
  FlushSubnormals() { _mm_setcsr(flushing_with_no_traps); }
  ~FlushSubnormals() { _mm_setcsr(saved_); }
  FlushSubnormals(const FlushSubnormals&) = delete;
  FlushSubnormals& operator=(const FlushSubnormals&) = delete;

 private:
  // Kernels divide by zero in lanes that they then discard, so a caller's floating-point traps are masked too.
  static constexpr unsigned flushing_with_no_traps = 0x9FC0;
  unsigned saved_ = _mm_getcsr();
#endif
};

}  // namespace

Team::Team(int threads, Spares* spares, std::shared_ptr<Device> device, Ranks ranks)
    : spares_(spares), device_(std::move(device)), ranks_(std::move(ranks)) {
  if (device_ && ranks_.are_several())
    throw std::invalid_argument("several ranks cannot use GPUs; use the device \"cpu\"");
  constexpr int most_threads = 1024;
  if (threads < 0 || threads > most_threads) {
    throw std::invalid_argument("threads is " + std::to_string(threads) + "; use 1 to 1024, or leave it out");
  }
#ifdef _OPENMP
  // A forked child has none of the pool's threads and would wait for them for ever, so the pool is ended first.
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
  size_ = threads > 0 ? threads : omp_get_max_threads();
  // Ranks that are bound to no cores of their own would each start a thread for every core.
  if (threads == 0 && ranks_.on_machine() > 1 && std::getenv("OMP_NUM_THREADS") == nullptr) {
    size_ = std::clamp(static_cast<int>(std::thread::hardware_concurrency()) / ranks_.on_machine(), 1, size_);
  }
#endif
}

Team Team::among(std::vector<int> members) const {
  Team some = *this;
  some.ranks_ = ranks_.among(std::move(members));
  return some;
}

void Team::deal(Index count, FunctionRef<void(Index, int)> job) const {
  std::atomic<Index> next = 0;
  run(static_cast<int>(std::clamp<Index>(count, 1, size_)), [&](int thread) {
    try {
      for (Index item = next++; item < count; item = next++) job(item, thread);
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void Team::copy_bytes(const void* from, Index count, void* to) const {
  if (device_) return device_->copy(from, count, to);
  share(count / 8 + 1, 1, [&](Index begin, Index end) {
    std::copy(static_cast<const std::byte*>(from) + 8 * begin,
              static_cast<const std::byte*>(from) + std::min(8 * end, count), static_cast<std::byte*>(to) + 8 * begin);
  });
}

void Team::clear(float* first, Index count) const {
  if (device_) return device_->clear(first, count * sizeof(float));
  share(count, 1, [=](Index begin, Index end) { std::fill(first + begin, first + end, 0); });
}

void Team::run(int parts, FunctionRef<void(int)> job) {
  if (parts == 1) {
    [[maybe_unused]] const FlushSubnormals guard;
    job(0);
    return;
  }
  std::exception_ptr failure;
  int failed_part = parts;
  std::mutex mutex;
#pragma omp parallel for num_threads(parts) schedule(static)
  for (int part = 0; part < parts; ++part) {
    [[maybe_unused]] const FlushSubnormals guard;
    try {
      job(part);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (part < failed_part) {
        failed_part = part;
        failure = std::current_exception();
      }
    }
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace multirung
