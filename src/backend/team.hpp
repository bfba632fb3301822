// Who does the work, and where its arrays lie.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <span>

#include "backend/cells.hpp"
#include "backend/function_ref.hpp"
#include "backend/memory.hpp"
#include "backend/ranks/ranks.hpp"

namespace multirung {

/// An array as it is seen from the host or from a device: itself if it lies there, and else a copy.
template <class T>
struct Mirror {
  const T& operator[](Index i) const { return data[i]; }

  const T* data = nullptr;
  Buffer<T> copy{};
};

/// A team of threads, perhaps with a GPU. Its arrays lie on the GPU if it has one, and loops.hpp runs kernels there.
/// The loops below always run on the threads. Results must never depend on their number.
///
/// It may be one of several ranks' teams. The loops of loops.hpp then return totals over all ranks, and those below do
/// not.
class Team {
 public:
  /// 0 asks for OpenMP's default.
  explicit Team(int threads, Spares* spares = nullptr, std::shared_ptr<Device> device = {}, Ranks ranks = {});

  [[nodiscard]] int size() const { return size_; }
  [[nodiscard]] Device* device() const { return device_.get(); }
  [[nodiscard]] const Ranks& ranks() const { return ranks_; }
  /// As `Ranks::among`.
  [[nodiscard]] Team among(std::vector<int> members) const;

  /// Runs a loop, and adds up over the ranks what it returns, if anything.
  template <class Loop>
  auto in_total(const Loop& loop) const {
    if constexpr (std::is_void_v<decltype(loop())>) {
      loop();
    } else {
      return ranks_.total(loop());
    }
  }

  /// The threads alone.
  [[nodiscard]] Team host() const { return Team(size_, spares_); }
  [[nodiscard]] bool can_reach(const void* address) const { return !device_ || device_->holds(address); }

  /// For an array whose size is likely to be asked for again. Call it from outside any job.
  template <class T>
  [[nodiscard]] Buffer<T> allocate(Index size) const {
    return Buffer<T>(size, spares_, device());
  }

  /// For one whose size is not.
  template <class T>
  [[nodiscard]] Buffer<T> allocate_once(Index size) const {
    return Buffer<T>(size, nullptr, device());
  }

  /// Either array may be the team's or the host's.
  template <class T>
  void copy(const T* from, Index count, T* to) const {
    copy_bytes(from, count * Index{sizeof(T)}, to);
  }

  void clear(float* first, Index count) const;

  /// A copy on the host of an array of the team's.
  template <class T>
  [[nodiscard]] Buffer<T> copy_to_host(const Buffer<T>& array) const {
    return array.size() > 0 ? copy_into(Buffer<T>(array.size()), array.data()) : Buffer<T>();
  }

  /// An array of the host's, for the team's kernels.
  template <class T>
  [[nodiscard]] Mirror<T> show(std::span<const T> on_host) const {
    return device_ ? mirror(copy_into(allocate<T>(std::ssize(on_host)), on_host.data())) : Mirror<T>{on_host.data()};
  }

  /// An array of the team's, for the host.
  template <class T>
  [[nodiscard]] Mirror<T> fetch(const Buffer<T>& array) const {
    return device_ ? mirror(copy_to_host(array)) : Mirror<T>{array.data()};
  }

  /// Until the kernels are done.
  void wait() const {
    if (device_) device_->wait();
  }

  /// How many threads are worth waking for `work` cells.
  [[nodiscard]] int parts_for(Index work) const {
    constexpr Index least_work = 16384;
    return static_cast<int>(std::clamp<Index>(work / least_work, 1, size_));
  }

  /// Calls `job(part)` for each part, on a thread each, with subnormal numbers flushed to zero. If jobs throw, the
  /// exception of the first of them is thrown again here.
  static void run(int parts, FunctionRef<void(int)> job);

  /// Cuts [0, count) into ranges, calls `job(begin, end)` for each, and adds up what they return, if anything. An item
  /// is worth `cost` cells.
  template <class Job>
  auto share(Index count, Index cost, const Job& job) const {
    return spread(count, cost, [&](Index begin, Index end, int) { return job(begin, end); });
  }

  /// Likewise, and calls `job(segment)` for each row of a box.
  template <class Job>
  auto share_rows(const Triple& box, const Job& job) const {
    using Outcome = decltype(job(Segment{}));
    const Index pitch = round_up(box[2] + 1, 16);  // No two threads write to one cache line.
    const Buffer<double> rooms(parts_for(box[0] * box[1] * box[2]) * pitch, spares_);
    return spread(box[0] * box[1], box[2], [&](Index begin, Index end, int thread) {
      [[maybe_unused]] std::conditional_t<std::is_void_v<Outcome>, int, Outcome> result{};
      if (begin == end) return static_cast<Outcome>(result);
      Segment cells{{begin / box[1], begin % box[1], 0}, box[2], &rooms[thread * pitch]};
      for (Index row = begin; row < end; ++row) {
        if constexpr (std::is_void_v<Outcome>) {
          job(cells);
        } else {
          result += job(cells);
        }
        if (++cells.first[1] == box[1]) cells.first = {cells.first[0] + 1, 0, 0};
      }
      return static_cast<Outcome>(result);
    });
  }

  /// Calls `job(item, thread)` for each item, as threads come free. A job that throws ends the dealing.
  void deal(Index count, FunctionRef<void(Index, int)> job) const;

 private:
  void copy_bytes(const void* from, Index count, void* to) const;

  template <class T>
  [[nodiscard]] Buffer<T> copy_into(Buffer<T> to, const T* from) const {
    copy(from, to.size(), to.data());
    return to;
  }

  template <class T>
  static Mirror<T> mirror(Buffer<T> copy) {
    return {copy.data(), std::move(copy)};
  }

  /// Calls `job(begin, end, thread)`.
  template <class Job>
  auto spread(Index count, Index cost, const Job& job) const {
    using Outcome = decltype(job(0, 0, 0));
    const int parts = parts_for(count * cost);
    if constexpr (std::is_void_v<Outcome>) {
      run(parts, [&](int part) { job(count * part / parts, count * (part + 1) / parts, part); });
    } else {
      constexpr Index most_pieces = 256;
      const Index pieces = std::clamp<Index>(count * cost / 8192, 1, most_pieces);
      std::array<Outcome, most_pieces> of_piece;
      run(parts, [&](int part) {
        for (Index piece = pieces * part / parts; piece < pieces * (part + 1) / parts; ++piece) {
          of_piece[piece] = job(count * piece / pieces, count * (piece + 1) / pieces, part);
        }
      });
      Outcome result{};
      for (Index piece = 0; piece < pieces; ++piece) result += of_piece[piece];
      return result;
    }
  }

  int size_ = 1;
  Spares* spares_;
  std::shared_ptr<Device> device_;
  Ranks ranks_;
};

}  // namespace multirung
