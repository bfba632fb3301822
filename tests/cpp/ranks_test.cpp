// A grid that ranks share, against an exact elimination and against one rank.
#include "ranks.hpp"

#include <atomic>

#include "backend/ranks/joined_sets.hpp"

namespace multirung::test {
namespace {

Result solve_in_blocks(const Problem& problem, const Sources& sources, const std::vector<Box>& boxes,
                       const SolveOptions& options = {}, const SetupOptions& setup = {}) {
  const Shape whole = grid_shape(problem, sources);
  Result all{{}, whole, std::vector<double>(whole.count())};
  on_blocks(whole, boxes, [&](const Share& share) {
    const Result own = solve(share.of(problem), share.of(sources), options, setup);
    share.put(own.u, all.u);
    if (share.ranks.rank() == 0) static_cast<Report&>(all) = static_cast<const Report&>(own);
  });
  return all;
}

double relative_distance(const std::vector<double>& u, const std::vector<double>& expected) {
  double error = 0;
  double size = 0;
  for (std::size_t i = 0; i < u.size(); ++i) {
    error += (u[i] - expected[i]) * (u[i] - expected[i]);
    size += expected[i] * expected[i];
  }
  return error == 0 ? 0 : std::sqrt(error / size);
}

std::vector<Box> even_blocks(const Shape& whole, int ranks) {
  std::vector<Box> boxes(ranks);
  for (int rank = 0; rank < ranks; ++rank) boxes[rank] = split(whole, rank, ranks);
  return boxes;
}

TEST(Ranks, SmallProblemsInAnyBlocksHaveTheExactAnswer) {
  for (int seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(seed);
    const Shape shape = random.shape(random.between(1, 400));
    const Case given = random.make(shape, std::pow(100, seed % 4), seed % 3 * 0.2);
    const Result result = solve_in_blocks(given.problem(), given.sources(), random_blocks(random, shape, 6));
    EXPECT_LE(error_in_free_cells(given, result.u, Circuit(given).solve()), 2e-6);
  }
}

TEST(Ranks, LargeProblemsHaveTheirResidualInAboutAsManyIterations) {
  for (int seed = 0; seed < 15; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(1000 + seed);
    const Shape shape = random.shape(70000);
    Case given = random.make(shape, seed % 3 == 2 ? 100 : 1, std::array{0.0, 0.02, 0.0, 0.4, 0.93}[seed % 5]);
    given.f = given.value;
    const Result alone = solve(given.problem(), given.sources(), {.tol = 1e-6});
    const Result shared = solve_in_blocks(given.problem(), given.sources(), random_blocks(random, shape, 6),
                                          {.tol = 1e-6}, {.threads = 1 + seed % 2});
    EXPECT_NEAR(Circuit(given).residual(shared.u), shared.residual, 1e-8);
    EXPECT_LE(shared.iterations, alone.iterations + 2 + alone.iterations / 10);
  }
}

TEST(Ranks, SealedRegionsAndFluxesAreThoseOfOneRank) {
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(seed);
    const Shape shape = random.shape(3000);
    Case given = random.make(shape, 1, 0);
    given.c.clear();
    for (std::uint8_t& kind : given.cells) {
      kind = random.between(0, 1) < 0.2 * shape.rank() ? void_cell
             : random.below(30) < 1 + seed % 2 * 15    ? fixed_cell
                                                       : free_cell;
    }
    const SolveOptions options{.tol = 1e-10, .imbalance = Imbalance::remove};
    const Solver solver(given.problem());
    const Result alone = solver.solve(given.sources(), options);
    const Flux flux = solver.flux(given.field(alone.u));
    std::vector<double> u(shape.count());
    on_blocks(shape, random_blocks(random, shape, 8), [&](const Share& share) {
      const Solver own(share.of(given.problem()));
      const Result result = own.solve(share.of(given.sources()), options);
      share.put(result.u, u);
      EXPECT_EQ(result.sealed_regions, alone.sealed_regions);
      EXPECT_NEAR(result.removed_imbalance, alone.removed_imbalance, 1e-12);
      const Flux found = own.flux(share.of(given.field(alone.u)));
      EXPECT_NEAR(found.sides.back()[1], flux.sides.back()[1], 1e-9);
      ASSERT_EQ(found.regions.size(), flux.regions.size());
      for (std::size_t i = 0; i < flux.regions.size(); ++i) {
        EXPECT_EQ(found.regions[i].first_cell, flux.regions[i].first_cell);
        EXPECT_EQ(found.regions[i].cells, flux.regions[i].cells);
        EXPECT_NEAR(found.regions[i].outflow, flux.regions[i].outflow, 1e-8);
      }
    });
    EXPECT_LE(relative_distance(u, alone.u), 1e-7);
  }
}

TEST(Ranks, EachMethodAndFacesAndWaves) {
  Generator random(5);
  const Shape shape{31, 45};
  std::vector<double> values(2000);
  std::ranges::generate(values, [&] { return random.between(1, 3); });
  const Sources sources{Field(values.data(), shape)};
  Problem problem{.shape = shape,
                  .faces = {Field(values.data(), {32, 45}), Field(values.data(), {31, 46})},
                  .sides = {Dirichlet{1}, {Robin{1, 2}, Neumann{1}}}};
  const std::vector<double> expected = solve(problem, sources).u;
  for (const char* method : {"auto", "unfixed-bias", "multigrid", "cg", "chebyshev", "sor"}) {
    const Result result = solve_in_blocks(problem, sources, random_blocks(random, shape, 4), {}, {.method = method});
    EXPECT_LE(relative_distance(result.u, expected), 1e-6) << method;
    EXPECT_EQ(result.fallback, "");
  }
  for (const double c : {-0.002, -0.03, -0.3}) {
    problem.c = c;
    const Result result = solve_in_blocks(problem, sources, random_blocks(random, shape, 4));
    EXPECT_LE(relative_distance(result.u, solve(problem, sources).u), 1e-6) << c;
  }
}

TEST(Ranks, ThePreconditionerIsSymmetric) {
  for (int seed = 0; seed < 6; ++seed) {
    Generator random(seed);
    const Shape shape{20 + seed, 31, 40};
    const Case given = random.make(shape, seed % 2 == 0 ? 1 : 100, seed % 3 * 0.2);
    std::vector<double> Bf(shape.count());
    std::vector<double> Bg(shape.count());
    on_blocks(shape, random_blocks(random, shape, 6), [&](const Share& share) {
      const Solver solver(share.of(given.problem()));
      std::vector<double> z(share.box.shape.count());
      solver.precondition(share.of(given.field(given.f)), z);
      share.put(z, Bf);
      solver.precondition(share.of(given.field(given.value)), z);
      share.put(z, Bg);
    });
    const auto dot = [](const auto& a, const auto& b) {
      return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
    };
    EXPECT_NEAR(dot(given.value, Bf), dot(given.f, Bg), 1e-4 * std::sqrt(dot(given.f, Bf) * dot(given.value, Bg)))
        << seed;
  }
}

TEST(Ranks, TortuosityAndTheTensor) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(seed);
    const Shape shape = seed % 2 == 0 ? Shape{17, 20, 23} : Shape{70, 61};
    std::vector<std::uint8_t> labels(shape.count());
    std::ranges::generate(labels, [&] { return random.below(10); });
    const Field image(labels.data(), shape);
    const std::vector phases{Phase::range(0, seed % 2 == 0 ? 2 : 5), Phase::label(9, 1 + seed % 3)};
    TransportOptions options{
        .axis = seed / 2 % 2, .sides = seed < 6 ? Lateral::periodic : Lateral::insulated, .tol = 1e-10, .fields = true};
    const Transport alone = tortuosity(image, phases, options);
    const Tensor tensor = conductivity_tensor(image, phases, options);
    std::vector<double> potential(shape.count());
    std::vector<double> flux(shape.count());
    on_blocks(shape, random_blocks(random, shape, 6), [&](const Share& share) {
      TransportOptions own = options;
      own.block = share.block();
      const Transport found = tortuosity(share.of(image), phases, own);
      EXPECT_NEAR(found.d_eff, alone.d_eff, 1e-9);
      EXPECT_EQ(found.through_fraction, alone.through_fraction);
      EXPECT_EQ(found.labels.back().fraction, alone.labels.back().fraction);
      share.put(found.potential, potential);
      share.put(found.flux[1], flux);
      EXPECT_NEAR(conductivity_tensor(share.of(image), phases, own).d_eff[0][1], tensor.d_eff[0][1], 1e-9);
    });
    EXPECT_LE(relative_distance(potential, alone.potential), 1e-4);
    EXPECT_LE(relative_distance(flux, alone.flux[1]), 1e-4);
  }
}

TEST(Ranks, HeatSteps) {
  for (int seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    Generator random(seed);
    const Shape shape = random.shape(2000);
    Case given = random.make(shape, 10, 0.1);
    if (seed % 2 == 0) {
      given.sides = {Neumann{1}};
      given.c.clear();
      std::ranges::replace(given.cells, fixed_cell, free_cell);
    }
    const auto run = [&](const Share& share) {
      Heat heat(share.of(given.problem()), {.dt = 3, .initial = share.of(given.field(given.value))});
      for (int step = 0; step < 3; ++step) heat.step({share.of(given.sources().f), share.of(given.sources().value)}, 7);
      return heat;
    };
    const Heat alone = run({{}, shape, split(shape, 0, 1)});
    std::vector<double> u(shape.count());
    on_blocks(shape, random_blocks(random, shape, 6), [&](const Share& share) {
      const Heat heat = run(share);
      share.put(heat.u(), u);
      EXPECT_NEAR(heat.content(), alone.content(), 1e-6 * std::abs(alone.content()));
    });
    EXPECT_LE(relative_distance(u, {alone.u().begin(), alone.u().end()}), 1e-6);
  }
}

TEST(Ranks, ManyGatherTheirCoarseLevelsInSteps) {
  Generator random(1);
  const Shape shape{60, 64, 66};
  const Case given = random.make(shape, 1, 0.3);
  const Result alone = solve(given.problem(), given.sources());
  const Result shared = solve_in_blocks(given.problem(), given.sources(), even_blocks(shape, 36));
  EXPECT_LE(relative_distance(shared.u, alone.u), 1e-6);
  EXPECT_LE(shared.iterations, alone.iterations + 2);
}

TEST(Ranks, AChainThatCrossesTheCutsOftenIsJoinedInFewRounds) {
  constexpr int parts = 5000;
  on_ranks(2, [](const Communicator& communicator) {
    const Ranks ranks(communicator);
    std::vector<Contact> contacts;
    for (int part = 0; part < parts; ++part) {
      for (const int other : {part, part + 2 * ranks.own() - 1}) {
        if (other >= 0 && other < parts) contacts.push_back({part, Address::of(1 - ranks.own(), other)});
      }
    }
    const JoinedSets sets(ranks, parts, contacts);
    EXPECT_LT(ranks.traffic().messages, 100);
    std::vector<Index> sizes(parts, 1);
    sets.add_up(sizes);
    EXPECT_EQ(sizes, std::vector<Index>(parts, Index{2} * parts));
  });
}

template <class Job>
std::string refusal_of(const Job& job) {
  try {
    job();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

TEST(Ranks, BadInputOnOneIsNamedOnAllAndTheyGoOn) {
  const Shape shape{30, 40};
  std::vector<double> bad(shape.count(), 1);
  bad[25 * 40 + 33] = std::nan("");
  const Field field(bad.data(), shape);
  on_blocks(shape, even_blocks(shape, 3), [&](const Share& share) {
    const bool is_odd_one = share.ranks.rank() == 1;
    const auto expect = [](const std::string& words, const auto& job) {
      const std::string message = refusal_of(job);
      EXPECT_NE(message.find(words), std::string::npos) << message;
    };
    const Problem problem = share.of(Problem{.sides = {Dirichlet{0}}});
    const auto changed = [&](const auto& change) {
      return [&, change] {
        Problem own = problem;
        if (is_odd_one) change(own);
        static_cast<void>(Solver(own));
      };
    };
    Solver solver(problem);
    expect("k is nan at (25, 33)", [&] { solver.update({.k = {share.of(field)}}); });
    expect("f is nan at (25, 33)", [&] { static_cast<void>(solver.solve({share.of(field)})); });
    expect("f has the shape", [&] { static_cast<void>(solver.solve({is_odd_one ? field : 1.0})); });
    expect("the ranks differ in tol",
           [&] { static_cast<void>(solver.solve({1.0}, {.tol = is_odd_one ? 0.1 : 0.01})); });
    expect("the ranks differ in k or c", changed([](Problem& own) { own.c = 2; }));
    expect("the kinds of their sides", changed([](Problem& own) { own.sides = {Periodic{}}; }));
    expect("the blocks must fill the grid", changed([](Problem& own) { --own.shape[0]; }));
    expect("need 2 axes", changed([](Problem& own) { own.block.start = {}; }));
    expect("the sealed region of 1200 cells at (0, 0)", [&] { static_cast<void>(solve(share.of(Problem{}), {1.0})); });
    EXPECT_TRUE(solver.solve({1.0}).succeeded());
  });
}

TEST(Ranks, OneMayCancelAtAnyPoint) {
  Generator random(3);
  const Shape shape{20, 21, 22};
  const Case given = random.make(shape, 100, 0.3);
  on_blocks(shape, even_blocks(shape, 3), [&](const Share& share) {
    for (int calls = 1;; ++calls) {
      const Monitor monitor = [&, left = calls](const Progress&) mutable {
        if (--left == 0 && share.ranks.rank() == calls % 3) throw std::logic_error("cancelled");
      };
      const std::string message = refusal_of([&] {
        share.ranks.together([&] {
          const Solver solver(share.of(given.problem()), {.monitor = std::ref(monitor)});
          static_cast<void>(solver.solve(share.of(given.sources()), {.monitor = std::ref(monitor)}));
        });
      });
      if (message.empty()) {
        EXPECT_GT(calls, 10);
        return;
      }
      EXPECT_TRUE(message.ends_with("cancelled")) << message;
    }
  });
}

TEST(Ranks, AnEvenSplitFillsTheGrid) {
  for (int seed = 0; seed < 300; ++seed) {
    Generator random(seed);
    const Shape shape = random.shape(std::pow(10, random.between(0, 9)));
    const int ranks = usable_ranks(shape, static_cast<int>(1 + random.below(70)));
    Index cells = 0;
    for (const Box& box : even_blocks(shape, ranks)) {
      EXPECT_GT(std::ranges::min(box.shape), 0) << seed;
      cells += box.shape.count();
    }
    EXPECT_EQ(cells, shape.count());
  }
}

}  // namespace
}  // namespace multirung::test
