#include <iomanip>
#include <multirung/report.hpp>
#include <ostream>
#include <sstream>

namespace multirung {
namespace {

std::string iterations_of(const Report& report) {
  return std::to_string(report.iterations) + (report.iterations == 1 ? " iteration" : " iterations");
}

std::string explain_failure(const Report& report) {
  std::ostringstream text;
  text << std::setprecision(2) << "no convergence after " << iterations_of(report) << " (" << to_string(report.reason)
       << "): the relative residual is " << report.residual << " and the estimated error " << report.error_estimate
       << (report.reason == Reason::max_iterations
               ? "; raise max_iterations or tol"
               : "; rounding prevents progress, so raise tol or narrow the range of the coefficients");
  if (!report.warning.empty()) text << "; " << report.warning;
  return text.str();
}

}  // namespace

std::string_view to_string(Reason reason) {
  switch (reason) {
    case Reason::converged: return "converged";
    case Reason::rounding_floor: return "rounding-floor";
    case Reason::max_iterations: return "max-iterations";
    case Reason::stalled: break;
  }
  return "stalled";
}

std::ostream& operator<<(std::ostream& out, const Report& report) {
  std::ostringstream text;
  text << std::setprecision(2) << to_string(report.reason) << " after " << iterations_of(report)
       << "\n  residual        " << report.residual << "\n  error estimate  " << report.error_estimate;
  if (!report.fallback.empty()) text << "\n  fallback        " << report.fallback;
  if (!report.warning.empty()) text << "\n  warning         " << report.warning;
  if (report.sealed_regions > 0) {
    text << "\n  sealed regions  " << report.sealed_regions << ", largest imbalance removed "
         << report.removed_imbalance;
  }
  text << std::fixed << "\n  time            " << 1e3 * report.setup_seconds << " ms set-up, "
       << 1e3 * report.solve_seconds << " ms solve";
  return out << text.str();
}

std::string to_string(std::span<const Timing> profile) {
  double total = 0;
  for (const Timing& timing : profile) total += timing.seconds;
  std::ostringstream text;
  text << "level  operation            calls         ms  share" << std::fixed;
  for (const Timing& timing : profile) {
    text << '\n'
         << std::setw(5) << timing.level << "  " << std::left << std::setw(18) << timing.operation << std::right
         << std::setw(8) << timing.calls << std::setprecision(3) << std::setw(11) << 1e3 * timing.seconds
         << std::setprecision(0) << std::setw(6) << 100 * timing.seconds / total << '%';
  }
  return text.str();
}

ConvergenceError::ConvergenceError(Result result, const std::string& context)
    : std::runtime_error(context + explain_failure(result)), result_(std::make_shared<Result>(std::move(result))) {}

}  // namespace multirung
