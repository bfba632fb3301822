// Sparse matrices, their corrections and their solver.
#include <nanobind/stl/function.h>
#include <nanobind/stl/variant.h>

#include <algorithm>
#include <multirung/sparse.hpp>

#include "conversions.hpp"

namespace multirung::python {
namespace {

using sparse::Correction;
using sparse::Matrix;
using sparse::Subspace;

/// A method's name, or a Python function of the matrix.
using GivenRecipe = std::variant<std::string, sparse::Recipe>;

sparse::Recipe recipe_of(const GivenRecipe& given) {
  if (const auto* recipe = std::get_if<sparse::Recipe>(&given)) return *recipe;
  return [name = std::get<std::string>(given), pause = signal_checker()](const Matrix& A) {
    pause({});
    return sparse::make_correction(A, {name});
  };
}

template <class T>
nb::object copy_of(std::span<const T> values) {
  return adopt<T>(std::vector(values.begin(), values.end()), {std::ssize(values)});
}

template <class Integer>
Matrix read_matrix(Index rows, Index columns, const Flat<Integer>& starts, const Flat<Integer>& indices,
                   const Flat<double>& values, int threads, bool borrows) {
  const sparse::CsrView<Integer> view{rows, columns, span_of(starts), span_of(indices), span_of(values)};
  return borrows ? Matrix::borrow(view, threads) : Matrix(view, threads);
}

nb::tuple csr_arrays(const Matrix& A) {
  return nb::make_tuple(copy_of(A.values()), copy_of(A.indices()), copy_of(A.starts()));
}

bool are_equal(const Matrix& A, const Matrix& B) {
  return A.columns() == B.columns() && std::ranges::equal(A.starts(), B.starts()) &&
         std::ranges::equal(A.indices(), B.indices()) && std::ranges::equal(A.values(), B.values());
}

/// It gives the function a copy of r, which Python may keep or change.
Correction::Function calling(std::function<Flat<double>(nb::object)> function) {
  if (!function) return {};
  return [function = std::move(function)](std::span<const double> r, std::span<double> z) {
    const nb::gil_scoped_acquire gil;
    const Flat<double> result = function(copy_of(r));
    if (result.size() != z.size()) throw std::invalid_argument("an operator changed the length of a vector");
    std::ranges::copy(span_of(result), z.begin());
  };
}

Correction::Function applying(const Correction& B) {
  return [B](std::span<const double> r, std::span<double> z) { B.apply(r, z); };
}

/// The same linear map as a correction for A, which need not be the matrix that it was set up for.
Correction for_matrix(const Correction& B, const Matrix& A) {
  if (are_equal(A, B.matrix())) return B;
  return {A, applying(B), B.is_symmetric() ? Correction::Function{} : applying(B.transposed())};
}

Correction multigrid(const Matrix& A, const std::vector<Matrix>& prolongations, const GivenRecipe& smoother, int before,
                     int after, int visits, const GivenRecipe& coarsest) {
  return sparse::multigrid(A, prolongations, {recipe_of(smoother), before, after, visits, recipe_of(coarsest)});
}

Correction hiptmair_xu(const Matrix& A, const Matrix& gradient, const Flat<double>& coordinates,
                       const Flat<double>& edge_vectors, bool additive, const std::optional<GivenRecipe>& solver) {
  return sparse::hiptmair_xu(A, {gradient, span_of(coordinates), span_of(edge_vectors)},
                             {additive, solver ? recipe_of(*solver) : sparse::Recipe{}});
}

nb::tuple iterate(const Correction& B, const Flat<double>& b, double tol, double absolute, int max_iterations,
                  bool conjugate, const Flat<double>& guess) {
  const sparse::IterateOptions options{tol, absolute, max_iterations, conjugate, span_of(guess), signal_checker()};
  const sparse::Iteration run = without_gil([&] { return sparse::iterate(B, span_of(b), options); });
  return nb::make_tuple(copy_of<double>(run.u), run.converged, run.iterations, copy_of<double>(run.residuals));
}

void make_sparse_solver(sparse::Solver* solver, const Matrix& A, const std::string& method,
                        const Flat<double>& near_null) {
  new (solver) sparse::Solver(A, {method, span_of(near_null), signal_checker()});
}

nb::dict sparse_result_fields(sparse::Result result) {
  nb::dict fields = report_fields(result);
  const Shape shape{std::ssize(result.u)};
  fields["u"] = adopt<double>(std::move(result.u), shape);
  fields["method"] = result.method;
  fields["nullity"] = result.nullity;
  return fields;
}

Outcome sparse_solve(const sparse::Solver& solver, const Flat<double>& b, const SolveOptions& options,
                     const Flat<double>& guess) {
  return outcome_of([&] { return solver.solve(span_of(b), options, span_of(guess)); }, sparse_result_fields);
}

void bind_classes(nb::module_& module) {
  using Function = std::function<Flat<double>(nb::object)>;
  using Output = nb::ndarray<double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<Matrix>(module, "Matrix", nb::dynamic_attr())
      .def_static("read", read_matrix<std::int32_t>, unlocked)
      .def_static("read", read_matrix<std::int64_t>, unlocked)
      .def_prop_ro("shape", [](const Matrix& A) { return std::pair(A.rows(), A.columns()); })
      .def("require_symmetric", sparse::require_symmetric, unlocked)
      .def("arrays", csr_arrays);
  nb::class_<Correction>(module, "Correction")
      .def(
          "__init__",
          [](Correction* B, const Matrix& A, Function apply, std::optional<Function> transposed) {
            new (B) Correction(A, calling(std::move(apply)), calling(std::move(transposed).value_or(nullptr)));
          },
          nb::arg(), nb::arg(), nb::arg().none())
      .def(
          "apply", [](const Correction& B, const Flat<double>& r, const Output& z) { B.apply(span_of(r), span_of(z)); },
          unlocked)
      .def(
          "improve",
          [](const Correction& B, const Flat<double>& f, const Output& u) { B.improve(span_of(f), span_of(u)); },
          unlocked)
      .def("transposed", &Correction::transposed, unlocked)
      .def("is_symmetric", &Correction::is_symmetric)
      .def("matrix", &Correction::matrix, nb::rv_policy::copy)
      .def("for_matrix", for_matrix, unlocked);
  nb::class_<Subspace>(module, "Subspace")
      .def("__init__", [](Subspace* subspace, const Matrix& basis,
                          const GivenRecipe& solver) { new (subspace) Subspace(basis, recipe_of(solver)); })
      .def("__init__",
           [](Subspace* subspace, const Flat<Index>& chosen, const GivenRecipe& solver) {
             new (subspace) Subspace(std::vector(chosen.data(), chosen.data() + chosen.size()), recipe_of(solver));
           })
      .def("unknowns", [](const Subspace& subspace) { return copy_of<Index>(subspace.unknowns); })
      .def("basis", [](const Subspace& subspace) { return subspace.basis; });
  nb::class_<sparse::Solver>(module, "SparseSolver")
      .def("__init__", make_sparse_solver, unlocked)
      .def(nb::init<const Correction&>(), unlocked)
      .def("__str__", printed<sparse::Solver>, unlocked)
      .def("levels",
           [](const sparse::Solver& solver) { return level_rows(without_gil([&] { return solver.levels(); })); })
      .def("solve", sparse_solve);
}

void bind_corrections(nb::module_& module) {
  using Subspaces = const std::vector<Subspace>&;
  using Matrices = const std::vector<Matrix>&;
  using Name = const std::string&;
  const auto define = [&](const char* name, auto function) {
    module.def(name, function, nb::call_guard<nb::gil_scoped_release>());
  };
  define("named", [](const Matrix& A, Name name) { return recipe_of(name)(A); });
  define("richardson", sparse::richardson);
  define("jacobi", sparse::jacobi);
  define("sor", [](const Matrix& A, double omega, Name sweep, Index block) {
    return sparse::sor(A, omega, sparse::parse_sweep(sweep), block);
  });
  define("exact", sparse::exact);
  define("amg", [](const Matrix& A, const Flat<double>& near_null) { return sparse::amg(A, span_of(near_null)); });
  define("sum", sparse::sum);
  define("sequence", [](std::vector<Correction> steps, Name sweep) {
    return sparse::sequence(std::move(steps), sparse::parse_sweep(sweep));
  });
  define("blocks", [](const Matrix& A, Index size, int overlap) { return sparse::blocks(A, size, overlap); });
  define("on_subspace", sparse::on_subspace);
  define("parallel",
         [](const Matrix& A, Subspaces subspaces, double weight) { return sparse::parallel(A, subspaces, weight); });
  define("successive", [](const Matrix& A, Subspaces subspaces, Name sweep) {
    return sparse::successive(A, subspaces, sparse::parse_sweep(sweep));
  });
  define("auxiliary_space",
         [](const Correction& smoother, Subspaces spaces) { return sparse::auxiliary_space(smoother, spaces); });
  define("expand", [](const Matrix& A, Subspaces subspaces) {
    const sparse::Expanded system(A, subspaces);
    return std::tuple(system.frame, system.matrix, system.starts);
  });
  define("multilevel_frame",
         [](Matrices prolongations) { return sparse::multilevel_frame(prolongations, sparse::exact); });
  define("multigrid", multigrid);
  define("bpx", [](const Matrix& A, Matrices prolongations, const GivenRecipe& smoother) {
    return sparse::bpx(A, prolongations, recipe_of(smoother));
  });
  define("hiptmair_xu", hiptmair_xu);
}

}  // namespace

void bind_sparse(nb::module_& module) {
  const nb::exception<sparse::InconsistentError> inconsistent(module, "InconsistentError", PyExc_ValueError);
  inconsistent.attr("__module__") = "multirung.sparse";
  inconsistent.attr("__doc__") = "The matrix is singular, and the right side has no solution.";
  bind_classes(module);
  bind_corrections(module);
  module.def("iterate", iterate);
}

}  // namespace multirung::python
