// The analysis. Each result goes to Python as the fields of its class.
#include <nanobind/stl/complex.h>

#include "conversions.hpp"

namespace multirung::python {
namespace {

template <class T>
nb::object in_line(const std::vector<T>& values) {
  return adopt<T>(values, {std::ssize(values)});
}

nb::object in_rows(const std::vector<double>& values, Index length) {
  return adopt<double>(values, {std::ssize(values) / length, length});
}

template <class Found>
nb::dict summary_of(const Found& found) {
  nb::dict fields;
  fields["_summary"] = to_string(found);
  return fields;
}

nb::dict analysis_fields(const analysis::Spectrum& spectrum) {
  nb::dict fields = summary_of(spectrum);
  fields["smallest"] = spectrum.smallest;
  fields["largest"] = spectrum.largest;
  fields["condition_number"] = spectrum.condition_number;
  fields["smallest_uncertainty"] = spectrum.smallest_uncertainty;
  fields["largest_uncertainty"] = spectrum.largest_uncertainty;
  fields["eigenvalues"] = in_line(spectrum.eigenvalues);
  fields["steps"] = spectrum.steps;
  return fields;
}

nb::dict analysis_fields(const analysis::Convergence& convergence) {
  nb::dict fields = summary_of(convergence);
  fields["converges"] = convergence.converges;
  fields["spectral_radius"] = convergence.spectral_radius;
  fields["radius_uncertainty"] = convergence.radius_uncertainty;
  fields["contraction"] = convergence.contraction;
  fields["xz_constant"] = convergence.xz_constant;
  fields["symmetric"] = convergence.symmetric;
  fields["spectrum"] = analysis_fields(convergence.spectrum);
  fields["factors"] = in_line(convergence.factors);
  fields["arnoldi_steps"] = convergence.arnoldi_steps;
  return fields;
}

nb::dict analysis_fields(const analysis::ErrorByFrequency& error) {
  nb::dict fields = summary_of(error);
  fields["frequencies"] = in_line(error.frequencies);
  fields["steps"] = in_line(error.steps);
  fields["amplitudes"] = in_rows(error.amplitudes, std::ssize(error.frequencies));
  return fields;
}

nb::dict analysis_fields(const analysis::Basis& basis) {
  nb::dict fields = summary_of(basis);
  fields["matrix"] = in_rows(basis.matrix, std::ssize(basis.error.frequencies));
  fields["spectrum"] = analysis_fields(basis.spectrum);
  fields["modes"] = in_rows(basis.modes, std::ssize(basis.error.frequencies));
  fields["error"] = analysis_fields(basis.error);
  return fields;
}

nb::dict analysis_fields(const analysis::TrainedNetwork& network) {
  nb::dict fields = summary_of(network);
  fields["error"] = analysis_fields(network.error);
  fields["loss"] = in_line(network.loss);
  fields["u"] = in_line(network.u);
  fields["answer"] = in_line(network.answer);
  return fields;
}

template <class Work>
nb::dict analysed(const Work& work) {
  return analysis_fields(without_gil(work));
}

}  // namespace

void bind_analysis(nb::module_& module) {
  module.def("spectrum", [](const sparse::Matrix& A, std::optional<bool> dense, double tol, int max_steps) {
    return analysed([&] { return analysis::spectrum(A, {dense, tol, max_steps, signal_checker()}); });
  });
  module.def("convergence", [](const sparse::Correction& B, std::optional<bool> dense, double tol, int max_steps) {
    return analysed([&] { return analysis::convergence(B, {dense, tol, max_steps, signal_checker()}); });
  });
  module.def("xz_constant", [](const sparse::Matrix& A, const std::vector<sparse::Subspace>& subspaces) {
    return without_gil([&] { return analysis::xz_constant(A, subspaces); });
  });
  module.def("error_by_frequency", [](const sparse::Correction& B, int steps, const std::vector<double>& error) {
    return analysed([&] { return analysis::error_by_frequency(B, steps, error, signal_checker()); });
  });
  module.def("basis", [](const std::string& activation, const std::string& norm, int size, int steps) {
    return analysed([&] { return analysis::basis({activation, norm, size, steps}); });
  });
  module.def("train_network", [](const std::string& activation, const std::string& problem,
                                 const std::string& optimiser, const std::vector<Index>& frequencies, int size,
                                 int steps, std::optional<double> rate, std::optional<int> batch, std::uint64_t seed) {
    return analysed([&] {
      return analysis::train_network(
          {activation, problem, optimiser, frequencies, size, steps, rate, batch, seed, signal_checker()});
    });
  });
}

}  // namespace multirung::python
