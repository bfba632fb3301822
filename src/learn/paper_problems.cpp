#include "learn/paper_problems.hpp"

#include <algorithm>

namespace multirung {
namespace {

/// Returns the mean of the sides.
double hold_sides(MadeProblem& made, double most, Random& random) {
  double sum = 0;
  made.fix_rim([&](Index) {
    const double side = random.between(0, most);
    sum += side;
    return side;
  });
  return sum / (2 * made.shape.rank());
}

/// A corner block takes the values of the two sides that it touches, on either side of its diagonal.
void cut_corner(MadeProblem& made, Random& random) {
  std::vector<double> touching;
  made.fix_rim(
      [&](Index end) { return end == 0 ? touching.emplace_back(random.between(0.5, 1)) : random.between(0, 0.5); });
  Triple block = made.extents;
  for (Index& extent : block) extent = extent > 1 ? random.whole(3 * (extent / 8), extent / 2) : 1;
  for_each_cell(block, [&](const Triple& cell) {
    made.fix(cell, cell[0] * block[2] < cell[2] * block[0] ? touching.front() : touching.back());
  });
}

void make_cylinders(MadeProblem& made, Random& random) {
  const Index n = made.extents[0];
  const Index outer = (n - 7) / 2;
  const Index inner = outer / 4;
  const Index middle = (n + 1) / 2;
  std::array<double, 3> centre{};
  centre.fill(static_cast<double>(middle));
  std::array<double, 3> offset = centre;
  for (double& place : offset) place += static_cast<double>(random.whole(-inner, inner + 1));
  const double top = random.between(0.1, 0.3);
  const double bottom = random.between(0.4, 0.6);
  for_each_cell(made.extents, [&](const Triple& cell) {
    if (made.squared_distance(cell, centre) >= static_cast<double>(outer * outer)) {
      made.fix(cell, cell[0] < n / 2 ? top : bottom);
    }
    if (made.squared_distance(cell, offset) <= static_cast<double>(inner * inner)) made.fix(cell, 1);
  });
}

void add_source(MadeProblem& made, Random& random) {
  const auto n = static_cast<double>(made.extents[0]);
  const double peak = 4 * random.between(3, 3.5) / (n * n);
  const double deviation = n / 2 / random.between(2, 3);
  std::array<double, 3> centre{};
  for (double& place : centre) place = (n - 1) / 2 + random.between(-n / 4, n / 4);
  for_each_cell(made.extents, [&](const Triple& cell) {
    made.f[made.at(cell)] = peak * std::exp(-made.squared_distance(cell, centre) / (2 * deviation * deviation));
  });
}

}  // namespace

PaperProblem::PaperProblem(Setting setting, int axes, Index n, Random& random) : MadeProblem(axes, n) {
  switch (setting) {
    case Setting::square: start = hold_sides(*this, 1, random); break;
    case Setting::l_shape: cut_corner(*this, random); break;
    case Setting::cylinders: make_cylinders(*this, random); break;
    case Setting::source:
      start = hold_sides(*this, 0.75, random);
      add_source(*this, random);
      break;
  }
}

GridSolver shifted_solver(Problem problem, double shift, int threads) {
  const Monitor none;
  Setup setup(Team(threads), none);
  if (shift != 0) problem.c = shift;
  GridSolver solver(setup.read(problem), {{.method = "jacobi"}, 0}, setup);  // So that its finest level is a grid.
  solver.scheme = {{.model = "classical"}, 0};
  return solver;
}

CellValues exact_answer(GridSolver solver, const Sources& sources) {
  CellValues u(solver.medium().n);
  Report report = solver.solve(u.iterate, sources, {.tol = 1e-12, .imbalance = Imbalance::remove});
  if (!report.succeeded()) throw ConvergenceError({std::move(report), solver.medium().frame.shape(), {}});
  return u;
}

}  // namespace multirung
