// All that the program prints: text for people or one JSON object for programs, and progress on a terminal.
#pragma once

#include <chrono>
#include <memory>
#include <multirung/solver.hpp>
#include <nlohmann/json_fwd.hpp>
#include <stdexcept>
#include <string_view>

namespace multirung::cli {

using Json = nlohmann::ordered_json;

/// On one line. Infinity and NaN become null.
std::string to_text(const Json& json);

enum class Status { done = 0, not_converged = 1, bad_input = 2 };

/// What the user is told of an error, and the exit status that goes with it.
struct Failure : std::runtime_error {
  Failure(Status exit_status, const std::string& message) : std::runtime_error(message), status(exit_status) {}
  static Failure of(const std::exception& error);

  Status status;
};

class Console {
 public:
  explicit Console(bool wants_json);

  [[nodiscard]] bool wants_json() const { return wants_json_; }

  /// Prints a line or several, unless JSON was asked for.
  void say(std::string_view text);
  /// Prints an error on standard error.
  void complain(std::string_view error);
  /// The object that `finish` prints, if JSON was asked for.
  Json& json() { return *json_; }
  /// Says the report, and puts its fields in the object under the names of the Python attributes.
  void report(const Report& report, bool with_profile) { this->report(report, with_profile, json()); }
  void report(const Report& report, bool with_profile, Json& fields);

  /// Keeps a line of progress on standard error, if that is a terminal.
  void progress(std::string_view line);
  /// Shows a solve's progress so. It must not outlive the console.
  Monitor monitor();

  /// Prints any error and the object. Returns the exit status.
  int finish(Status status, std::string_view error = {});

 private:
  void erase_progress();

  bool wants_json_;
  std::shared_ptr<Json> json_;
  std::chrono::steady_clock::time_point last_progress_ = std::chrono::steady_clock::now();
  bool progress_shown_ = false;
};

}  // namespace multirung::cli
