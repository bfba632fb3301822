// The results, for people to read.
#include <algorithm>
#include <cmath>
#include <iomanip>
#include <multirung/analysis.hpp>
#include <sstream>

namespace multirung::analysis {
namespace {

std::string digits(double value, int count) {
  return (std::ostringstream() << std::setprecision(count) << value).str();
}

std::string plus_minus(double value, double uncertainty) { return digits(value, 8) + " +- " + digits(uncertainty, 1); }

std::string figure_line(std::string name, const std::string& figure) {
  name.resize(21, ' ');
  return "\n  " + name + figure;
}

std::string spectrum_lines(const Spectrum& s) {
  return (s.steps == 0 ? " (dense)" : " (Lanczos, " + std::to_string(s.steps) + " steps)") +
         figure_line("smallest eigenvalue", plus_minus(s.smallest, s.smallest_uncertainty)) +
         figure_line("largest eigenvalue", plus_minus(s.largest, s.largest_uncertainty)) +
         figure_line("condition number", digits(s.condition_number, 6));
}

/// A few frequencies, at the powers of ten and the last step. Any loss has a column too.
std::string error_table(const ErrorByFrequency& error, std::span<const double> loss = {}) {
  const Index modes = std::ssize(error.frequencies);
  const Index shown = std::min<Index>(modes, 5);
  const auto mode = [&](Index column) { return column * (modes - 1) / std::max<Index>(shown - 1, 1); };
  std::ostringstream out;
  out << "error by frequency k\n" << std::setprecision(3) << std::setw(10) << "step";
  for (Index i = 0; i < shown; ++i) out << std::setw(11) << "k = " + std::to_string(error.frequencies[mode(i)]);
  if (!loss.empty()) out << std::setw(11) << "loss";
  Index due = 0;
  for (Index row = 0; row < std::ssize(error.steps); ++row) {
    const int step = error.steps[row];
    if (step < due && step != error.steps.back()) continue;
    due = std::max<Index>(1, 10 * due);
    out << '\n' << std::setw(10) << step;
    for (Index i = 0; i < shown; ++i) out << std::setw(11) << error.amplitudes[row * modes + mode(i)];
    if (!loss.empty()) out << std::setw(11) << loss[row];
  }
  return out.str();
}

}  // namespace

std::string to_string(const Spectrum& spectrum) { return "spectrum" + spectrum_lines(spectrum); }

std::string to_string(const Convergence& convergence) {
  const Convergence& c = convergence;
  std::string text = c.converges == true ? "the iteration converges" : "the iteration does not converge";
  if (!c.converges) text = "the spectral radius is too near 1 to tell whether the iteration converges";
  text += figure_line("spectral radius", plus_minus(c.spectral_radius, c.radius_uncertainty));
  if (c.arnoldi_steps > 0) text += " (Arnoldi, " + std::to_string(c.arnoldi_steps) + " steps)";
  if (c.converges == true && c.spectral_radius > 0.1) {
    text += figure_line("steps for a digit", digits(-1 / std::log10(c.spectral_radius), 3));
  }
  return text + figure_line("|I - BA|_A", digits(c.contraction, 8)) +
         figure_line("XZ constant", digits(c.xz_constant, 8)) +
         (c.symmetric ? "\nspectrum of BA" : "\nspectrum of BA, with B symmetrised") + spectrum_lines(c.spectrum);
}

std::string to_string(const ErrorByFrequency& error) { return error_table(error); }

std::string to_string(const Basis& basis) { return to_string(basis.spectrum) + '\n' + error_table(basis.error); }

std::string to_string(const TrainedNetwork& network) { return error_table(network.error, network.loss); }

}  // namespace multirung::analysis
