// What a solve tells its caller.
#pragma once

#include <iosfwd>
#include <memory>
#include <multirung/block.hpp>
#include <multirung/field.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace multirung {

/// Why the iteration stopped. The first two are successes.
enum class Reason {
  converged,       ///< The residual and the error estimate met the tolerance.
  rounding_floor,  ///< The error estimate met it, and the residual is as small as double precision allows.
  max_iterations,  ///< The allowed iterations ran out.
  stalled,         ///< Further iterations brought no gain.
};

/// "converged", "rounding-floor", "max-iterations" or "stalled". The text is static and ends in a null.
std::string_view to_string(Reason reason);

/// The time that one operation took on one level, where 0 is the finest.
struct Timing {
  int level = 0;
  std::string_view operation;
  Index calls = 0;
  double seconds = 0;
};

struct Report {
  [[nodiscard]] bool succeeded() const { return reason == Reason::converged || reason == Reason::rounding_floor; }

  Reason reason = Reason::converged;
  int iterations = 0;
  /// |b - A u| / |b| over the free cells, recomputed in double precision.
  double residual = 0;
  /// An estimate of |u - exact| / |u| over the free cells, where `exact` solves the discrete system.
  double error_estimate = 0;
  /// The relative residual at the start and after each iteration.
  std::vector<double> history;
  /// Empty, unless the chosen method or model could not finish. Then it says why, and the classical cycle went on.
  std::string fallback{};
  /// The number of regions with no fixed value and no c. The answer has zero mean in each.
  Index sealed_regions = 0;
  /// The largest |sum of sources| / sum of |sources| that was taken out of a sealed region.
  double removed_imbalance = 0;
  double setup_seconds = 0;
  double solve_seconds = 0;
  std::vector<Timing> profile;
  /// Empty, unless c makes the problem nearly resonant or under-resolved. The answer is then right for this grid, but
  /// may be far from that on a finer one.
  std::string warning{};
  /// Of this rank, during the solve.
  Traffic traffic{};
};

/// A few lines for people to read.
std::ostream& operator<<(std::ostream& out, const Report& report);

/// The profile as a table.
std::string to_string(std::span<const Timing> profile);

struct Result : Report {
  Shape shape;
  /// The answer in C order: `value` in fixed cells and 0 in void cells.
  std::vector<double> u;
};

/// The solve did not reach its tolerance.
class ConvergenceError : public std::runtime_error {
 public:
  /// `context` goes before the message.
  explicit ConvergenceError(Result result, const std::string& context = "");

  /// The report and the last iterate. If the solve wrote to the caller's array, the iterate is there and `u` is empty.
  [[nodiscard]] const Result& result() const { return *result_; }

 private:
  std::shared_ptr<const Result> result_;
};

/// The problem needs more memory than the process can have. The message states both amounts.
class TooLargeError : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace multirung
