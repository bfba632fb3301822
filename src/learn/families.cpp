#include "learn/families.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include "grid_solver.hpp"

namespace multirung {
namespace {

/// Noise of unit variance, blurred over about `width` cells by repeated three-point means.
std::vector<double> smooth_noise(const MadeProblem& made, double width, Random& random) {
  std::vector<double> field(made.cells.size());
  std::ranges::generate(field, [&] { return random.normal(); });
  const auto size = std::ssize(field);
  for (const Index stride : {made.extents[1] * made.extents[2], made.extents[1] > 1 ? made.extents[2] : 0, Index{1}}) {
    for (int pass = 0; pass < 1.5 * width * width && stride > 0; ++pass) {
      const std::vector<double> old = field;
      for (Index i = 0; i < size; ++i) {
        field[i] = (old[i >= stride ? i - stride : i] + old[i] + old[i + stride < size ? i + stride : i]) / 3;
      }
    }
  }
  const double deviation =
      std::sqrt(std::inner_product(field.begin(), field.end(), field.begin(), 0.0) / static_cast<double>(size));
  for (double& value : field) value /= deviation;
  return field;
}

template <class Mark>
void add_balls(MadeProblem& made, int count, Random& random, const Mark& mark) {
  const auto n = static_cast<double>(made.extents[0]);
  for (int ball = 0; ball < count; ++ball) {
    std::array<double, 3> centre{};
    for (double& place : centre) place = n * random.between(0.1, 0.9);
    const double radius = n * random.between(0.03, 0.12);
    const double value = random.between(-1, 1);
    for_each_cell(made.extents, [&](const Triple& cell) {
      if (made.squared_distance(cell, centre) < radius * radius) mark(cell, value);
    });
  }
}

/// Rough and smooth sources, of a strength from far below that of held values to far above.
void add_sources(MadeProblem& made, Random& random) {
  const double strength = std::pow(10, random.between(-4, 0));
  made.f = smooth_noise(made, 4, random);
  for (double& f : made.f) f = strength * (f + random.normal());
}

void box(MadeProblem& made, Random& random) {
  add_sources(made, random);
  made.fix_rim([&](Index) { return random.between(-1, 1); });
}

void electrodes(MadeProblem& made, Random& random) {
  box(made, random);
  add_balls(made, 4, random, [&](const Triple& cell, double value) { made.fix(cell, value); });
}

void heat(MadeProblem& made, Random& random) {
  electrodes(made, random);
  made.c = std::pow(10, random.between(-3, -1));
}

void sides(MadeProblem& made, Random& random) {
  add_sources(made, random);
  const std::array<Sides, 3> kinds{Neumann{}, Periodic{}, Dirichlet{}};
  for (int axis = 0; axis < made.shape.rank(); ++axis) made.sides.push_back(kinds[random.whole(0, 3)]);
}

/// Solid obstacles under a free surface.
void tank(MadeProblem& made, Random& random) {
  std::ranges::generate(made.f, [&] { return random.normal(); });
  const auto n = static_cast<double>(made.extents[0]);
  const double level = random.between(0.6, 0.85);
  for_each_cell(made.extents, [&](const Triple& cell) {
    const double wave = 0.1 * std::sin(6 * static_cast<double>(cell[2] + (cell[1] >> 1)) / n);
    if (static_cast<double>(cell[0]) > n * (level + wave)) made.fix(cell, 0);
  });
  add_balls(made, 10, random, [&](const Triple& cell, double) { made.cells[made.at(cell)] = void_cell; });
}

/// A flow along axis 0, through a medium whose k follows from smooth noise.
template <class Conductivity>
void through(MadeProblem& made, Random& random, const Conductivity& conductivity) {
  made.k = smooth_noise(made, random.between(2, 4), random);
  std::ranges::transform(made.k, made.k.begin(), conductivity);
  made.sides.assign(made.shape.rank(), Neumann{});
  made.sides[0] = {Dirichlet{1}, Dirichlet{0}};
}

void pores(MadeProblem& made, Random& random) {
  // A plane needs more pores than a solid before they join up.
  const double limit = random.between(-0.7, -0.2) + (made.shape.rank() == 2 ? 0.9 : 0);
  through(made, random, [=](double noise) { return noise < limit ? 1 : 0; });
  std::ranges::copy(made.k, made.cells.begin());
  made.k.clear();
}

void composite(MadeProblem& made, Random& random) {
  through(made, random, [k = std::pow(10, random.between(2, 6))](double noise) { return noise < -0.5 ? k : 1; });
}

void strata(MadeProblem& made, Random& random) {
  through(made, random, [spread = random.between(1, 2)](double noise) { return std::exp(spread * noise); });
  made.spacing.assign(made.shape.rank(), random.between(3, 12));
  made.spacing[random.whole(0, made.shape.rank())] = 1;
}

struct Family {
  std::string_view name;
  void (*fill)(MadeProblem&, Random&);
  /// The least usual size. A V-cycle's errors add up level by level, so its weights must be learned on many levels.
  int size;
};

constexpr std::array<Family, 15> every_family{{{"box-2d", box, 700},
                                               {"electrodes-2d", electrodes, 900},
                                               {"heat-2d", heat, 400},
                                               {"sides-2d", sides, 700},
                                               {"tank-2d", tank, 500},
                                               {"pores-2d", pores, 300},
                                               {"strata-2d", strata, 300},
                                               {"composite-2d", composite, 300},
                                               {"box-3d", box, 100},
                                               {"electrodes-3d", electrodes, 80},
                                               {"sides-3d", sides, 72},
                                               {"tank-3d", tank, 100},
                                               {"pores-3d", pores, 80},
                                               {"composite-3d", composite, 52},
                                               {"strata-3d", strata, 52}}};

}  // namespace

std::vector<std::string> cycle_families() {
  std::vector<std::string> names(every_family.size());
  std::ranges::transform(every_family, names.begin(), [](const Family& family) { return family.name; });
  return names;
}

MadeProblem make_family(const std::string& name, std::optional<int> size, Random& random) {
  std::string names;
  for (const Family& family : every_family) {
    names.append(", ").append(family.name);
    if (family.name != name) continue;
    const int axes = name.ends_with("3d") ? 3 : 2;
    const int n = size.value_or(static_cast<int>(family.size * random.between(1, 1.3)));
    require_room(cube_of(axes, n), 100, Team(1));
    MadeProblem made(axes, n);
    family.fill(made, random);
    return made;
  }
  throw std::invalid_argument("family is '" + name + "'; for a cycle use one of" + names.substr(1));
}

}  // namespace multirung
