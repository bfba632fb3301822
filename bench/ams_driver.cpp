// Times conjugate gradients round hypre's AMS on one rank, and prints one JSON line.
//
//     ams_driver DIR ams [option=number ...]
//
// DIR holds what hypre.py's write_edge_system wrote. The answer goes to DIR/answer.0.
#include <numeric>
#include <vector>

#include "hypre_harness.hpp"

namespace {

template <class T>
std::vector<T> read(const std::string& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) fail("cannot read " + path);
  std::vector<T> values(file.tellg() / sizeof(T));
  file.seekg(0).read(reinterpret_cast<char*>(values.data()), values.size() * sizeof(T));
  return values;
}

std::vector<HYPRE_BigInt> first_numbers(std::size_t count) {
  std::vector<HYPRE_BigInt> numbers(count);
  std::ranges::iota(numbers, 0);
  return numbers;
}

HYPRE_ParCSRMatrix read_matrix(const std::string& path, int columns) {
  auto sizes = read<HYPRE_Int>(path + ".starts");
  std::adjacent_difference(sizes.begin(), sizes.end(), sizes.begin());
  const int rows = sizes.size() - 1;
  HYPRE_IJMatrix ij{};
  HYPRE_IJMatrixCreate(world, 0, rows - 1, 0, columns - 1, &ij);
  HYPRE_IJMatrixSetObjectType(ij, HYPRE_PARCSR);
  HYPRE_IJMatrixSetRowSizes(ij, &sizes[1]);
  HYPRE_IJMatrixInitialize(ij);
  HYPRE_IJMatrixSetValues(ij, rows, &sizes[1], first_numbers(rows).data(), read<HYPRE_BigInt>(path + ".indices").data(),
                          read<double>(path + ".values").data());
  HYPRE_IJMatrixAssemble(ij);
  HYPRE_ParCSRMatrix matrix{};
  HYPRE_IJMatrixGetObject(ij, reinterpret_cast<void**>(&matrix));
  return matrix;
}

struct Vector {
  explicit Vector(const std::vector<double>& values) : size(values.size()) {
    HYPRE_IJVectorCreate(world, 0, size - 1, &ij);
    HYPRE_IJVectorSetObjectType(ij, HYPRE_PARCSR);
    HYPRE_IJVectorInitialize(ij);
    HYPRE_IJVectorSetValues(ij, size, first_numbers(size).data(), values.data());
    HYPRE_IJVectorAssemble(ij);
    HYPRE_IJVectorGetObject(ij, reinterpret_cast<void**>(&object));
  }

  int size;
  HYPRE_IJVector ij{};
  HYPRE_ParVector object{};
};

HYPRE_Solver make_ams() {
  HYPRE_Solver ams{};
  HYPRE_AMSCreate(&ams);
  HYPRE_AMSSetMaxIter(ams, 1);
  HYPRE_AMSSetTol(ams, 0);
  HYPRE_AMSSetPrintLevel(ams, 0);
  HYPRE_AMSSetCycleType(ams, option("cycle", 13));  // 13 is 034515430, 14 is 01(3+4+5)10, and 11 is 013454310
  HYPRE_AMSSetSmoothingOptions(ams, option("smoother", 2), 1, 1, 1);  // 2 is symmetric l1 Gauss-Seidel
  const int coarsen = option("coarsen", 10), aggressive = option("agg", 1), relax = option("relax", 8);
  const int interpolation = option("interp", 6), most_entries = option("pmax", 4);
  const double theta = option("theta", 0.25);
  HYPRE_AMSSetAlphaAMGOptions(ams, coarsen, aggressive, relax, theta, interpolation, most_entries);
  HYPRE_AMSSetBetaAMGOptions(ams, coarsen, aggressive, relax, theta, interpolation, most_entries);
  // The coarsest matrices may be singular, so they are relaxed and not eliminated.
  HYPRE_AMSSetAlphaAMGCoarseRelaxType(ams, 8);
  HYPRE_AMSSetBetaAMGCoarseRelaxType(ams, 8);
  return ams;
}

}  // namespace

int main(int argc, char** argv) {
  if (start(argc, argv) != "ams" || ranks != 1) fail("usage, on one rank: DIR ams [option=number ...]");
  const std::string dir = std::string(argv[1]) + "/";
  const Vector b(read<double>(dir + "b")), x(read<double>(dir + "x")), y(read<double>(dir + "y")),
      z(read<double>(dir + "z"));
  std::vector<double> answer(b.size);
  const Vector u(answer);
  HYPRE_Solver ams = make_ams();
  HYPRE_AMSSetDiscreteGradient(ams, read_matrix(dir + "G", x.size));
  HYPRE_AMSSetCoordinateVectors(ams, x.object, y.object, z.object);
  const Result result = run_cg(read_matrix(dir + "A", b.size), b.object, u.object,
                               {ams, HYPRE_AMSSetup, HYPRE_AMSSolve}, option("tol", 1e-8), 1000);
  HYPRE_IJVectorGetValues(u.ij, u.size, first_numbers(u.size).data(), answer.data());
  std::ofstream(dir + "answer.0", std::ios::binary)
      .write(reinterpret_cast<char*>(answer.data()), answer.size() * sizeof(double));
  finish(result);
}
