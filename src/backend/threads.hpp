// Loops over threads.
#pragma once

#include <algorithm>
#include <array>
#include <multirung/field.hpp>

#include "backend/cells.hpp"
#include "backend/memory.hpp"

namespace multirung {

/// A reference to something callable, which must outlive it.
template <class Signature>
class FunctionRef;

template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* target, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(target))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(callable_, arguments...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

/// What a piece of work adds to the sums of a pass. The pieces and their order never depend on the threads.
struct Sums : std::array<double, 5> {
  void operator+=(const Sums& part) {
    for (std::size_t i = 0; i < size(); ++i) (*this)[i] += part[i];
  }
};

/// A team of threads, and the memory that they work in. Results must never depend on its size.
class Team {
 public:
  /// 0 asks for OpenMP's default.
  explicit Team(int threads, Spares* spares = nullptr);

  /// For an array whose size is likely to be asked for again. Call it from outside any job.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(Index size) const {
    return Buffer<T>(size, spares_);
  }

  [[nodiscard]] int size() const { return size_; }

  /// How many threads are worth waking for `work` cells.
  [[nodiscard]] int parts_for(Index work) const {
    constexpr Index least_work = 16384;
    return static_cast<int>(std::clamp<Index>(work / least_work, 1, size_));
  }

  /// Calls `job(part)` for each part, on a thread each, with subnormal numbers flushed to zero. If jobs throw, the
  /// exception of the first of them is thrown again here.
  static void run(int parts, FunctionRef<void(int)> job);

  /// Cuts [0, count) into ranges, and calls `job(begin, end)` for each. An item is worth `cost` cells.
  template <class Job>
  void share(Index count, Index cost, const Job& job) const {
    const int parts = parts_for(count * cost);
    run(parts, [&](int part) { job(count * part / parts, count * (part + 1) / parts); });
  }

  /// Likewise, and adds up what the jobs return.
  [[nodiscard]] Sums sum(Index count, Index cost, FunctionRef<Sums(Index, Index)> job) const;

  /// Calls `job(k, j, room)` for each row of a box. `room` is the thread's own, and has the length of a row.
  void share_rows(const Triple& box, FunctionRef<void(Index, Index, double*)> job) const;

  /// Calls `job(item, thread)` for each item, as threads come free. A job that throws ends the dealing.
  void deal(Index count, FunctionRef<void(Index, int)> job) const;

 private:
  int size_ = 1;
  Spares* spares_;
};

}  // namespace multirung
