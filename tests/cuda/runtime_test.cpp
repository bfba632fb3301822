// What the back end asks of the CUDA runtime: copies, launches, streams and refusals.
#include <multirung/multirung.h>

#include <numeric>
#include <random>

#include "backend/grouping.hpp"
#include "backend/loops.hpp"
#include "on_gpu.hpp"

namespace multirung::test {
namespace {

using Runtime = OnGpu;

const Shape box{15, 17, 19};
const Problem walled{.shape = box, .sides = {Dirichlet{}}};

std::vector<double> ramp(Index count) {
  std::vector<double> values(count);
  std::ranges::iota(values, 1);
  return values;
}

template <class Error, class Work>
void expect_refusal(const Work& work, std::initializer_list<std::string_view> phrases) {
  try {
    work();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const Error& error) {
    for (const std::string_view phrase : phrases)
      EXPECT_NE(std::string_view(error.what()).find(phrase), std::string::npos) << error.what();
  }
}

void set_up() { const Solver solver(walled, on_cuda); }

TEST_F(Runtime, ArraysOnTheGpuStayThere) {
  const std::vector<double> values = ramp(box.count());
  const GpuArray given(values);
  GpuArray u(values);
  Problem problem = walled;
  problem.k = {given.field(box)};
  emulator::tally = {};
  Solver(problem, on_cuda).solve_into(u.span(), {given.field(box)});
  Heat heat(problem, {.dt = 1, .rho = given.field(box), .initial = given.field(box), .setup = on_cuda});
  heat.step({.f = given.field(box)});
  EXPECT_LT(emulator::tally.bytes_to_device + emulator::tally.bytes_to_host, box.count());

  problem.k = {Field(values.data(), box)};
  EXPECT_LE(distance(u.fetch(), solve(problem, {problem.k[0]}).u), 1e-7);
}

TEST_F(Runtime, PoresAreSetUpThereToo) {
  const Shape shape{40, 41, 42};
  for (const unsigned percent_void : {40, 92}) {
    std::mt19937 random(percent_void);
    std::vector<std::uint8_t> cells(shape.count());
    std::ranges::generate(cells, [&] { return random() % 100 >= percent_void ? free_cell : void_cell; });
    const GpuArray given(cells);
    emulator::tally = {};
    const Solver solver({.cells = given.field(shape), .c = 1e-3}, on_cuda);
    EXPECT_EQ(solver.levels()[1].kind, "graph");
    EXPECT_LT(emulator::tally.bytes_to_device + emulator::tally.bytes_to_host, shape.count() / 4);
  }
}

TEST_F(Runtime, ItemsAreGroupedAsOnTheHost) {
  const Team team(1, nullptr, open_device("cuda"));
  for (const Index items : {1, 33, 1025, 40'000}) {
    std::mt19937 random(items);
    const Index groups = 1 + items / 5;
    const Buffer<std::int32_t> group_of(items);
    std::vector<std::vector<std::int32_t>> expected(groups);
    for (std::int32_t item = 0; item < items; ++item) {
      group_of[item] = static_cast<std::int32_t>(random() % (groups + 1)) - 1;
      if (group_of[item] >= 0) expected[group_of[item]].push_back(item);
    }
    const Groups found = group_by(team, team.show(group_of.values()).copy, groups);
    const Groups fetched{team.copy_to_host(found.first), team.copy_to_host(found.items)};
    for (Index group = 0; group < groups; ++group)
      EXPECT_TRUE(std::ranges::equal(fetched.view()[group], expected[group]));
  }
}

TEST_F(Runtime, ArraysMayHaveAnyLayoutOnEitherSide) {
  const std::vector<double> doubles = ramp(2 * box.count());
  const std::vector<std::int16_t> values(doubles.begin(), doubles.end());
  const GpuArray given(values);
  const auto run = [&](const std::int16_t* first, const SetupOptions& setup) {
    const Field every_other(first, Type::int16, box, {4, 4 * box[0], 4 * box[0] * box[1]});
    const Field backwards(first + box.count(), Type::int16, box, {0, -2 * box[2], -2});
    Solver solver({.k = {every_other}}, setup);
    solver.update({.c = backwards});
    return solver.solve({backwards}, {.tol = 1e-5}).u;
  };
  const std::vector<double> from_host = run(values.data(), on_cuda);
  EXPECT_EQ(run(given.span().data(), on_cuda), from_host);
  EXPECT_LE(distance(from_host, run(values.data(), {})), 1e-5);
}

TEST_F(Runtime, ABadValueOnTheGpuIsNamed) {
  std::vector<double> values = ramp(box.count());
  values[box[2] + 3] = std::nan("");
  const GpuArray given(values);
  const Field bad = given.field(box);
  using Refusal = std::invalid_argument;
  expect_refusal<Refusal>([&] { Solver({.k = {bad}}, on_cuda); }, {"k is nan at (0, 1, 3)"});
  expect_refusal<Refusal>([&] { Solver({.cells = bad}, on_cuda); }, {"cells is 3 at (0, 0, 2)"});
  expect_refusal<Refusal>([&] { return solve(walled, {bad}, {}, on_cuda); }, {"f is nan at (0, 1, 3)"});
  expect_refusal<Refusal>([&] { Heat({}, {.dt = 1, .rho = bad, .setup = on_cuda}); }, {"rho is nan at (0, 1, 3)"});
  const Sides side = Dirichlet{given.field({17, 19})};
  expect_refusal<Refusal>([&] { Solver({.shape = box, .sides = {side, {}, {}}}, on_cuda); }, {"is nan at (0, 1, 3)"});
}

TEST_F(Runtime, WorkFollowsWhatTheCallersStreamHasQueued) {
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  const std::vector<double> values = ramp(box.count());
  const Solver solver(walled, on_cuda);
  // Once it is warm it frees nothing, which would wait for all streams.
  const std::vector<double> expected = solver.solve({Field(values.data(), box)}).u;
  {
    const GpuArray f(values, stream);
    EXPECT_THROW(static_cast<void>(solver.solve({f.field(box)})), std::invalid_argument);
  }
  {
    const GpuArray f(values, stream);
    const StreamScope scope(stream);
    EXPECT_EQ(solver.solve({f.field(box)}).u, expected);
  }
  multirung_set_cuda_stream(stream);
  EXPECT_EQ(current_stream(), stream);
  multirung_set_cuda_stream(nullptr);
  cudaStreamDestroy(stream);
}

TEST_F(Runtime, AWarmSolveAllocatesNothingAndAllCoarseLevelsAreOneLaunch) {
  const Solver solver({.shape = {2049}, .sides = {Dirichlet{}}}, on_cuda);
  ASSERT_GT(solver.levels().size(), 10);
  const Result first = solver.solve({1.0});
  emulator::tally = {};
  EXPECT_EQ(solver.solve({1.0}).u, first.u);
  EXPECT_EQ(emulator::tally.allocations, 0);
  EXPECT_LE(emulator::tally.launches, 22 * (first.iterations + 1));
}

Sums add_numbers(Index begin, Index /*end*/) { return {1, static_cast<double>(begin)}; }

TEST_F(Runtime, AReductionTakesEachItemOnce) {
  const Team team(1, nullptr, open_device("cuda"));
  constexpr Index one_turn = cuda::block_size * cuda::Gpu::most_partial_results;
  for (const Index count : std::initializer_list<Index>{0, 1, 255, 256, 257, 65537, one_turn + 1}) {
    const Sums sums = over_range<add_numbers>(team, count, 1);
    EXPECT_EQ(sums[0], count);
    EXPECT_EQ(sums[1], count * (count - 1) / 2);
  }
}

TEST_F(Runtime, AThreadFindsItsPlaceInTheLargestGrids) {
  for (const Triple& extents :
       {Triple{1, 1, 1 << 29}, Triple{4097, 4095, 1025}, Triple{1 << 30, 1, 3}, Triple{3, 1 << 30, 1}}) {
    const cuda::BoxWalk walk(extents);
    for (const Index item :
         {Index{0}, extents[2] - 1, extents[2] % walk.items, walk.items - extents[2], walk.items - 1}) {
      const Triple place{item / extents[2] / extents[1], item / extents[2] % extents[1], item % extents[2]};
      EXPECT_EQ(walk.place_of(item), place);
    }
  }
}

TEST_F(Runtime, ANumberedGpuLeavesTheCallersCurrent) {
  const Solver solver(walled, {.device = "cuda:1"});
  int current = -1;
  cudaGetDevice(&current);
  EXPECT_EQ(current, 0);
  const GpuArray f(ramp(box.count()));
  expect_refusal<std::invalid_argument>([&] { return solver.solve({f.field(box)}); }, {"lies on cuda:0", "cuda:1"});
  expect_refusal<DeviceError>([] { Solver(walled, {.device = "cuda:2"}); }, {"the last GPU here is cuda:1"});
  expect_refusal<std::invalid_argument>([] { Solver(walled, {.device = "cuda:-1"}); }, {"such as \"cuda:1\""});
}

TEST_F(Runtime, WhatAMachineLacksIsNamed) {
  emulator::machine = {.driver = 0};
  expect_refusal<DeviceError>(set_up, {"no NVIDIA driver", "CUDA 13"});
  emulator::machine = {.driver = 12040};
  expect_refusal<DeviceError>(set_up, {"too old", "CUDA 12.4", "CUDA 13"});
  emulator::machine = {.gpus = 0};
  expect_refusal<DeviceError>(set_up, {"no NVIDIA GPU"});
  emulator::machine = {.has_code_for_gpu = false};
  expect_refusal<DeviceError>(set_up, {"-DCMAKE_CUDA_ARCHITECTURES=75"});
  multirung_problem problem{};
  problem.shape[0] = problem.rank = 1;
  multirung_setup_options options{};
  options.device = "cuda";
  multirung_solver* solver = nullptr;
  EXPECT_EQ(multirung_solver_create(&problem, &options, &solver), MULTIRUNG_DEVICE_ERROR);
}

TEST_F(Runtime, AFailureWithinAStepOrABatchKeepsItsKind) {
  Heat heat(walled, {.dt = 1, .setup = on_cuda});
  const Solver solver(walled, on_cuda);
  emulator::machine.has_code_for_gpu = false;
  expect_refusal<DeviceError>([&] { heat.step(); }, {"at time"});
  emulator::machine = {.memory = emulator::bytes_in_use()};
  std::vector<double> u(box.count());
  expect_refusal<TooLargeError>([&] { solver.solve_many(u, std::array{Sources{1.0}}); }, {"right side 0"});
}

TEST_F(Runtime, MemoryMayRunOutAtAnyPoint) {
  expect_refusal<TooLargeError>([] { Solver({.shape = {2000, 2000, 2000}}, on_cuda); },
                                {"needs about 224 GB", "of 8.6 GB"});
  int refusals = 0;
  for (emulator::machine.memory = 540'000;; emulator::machine.memory += 8000) {
    try {
      EXPECT_GT(solve(walled, {1.0}, {.tol = 0.1}, on_cuda).u[0], 0);
      break;
    } catch (const TooLargeError& error) {
      EXPECT_NE(std::string(error.what()).find("(15, 17, 19) needs about"), std::string::npos) << error.what();
      EXPECT_EQ(emulator::bytes_in_use(), 0);
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 10);
}

}  // namespace
}  // namespace multirung::test
