// A warm solver takes no memory from the system. The program counts every request, so it has no other tests.
#include <gtest/gtest.h>
#include <multirung/multirung.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <multirung/multirung.hpp>
#include <random>

namespace {
std::atomic<std::size_t> requested = 0;
}

// NOLINTBEGIN(bugprone-reserved-identifier,readability-*-naming,readability-*-parameter-name)
extern "C" {
#ifdef __SANITIZE_ADDRESS__
void __sanitizer_malloc_hook(const volatile void*, std::size_t size) { requested += size; }
#else
void* __libc_malloc(std::size_t size);
void* __libc_calloc(std::size_t count, std::size_t size);

void* malloc(std::size_t size) noexcept { return requested += size, __libc_malloc(size); }
void* calloc(std::size_t count, std::size_t size) noexcept {
  return requested += count * size, __libc_calloc(count, size);
}
void* mmap(void* place, std::size_t size, int access, int flags, int file, off_t offset) noexcept {
  requested += size;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<void*>(syscall(SYS_mmap, place, size, access, flags, file, offset));
}
#endif
}
// NOLINTEND(bugprone-reserved-identifier,readability-*-naming,readability-*-parameter-name)

namespace multirung {
namespace {

template <class Work>
std::size_t bytes_requested_by(const Work& work) {
  const std::size_t before = requested;
  work();
  return requested - before;
}

std::vector<double> noise(const Shape& shape, unsigned seed, double low, double high) {
  std::mt19937 bits(seed);
  std::vector<double> values(shape.count());
  for (double& value : values) value = std::uniform_real_distribution(low, high)(bits);
  return values;
}

std::vector<std::uint8_t> pores(const Shape& shape, double share) {
  std::vector<std::uint8_t> cells;
  for (const double draw : noise(shape, 1, 0, 1)) cells.push_back(draw < share ? free_cell : void_cell);
  return cells;
}

TEST(Allocation, AWarmSolveTakesNone) {
  for (const Shape& shape : {Shape{30, 40, 50}, Shape{500, 3}}) {
    const std::vector k = noise(shape, 2, 1, 100);
    const std::vector open = pores(shape, 0.7);
    const std::vector sparse = pores(shape, 0.1);
    const std::vector first = noise(shape, 3, 0, 1);
    const std::vector second = noise(shape, 4, -1, 1);
    for (const Problem& problem :
         {Problem{.shape = shape, .sides = {Dirichlet{1}}}, Problem{.shape = shape, .sides = {Periodic{}}},
          Problem{.cells = {open.data(), shape}, .k = {{k.data(), shape}}, .sides = {Neumann{1}}},
          Problem{.cells = {sparse.data(), shape}}, Problem{.shape = shape, .c = -0.05, .sides = {Dirichlet{1}}}}) {
      for (const int threads : {1, 2}) {
        const Solver solver(problem, {.threads = threads});
        std::vector<double> u(shape.count());
        Report report;
        const auto solve = [&](const std::vector<double>& f, double tol) {
          solver.solve_into(u, {.f = {f.data(), shape}, .guess = Field(u.data(), shape)},
                            {.tol = tol, .imbalance = Imbalance::remove}, report);
        };
        EXPECT_GT(bytes_requested_by([&] { solve(first, 1e-3); }), 0);
        EXPECT_EQ(bytes_requested_by([&] { solve(second, 1e-9); }), 0) << solver;
        EXPECT_GT(report.iterations, 0);
      }
    }
  }
}

TEST(Allocation, NorDoesOneFromC) {
  multirung_problem problem{};
  problem.rank = 1;
  problem.shape[0] = 1000;
  problem.c.constant = 1;
  multirung_sources sources{};
  sources.f.constant = 1;
  multirung_solver* solver = nullptr;
  ASSERT_EQ(multirung_solver_create(&problem, nullptr, &solver), MULTIRUNG_OK);
  std::vector<double> u(1000);
  const auto solve = [&] {
    EXPECT_EQ(multirung_solver_solve(solver, &sources, nullptr, u.data(), nullptr), MULTIRUNG_OK);
  };
  solve();
  EXPECT_EQ(bytes_requested_by(solve), 0);
  multirung_solver_destroy(solver);
}

TEST(Allocation, AnUpdateReusesTheGridsMemory) {
  const Shape shape{64, 64, 64};
  const std::vector k = noise(shape, 2, 1, 2);
  std::optional<Solver> solver;
  const std::size_t cold = bytes_requested_by([&] { solver.emplace(Problem{.k = {{k.data(), shape}}, .c = 1}); });
  const auto update = [&] { solver->update({.k = {{k.data(), shape}}}); };
  update();
  EXPECT_LT(bytes_requested_by(update), cold / 20);
}

}  // namespace
}  // namespace multirung
