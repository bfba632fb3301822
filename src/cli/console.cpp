#include "cli/console.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <sstream>

namespace multirung::cli {
namespace {

constexpr std::string_view erase_line = "\r\033[K";
constexpr std::chrono::milliseconds progress_interval(100);

}  // namespace

std::string to_text(const Json& json) {
  // File names need not be UTF-8, but JSON must be.
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Failure Failure::of(const std::exception& error) {
  if (const auto* failure = dynamic_cast<const Failure*>(&error)) return *failure;
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return {Status::bad_input, "out of memory"};
  return {dynamic_cast<const ConvergenceError*>(&error) != nullptr ? Status::not_converged : Status::bad_input,
          error.what()};
}

Console::Console(bool wants_json) : wants_json_(wants_json), json_(std::make_shared<Json>(Json::object())) {}

void Console::say(std::string_view text) {
  erase_progress();
  if (!wants_json_) std::cout << text << (text.ends_with('\n') ? "" : "\n") << std::flush;
}

void Console::complain(std::string_view error) {
  erase_progress();
  std::cerr << "multirung: " << error << '\n';
}

void Console::report(const Report& report, bool with_profile, Json& fields) {
  say((std::ostringstream() << report).str());
  fields.update({{"reason", to_string(report.reason)},
                 {"iterations", report.iterations},
                 {"residual", report.residual},
                 {"error_estimate", report.error_estimate},
                 {"history", report.history},
                 {"fallback", report.fallback.empty() ? Json() : Json(report.fallback)},
                 {"warning", report.warning.empty() ? Json() : Json(report.warning)},
                 {"sealed_regions", report.sealed_regions},
                 {"removed_imbalance", report.removed_imbalance},
                 {"setup_seconds", report.setup_seconds},
                 {"solve_seconds", report.solve_seconds}});
  if (const auto [messages, bytes, reductions] = report.traffic; reductions > 0) {
    fields["traffic"] = {{"messages", messages}, {"bytes", bytes}, {"reductions", reductions}};
  }
  if (!with_profile) return;
  say(to_string(report.profile));
  Json& rows = fields["profile"] = Json::array();
  for (const Timing& row : report.profile) {
    rows.push_back(
        {{"level", row.level}, {"operation", row.operation}, {"calls", row.calls}, {"seconds", row.seconds}});
  }
}

void Console::progress(std::string_view line) {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_progress_ < progress_interval) return;
  last_progress_ = now;
  progress_shown_ = isatty(STDERR_FILENO) != 0;
  if (progress_shown_) std::cerr << erase_line << line;
}

Monitor Console::monitor() {
  return [this](const Progress& at) {
    progress(at.iteration == 0 ? "setting up"
                               : fmt::format("iteration {}, residual {:.1e}", at.iteration, at.residual));
  };
}

void Console::erase_progress() {
  if (std::exchange(progress_shown_, false)) std::cerr << erase_line;
}

int Console::finish(Status status, std::string_view error) {
  erase_progress();
  if (status != Status::done) {
    complain(error);
    json()["error"] = error;
  }
  if (wants_json_) std::cout << to_text(json());
  if (std::cout.rdbuf() != nullptr && !std::cout.flush() && status == Status::done) {
    complain("cannot write to standard output");
    status = Status::bad_input;
  }
  return static_cast<int>(status);
}

}  // namespace multirung::cli
