// multirung analyse
#include <fmt/ranges.h>

#include <multirung/analysis.hpp>
#include <multirung/slides.hpp>
#include <nlohmann/json.hpp>

#include "cli/matrix_options.hpp"
#include "io/output_file.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

Json spectrum_json(const analysis::Spectrum& s) {
  return {{"smallest", s.smallest},
          {"largest", s.largest},
          {"condition_number", s.condition_number},
          {"smallest_uncertainty", s.smallest_uncertainty},
          {"largest_uncertainty", s.largest_uncertainty},
          {"eigenvalues", s.eigenvalues},
          {"steps", s.steps}};
}

Json convergence_json(const analysis::Convergence& c) {
  return {{"converges", c.converges ? Json(*c.converges) : Json()},
          {"spectral_radius", c.spectral_radius},
          {"radius_uncertainty", c.radius_uncertainty},
          {"contraction", c.contraction},
          {"xz_constant", c.xz_constant},
          {"symmetric", c.symmetric},
          {"spectrum", spectrum_json(c.spectrum)},
          {"arnoldi_steps", c.arnoldi_steps}};
}

std::span<const double> amplitudes_in(const analysis::ErrorByFrequency& error, std::size_t row) {
  return std::span(error.amplitudes).subspan(row * error.frequencies.size(), error.frequencies.size());
}

Json error_json(const analysis::ErrorByFrequency& error) {
  Json rows = Json::array();
  for (std::size_t row = 0; row < error.steps.size(); ++row) rows.push_back(amplitudes_in(error, row));
  return {{"frequencies", error.frequencies}, {"steps", error.steps}, {"amplitudes", rows}};
}

std::string error_csv(const analysis::ErrorByFrequency& error, std::span<const double> loss) {
  std::string text = fmt::format("step,k{}{}\n", fmt::join(error.frequencies, ",k"), loss.empty() ? "" : ",loss");
  for (std::size_t row = 0; row < error.steps.size(); ++row) {
    text += fmt::format("{},{}", error.steps[row], fmt::join(amplitudes_in(error, row), ","));
    text += loss.empty() ? "\n" : fmt::format(",{}\n", loss[row]);
  }
  return text;
}

bool is_given(const Option& option) {
  return std::visit([]<class T>(const T* value) { return *value != T{}; }, option.target);
}

class Analyse : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "analyse"; }
  [[nodiscard]] std::string summary() const override {
    return "Find how a method converges on a matrix, or how a basis or a network treats each frequency";
  }

  std::vector<Option> options() override {
    const std::vector<Option> common{
        {"subject", "WHAT", "A matrix file; the Laplacian on a line or square; basis; or network", &subject_},
        {"-o,--output", "FILE", "Write the error by frequency as .csv", &output_},
        {"--steps", "N", "For which to follow that error (default: 100, or 10000 for basis and 2000 for network)",
         &steps_}};
    return common + size_option() + matrix_options() + activation_option() + basis_options() + network_options();
  }

  void run(Context& context) override {
    if (output_) {
      if (io::extension_of(*output_) != ".csv") io::refuse("{}: name the output .csv", *output_);
      const std::array<std::filesystem::path, 2> inputs{subject_, method_.near_null_file().value_or(subject_)};
      io::check_writable(*output_, inputs);
    }
    if (subject_ == "basis") {
      refuse_given(matrix_options() + network_options());
      analyse_basis(context.console);
    } else if (subject_ == "network") {
      refuse_given(matrix_options() + basis_options());
      analyse_network(context.console);
    } else {
      refuse_given(activation_option() + basis_options() + network_options());
      analyse_method(load_matrix(context.threads.value_or(0)), context.console);
    }
  }

 private:
  std::vector<Option> size_option() {
    return {
        {"--size", "N", "Unknowns on the line, cells along the square, functions or neurons (default: 64)", &size_}};
  }

  std::vector<Option> matrix_options() {
    const std::vector<Option> own{
        {"--dense", "", "Use dense matrices, as is usual up to 500 unknowns", &dense_},
        {"--tol", "X", "Otherwise, the relative uncertainty to reach (default: 0.001)", &tol_},
        {"--max-steps", "N", "The most steps of Lanczos's or Arnoldi's method (default: 3000)", &max_steps_}};
    return method_.options() + own;
  }

  std::vector<Option> activation_option() {
    return {{"--activation", "NAME", "hat or relu (default: hat for basis, relu for network)", &activation_}};
  }

  std::vector<Option> basis_options() { return {{"--norm", "NAME", "For basis: h1 (default) or l2", &norm_}}; }

  std::vector<Option> network_options() {
    return {{"--problem", "NAME", "For network: fit (default) or poisson", &problem_},
            {"--optimiser", "NAME", "gd, sgd or adam (default)", &optimiser_},
            {"--frequencies", "K,...", "In the answer (default: 1,4,16)", &frequencies_},
            {"--rate", "X", "The optimiser's", &rate_},
            {"--batch", "N", "Cells drawn for a step of sgd or adam", &batch_},
            {"--seed", "N", "Of the random numbers (default: 1)", &seed_}};
  }

  void refuse_given(const std::vector<Option>& unwanted) const {
    for (const Option& option : unwanted) {
      if (is_given(option)) io::refuse("{} has no meaning for {}: leave it out", option.names, subject_);
    }
  }

  sparse::Matrix load_matrix(int threads) {
    if (subject_ == "line") return slides::second_difference(size_.value_or(64), threads);
    if (subject_ == "square") return slides::unit_square(size_.value_or(64), threads).matrix;
    refuse_given(size_option());
    return io::read_system_matrix(subject_, threads);
  }

  void analyse_method(const sparse::Matrix& A, Console& console) {
    analysis::Options options{.monitor = show_steps(console)};
    if (dense_) options.dense = true;
    options.tol = tol_.value_or(options.tol);
    options.max_steps = max_steps_.value_or(options.max_steps);
    const sparse::Correction B = sparse::make_correction(A, method_.named(A));
    // This comes first, since it refuses a large matrix.
    std::optional<analysis::ErrorByFrequency> error;
    if (steps_ || output_) error = analysis::error_by_frequency(B, steps_.value_or(100), {}, options.monitor);

    const analysis::Spectrum spectrum = analysis::spectrum(A, options);
    console.say(fmt::format("matrix of {} rows and {} entries\n{}", A.rows(), A.entries(), to_string(spectrum)));
    const analysis::Convergence convergence = analysis::convergence(B, options);
    console.say(fmt::format("\n{}: {}", method_.name(), to_string(convergence)));
    console.json() = {{"rows", A.rows()}, {"matrix", spectrum_json(spectrum)}, {"method", method_.name()}};
    console.json().update(convergence_json(convergence));
    if (!error) return;
    console.say('\n' + to_string(*error));
    hand_over(*error, {}, console);
  }

  void analyse_basis(Console& console) const {
    analysis::BasisOptions options;
    options.activation = activation_.value_or(options.activation);
    options.norm = norm_.value_or(options.norm);
    options.size = size_.value_or(options.size);
    options.steps = steps_.value_or(options.steps);
    const analysis::Basis basis = analysis::basis(options);
    console.say(fmt::format("gradient descent on {} {} functions, in {}\n{}", options.size, options.activation,
                            options.norm, to_string(basis)));
    console.json()["spectrum"] = spectrum_json(basis.spectrum);
    hand_over(basis.error, {}, console);
  }

  void analyse_network(Console& console) const {
    analysis::NetworkOptions options{.rate = rate_, .batch = batch_, .monitor = show_steps(console)};
    options.activation = activation_.value_or(options.activation);
    options.problem = problem_.value_or(options.problem);
    options.optimiser = optimiser_.value_or(options.optimiser);
    if (!frequencies_.empty()) options.frequencies = frequencies_;
    options.size = size_.value_or(options.size);
    options.steps = steps_.value_or(options.steps);
    options.seed = seed_.value_or(1);
    const analysis::TrainedNetwork network = analysis::train_network(options);
    console.say(fmt::format("{} on {} {} neurons, for the problem {}\n{}", options.optimiser, options.size,
                            options.activation, options.problem, to_string(network)));
    console.json()["loss"] = network.loss;
    hand_over(network.error, network.loss, console);
  }

  static Monitor show_steps(Console& console) {
    return [&console](const Progress& at) { console.progress(fmt::format("step {}", at.iteration)); };
  }

  /// To the JSON object, and to any file. The key "error" is kept for a failure.
  void hand_over(const analysis::ErrorByFrequency& error, std::span<const double> loss, Console& console) const {
    console.json().update(error_json(error));
    if (!output_) return;
    io::write_file(*output_, {error_csv(error, loss)});
    console.say("wrote " + *output_);
    console.json()["outputs"] = {*output_};
  }

  std::string subject_;
  std::optional<std::string> output_;
  std::optional<int> steps_;
  std::optional<int> size_;
  MatrixOptions method_{"gauss-seidel"};
  bool dense_ = false;
  std::optional<double> tol_;
  std::optional<int> max_steps_;
  std::optional<std::string> activation_;
  std::optional<std::string> norm_;
  std::optional<std::string> problem_;
  std::optional<std::string> optimiser_;
  std::vector<Index> frequencies_;
  std::optional<double> rate_;
  std::optional<int> batch_;
  std::optional<int> seed_;
};

}  // namespace

std::unique_ptr<Command> analyse_command() { return std::make_unique<Analyse>(); }

}  // namespace multirung::cli
