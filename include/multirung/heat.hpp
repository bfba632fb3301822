// Heat conduction: rho du/dt = div(k grad u) - c u + f.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <multirung/flux.hpp>
#include <multirung/solver.hpp>
#include <span>
#include <string>
#include <vector>

namespace multirung {

/// What drives the heat at one time.
struct Forcing {
  Field f{};
  /// u in the fixed cells.
  Field value{};
  /// If not empty, they replace the problem's from then on. New values cost little; a new kind or a new Robin h costs a
  /// set-up.
  std::vector<Sides> sides{};
};

/// Gives the forcing at a time within the step, or a few roundings before its end. The arrays that it views must last
/// until its next call.
using ForcingAt = std::function<Forcing(double time)>;

struct HeatOptions {
  /// The length of a step.
  double dt = 0;
  /// The heat capacity of a unit of volume. It must be positive in free cells.
  Field rho = 1.0;
  /// u at the start.
  Field initial{};
  /// The time at the start.
  double time = 0;
  /// "sdirk2", which is L-stable and of second order, or "backward-euler".
  std::string scheme = "sdirk2";
  SetupOptions setup{};
  /// For each solve within a step.
  SolveOptions solve{};
  /// u in the fixed cells until the first step, in place of `initial`.
  std::optional<Field> initial_value{};
};

struct HeatStep {
  /// At its end.
  double time = 0;
  int solves = 0;
  /// Of all its solves together.
  int iterations = 0;
  /// Whether the second-order step would have rung, so that short steps of backward Euler took its place.
  bool damped = false;
};

/// u and the time are its whole state: a run that starts from them goes on with the same bits.
class Heat {
 public:
  /// It keeps no view of any array. `problem.shape` is needed only if no array gives it.
  Heat(const Problem& problem, const HeatOptions& options);
  Heat(Heat&& other) noexcept;
  Heat& operator=(Heat&& other) noexcept;
  ~Heat();

  /// Takes a step of dt, or a shorter one that ends at `until`. If it throws, nothing has changed.
  HeatStep step(const ForcingAt& forcing, double until = std::numeric_limits<double>::infinity());
  /// The same, under a forcing that does not vary.
  HeatStep step(const Forcing& forcing = {}, double until = std::numeric_limits<double>::infinity());

  /// For the steps from now on. It costs a set-up.
  void set_dt(double dt);

  [[nodiscard]] const Shape& shape() const;
  [[nodiscard]] double time() const;
  /// On the host, in C order, with 0 in void cells. Valid until the next step.
  [[nodiscard]] std::span<const double> u() const;
  /// The same, into an array that may lie on the GPU.
  void copy_u(std::span<double> to) const;
  /// The sum over the free cells of rho u times the cell's volume.
  [[nodiscard]] double content() const;
  /// Under the side conditions that the last step ended with.
  [[nodiscard]] Flux flux() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace multirung
