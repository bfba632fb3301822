// A disc swings up and down in a channel's flow. Each step carries the velocity along itself, and then projects it:
// a pressure solve on the new geometry takes out its divergence.
//
//     projection [CELLS_ACROSS [STEPS [PICTURE.ppm]]]
#include <algorithm>
#include <cmath>
#include <fstream>
#include <iostream>
#include <multirung/multirung.hpp>
#include <string>
#include <vector>

namespace mr = multirung;
using mr::Index;

namespace {

/// Values at the points (row + origin[0], column + origin[1]). Lengths count in cells, and the inflow's speed is 1.
struct Grid {
  double& operator()(Index row, Index column) { return values[row * shape[1] + column]; }
  double operator()(Index row, Index column) const { return values[row * shape[1] + column]; }
  [[nodiscard]] mr::Field field() const { return {values.data(), shape}; }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index i = 0; i < shape.count(); ++i) visit(i / shape[1], i % shape[1]);
  }

  [[nodiscard]] std::array<double, 2> place(Index row, Index column) const {
    return {static_cast<double>(row) + origin[0], static_cast<double>(column) + origin[1]};
  }

  /// Bilinear interpolation.
  [[nodiscard]] double at(const std::array<double, 2>& point) const {
    const auto split = [&](int axis) {
      const double inside = std::clamp(point[axis] - origin[axis], 0.0, static_cast<double>(shape[axis]) - 1.001);
      return std::pair(static_cast<Index>(inside), inside - std::floor(inside));
    };
    const auto [row, down] = split(0);
    const auto [column, across] = split(1);
    const Grid& own = *this;
    return std::lerp(std::lerp(own(row, column), own(row, column + 1), across),
                     std::lerp(own(row + 1, column), own(row + 1, column + 1), across), down);
  }

  mr::Shape shape;
  std::array<double, 2> origin{0.5, 0.5};
  std::vector<double> values = std::vector<double>(shape.count());
};

class Flow {
 public:
  explicit Flow(Index n)
      : width_(static_cast<double>(n)),
        fluid_{{n, 3 * n}},
        velocity_{Grid{{n + 1, 3 * n}, {0, 0.5}}, Grid{{n, 3 * n + 1}, {0.5, 0}}},
        // The walls and the inlet fix the velocity, and the outlet the pressure.
        solver_({.shape = fluid_.shape, .sides = {mr::Neumann{}, {mr::Neumann{}, mr::Dirichlet{0}}}}) {
    std::ranges::fill(velocity_[1].values, 1);
  }

  /// Returns the iterations that the pressure took.
  int step(double time, double dt) {
    advect(dt);
    move_disc(time);
    solver_.update({.cells = fluid_.field()});
    source_.for_each([&](Index row, Index column) { source_(row, column) = -divergence(row, column); });
    solver_.solve_into(pressure_.values, {.f = source_.field(), .guess = pressure_.field()}, {}, report_);
    // The flux is -grad p, and is 0 on the faces of walls and of the disc.
    const mr::Flux flux = solver_.flux(pressure_.field());
    for (const int axis : {0, 1}) {
      std::vector<double>& speeds = velocity_[axis].values;
      std::ranges::transform(speeds, flux.faces[axis], speeds.begin(), std::plus());
    }
    return report_.iterations;
  }

  [[nodiscard]] double largest_divergence() const {
    double largest = 0;
    fluid_.for_each([&](Index row, Index column) {
      largest = std::max(largest, fluid_(row, column) * std::abs(divergence(row, column)));
    });
    return largest;
  }

  /// The vorticity, in red and blue.
  void draw(const std::string& path) const {
    std::ofstream out(path, std::ios::binary);
    out << "P6 " << fluid_.shape[1] << ' ' << fluid_.shape[0] << " 255\n";
    fluid_.for_each([&](Index row, Index column) {
      const auto [y, x] = fluid_.place(row, column);
      const double curl = velocity_[0].at({y, x + 0.5}) - velocity_[0].at({y, x - 0.5}) -
                          velocity_[1].at({y + 0.5, x}) + velocity_[1].at({y - 0.5, x});
      const double tint = std::tanh(curl * width_ / 25);
      for (const double light : {1 + std::min(tint, 0.0), 1 - 0.8 * std::abs(tint), 1 - std::max(tint, 0.0)}) {
        out.put(static_cast<char>(static_cast<int>(fluid_(row, column) > 0 ? 255 * light : 60)));
      }
    });
  }

 private:
  [[nodiscard]] double divergence(Index row, Index column) const {
    return velocity_[0](row + 1, column) - velocity_[0](row, column) + velocity_[1](row, column + 1) -
           velocity_[1](row, column);
  }

  /// Each face takes the velocity from where its fluid was a step ago.
  void advect(double dt) {
    const std::array<Grid, 2> before = velocity_;
    for (const int axis : {0, 1}) {
      before[axis].for_each([&](Index row, Index column) {
        const bool is_held = axis == 0 ? row == 0 || row == fluid_.shape[0] : column == 0;
        const auto [y, x] = before[axis].place(row, column);
        if (!is_held)
          velocity_[axis](row, column) =
              before[axis].at({y - dt * before[0].at({y, x}), x - dt * before[1].at({y, x})});
      });
    }
  }

  void move_disc(double time) {
    const double phase = 7 * time / width_;
    const double speed = 0.35 * std::cos(phase);
    fluid_.for_each([&](Index row, Index column) {
      const auto [y, x] = fluid_.place(row, column);
      fluid_(row, column) = std::hypot(y / width_ - 0.5 - 0.05 * std::sin(phase), x / width_ - 0.5) > 0.09 ? 1 : 0;
      if (fluid_(row, column) > 0) return;
      velocity_[0](row, column) = velocity_[0](row + 1, column) = speed;
      velocity_[1](row, column) = velocity_[1](row, column + 1) = 0;
    });
  }

  double width_;
  Grid fluid_;
  std::array<Grid, 2> velocity_;  ///< On the faces across each axis.
  Grid pressure_{fluid_.shape};
  Grid source_{fluid_.shape};
  mr::Solver solver_;
  mr::Report report_;
};

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  Flow flow(arguments.empty() ? 256 : std::stoi(arguments[0]));
  const int steps = arguments.size() < 2 ? 600 : std::stoi(arguments[1]);
  constexpr double dt = 1.5;
  int iterations = 0;
  double divergence = 0;
  for (int step = 0; step < steps; ++step) {
    iterations += flow.step(step * dt, dt);
    divergence = std::max(divergence, flow.largest_divergence());
  }
  std::cout << steps << " steps took " << iterations << " iterations; the largest divergence left was " << divergence
            << '\n';
  if (arguments.size() > 2) flow.draw(arguments[2]);
  return divergence < 1e-6 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
