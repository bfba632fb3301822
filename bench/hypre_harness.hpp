// What the programs that time hypre share: their options, the clock, and the line that they print.
#pragma once

#include <HYPRE.h>
#include <HYPRE_krylov.h>
#include <HYPRE_parcsr_ls.h>
#include <mpi.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>

inline const auto world = MPI_COMM_WORLD;
inline int rank, ranks;
inline std::map<std::string, double> options;

[[noreturn]] inline void fail(const std::string& why) {
  std::fprintf(stderr, "hypre_driver: %s\n", why.c_str());
  MPI_Abort(world, 2);
  std::abort();
}

// Each option is read once; any left over when the clock starts is a misspelling.
inline double option(const std::string& name, double otherwise) {
  auto node = options.extract(name);
  return node ? node.mapped() : otherwise;
}

struct Result {
  double setup = 0, solve = 0;  // seconds
  HYPRE_Int iterations = 0;
};

template <class Work>
double timed(Work work) {
  if (!options.empty()) fail("unknown option " + options.begin()->first);
  MPI_Barrier(world);
  const double wall = MPI_Wtime();
  work();
  MPI_Barrier(world);
  return MPI_Wtime() - wall;
}

struct Preconditioner {
  HYPRE_Solver solver;
  HYPRE_PtrToParSolverFcn setup, solve;
};

inline Result run_cg(HYPRE_ParCSRMatrix A, HYPRE_ParVector b, HYPRE_ParVector x, const Preconditioner& B, double tol,
                     int limit) {
  HYPRE_Solver pcg{};
  HYPRE_ParCSRPCGCreate(world, &pcg);
  HYPRE_ParCSRPCGSetTol(pcg, tol);
  HYPRE_ParCSRPCGSetTwoNorm(pcg, 1);
  HYPRE_ParCSRPCGSetMaxIter(pcg, limit);
  HYPRE_ParCSRPCGSetPrecond(pcg, B.solve, B.setup, B.solver);
  Result r;
  r.setup = timed([&] { HYPRE_ParCSRPCGSetup(pcg, A, b, x); });
  r.solve = timed([&] { HYPRE_ParCSRPCGSolve(pcg, A, b, x); });
  HYPRE_ParCSRPCGGetNumIterations(pcg, &r.iterations);
  return r;
}

// Not getrusage: its peak is inherited from the parent process.
inline double peak_bytes() {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.rfind("VmHWM:", 0) == 0) return 1024 * std::stod(line.substr(6));
  return 0;
}

// The arguments are DIR SOLVER [option=number ...]. Returns the solver's name.
inline std::string start(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(world, &rank);
  MPI_Comm_size(world, &ranks);
#if HYPRE_RELEASE_NUMBER >= 22900
  HYPRE_Initialize();
#else
  HYPRE_Init();
#endif
  for (int i = 3; i < argc; ++i) {
    char name[32];
    double value;
    if (std::sscanf(argv[i], "%31[^=]=%lf", name, &value) != 2) fail(std::string("bad option ") + argv[i]);
    options[name] = value;
  }
  return argc > 2 ? argv[2] : "";
}

inline void finish(const Result& r) {
  const double own_peak = peak_bytes();
  double peak = 0;
  MPI_Reduce(&own_peak, &peak, 1, MPI_DOUBLE, MPI_SUM, 0, world);
  if (rank == 0) {
    std::printf("{\"iterations\": %d, \"seconds\": %.6f, \"peak_bytes\": %.0f}\n", int(r.iterations), r.setup + r.solve,
                peak);
  }
  HYPRE_Finalize();
  MPI_Finalize();
}
