// Time by level and operation.
#pragma once

#include <chrono>
#include <multirung/report.hpp>
#include <string_view>
#include <vector>

namespace multirung {

class Stopwatch {
 public:
  [[nodiscard]] double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

class Profile {
 public:
  /// Room for so many is made at once, so that a solve which does something new need not allocate.
  static constexpr std::size_t usual_rows = 128;
  Profile() { timings_.reserve(usual_rows); }

  /// Charges the time from now to the end of its scope to an operation, whose name must be static.
  class Scope {
   public:
    Scope(Profile& profile, int level, std::string_view operation) : profile_(profile), timing_{level, operation, 1} {}
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Profile& profile_;
    Timing timing_;
    Stopwatch stopwatch_;
  };

  [[nodiscard]] Scope time(int level, std::string_view operation) { return {*this, level, operation}; }

  /// By level, and within a level in the order of first use.
  [[nodiscard]] const std::vector<Timing>& timings() const { return timings_; }

 private:
  std::vector<Timing> timings_;
};

}  // namespace multirung
