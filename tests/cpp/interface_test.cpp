// What only the C++ interface offers.
#include <gtest/gtest.h>

#include <limits>
#include <multirung/multirung.hpp>
#include <sstream>

namespace multirung {
namespace {

const Problem box{.shape = {20, 30}, .sides = {Dirichlet{1}}};

TEST(Interface, TheAnswerMayOverwriteItsOwnSources) {
  const Solver solver(box);
  std::vector<double> u = solver.solve({.f = 1}).u;
  const Field view(u.data(), box.shape);
  const Result expected = solver.solve({.f = view, .guess = view});
  solver.solve_into(u, {.f = view, .guess = view});
  EXPECT_EQ(u, expected.u);
}

TEST(Interface, AnAnswerArrayOfTheWrongLengthIsRefused) {
  std::vector<double> u(599);
  EXPECT_THROW(Solver(box).solve_into(u), std::invalid_argument);
}

TEST(Interface, ASolverIsUnharmedByACancelledSolve) {
  struct Cancelled {};
  const Solver solver(box);
  const Result expected = solver.solve({.f = 1});
  for (const int last : {1, 2}) {
    const Monitor cancel = [=](const Progress& progress) {
      if (progress.iteration == last) throw Cancelled{};
    };
    EXPECT_THROW(static_cast<void>(solver.solve({.f = 1e30}, {.monitor = cancel})), Cancelled);
    EXPECT_EQ(solver.solve({.f = 1}).u, expected.u);
  }
}

TEST(Interface, TheCallersFloatingPointModeIsLeftAlone) {
  EXPECT_EQ(solve(box).reason, Reason::converged);
  volatile double least = std::numeric_limits<double>::min();
  EXPECT_GT(least / 2, 0);
}

TEST(Interface, ASolverPrintsItsLevels) {
  std::ostringstream text;
  text << Solver(box);
  EXPECT_NE(text.str().find("uniform grid   (20, 30)"), std::string::npos) << text.str();
  EXPECT_NE(text.str().find("variable grid  (10, 15)"), std::string::npos) << text.str();
}

}  // namespace
}  // namespace multirung
