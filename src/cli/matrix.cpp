// multirung matrix
#include <algorithm>
#include <chrono>
#include <multirung/sparse.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "cli/matrix_options.hpp"
#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

namespace fs = std::filesystem;

/// A x for x = (1, 2, ..., n) / n, which has a solution even if A is singular.
std::vector<double> image_of_ramp(const sparse::Matrix& A) {
  std::vector<double> x(A.rows());
  for (Index i = 0; i < A.rows(); ++i) x[i] = static_cast<double>(i + 1) / static_cast<double>(A.rows());
  return A * x;
}

class MatrixCommand : public Command {
 public:
  [[nodiscard]] std::string name() const override { return "matrix"; }
  [[nodiscard]] std::string summary() const override {
    return "Solve A u = b for a sparse symmetric positive definite or semi-definite matrix";
  }

  std::vector<Option> options() override {
    const std::vector<Option> system{
        {"A", "FILE", "A Matrix Market file, or an archive from SciPy's save_npz", &matrix_},
        {"b", "FILE", "A column for each right side, in Matrix Market or .npy (default: ones)", &right_sides_},
        {"-o,--output", "FILE", "Write the answer as .mtx or .npy; may be repeated", &outputs_},
        {"--tol", "X", fmt::format("Bound on the relative residual (default: {})", solve_options_.tol), &tol_},
        {"--max-iterations", "N", "Give up after these", &solve_options_.max_iterations},
        {"--guess", "FILE", "Start from these columns", &guess_},
        {"--imbalance", "WORD", "refuse (default) or remove the part of b that a singular A cannot give", &imbalance_}};
    const std::vector<Option> last{
        {"--gradient", "FILE", "For edge elements, by Hiptmair-Xu: edges by vertices, with -1 and +1", &gradient_},
        {"--coordinates", "FILE", "With --gradient: a row for each vertex", &coordinates_},
        {"--profile", "", "Also print the levels, and the time of each operation on each", &profile_}};
    return system + method_.options() + last;
  }

  void run(Context& context) override {
    Console& console = context.console;
    solve_options_.tol = tol_.value_or(solve_options_.tol);
    solve_options_.monitor = console.monitor();
    if (imbalance_) solve_options_.imbalance = parse_imbalance(*imbalance_);
    if (gradient_.has_value() != coordinates_.has_value()) io::refuse("give --gradient and --coordinates together");
    for (const std::string& output : outputs_) io::check_columns_output(output, inputs());

    const sparse::Matrix A = io::read_system_matrix(matrix_, context.threads.value_or(0));
    console.say(fmt::format("matrix of {} rows and {} entries", A.rows(), A.entries()));
    console.json().update({{"rows", A.rows()}, {"entries", A.entries()}});
    const io::Columns u = right_sides_ ? solve_given(A, *right_sides_, console) : solve_made_up(A, console);

    console.json()["outputs"] = Json::array();
    for (const std::string& output : outputs_) {
      io::write_columns(output, u);
      console.say("wrote " + output);
      console.json()["outputs"].push_back(output);
    }
    if (outputs_.empty()) console.say("the answer was not saved; name a file with -o");
  }

 private:
  [[nodiscard]] std::vector<fs::path> inputs() const {
    std::vector<fs::path> paths{matrix_};
    for (const auto& path : {right_sides_, guess_, gradient_, coordinates_, method_.near_null_file()}) {
      if (path) paths.emplace_back(*path);
    }
    return paths;
  }

  /// The guesses, which the answers then replace.
  [[nodiscard]] io::Columns start(const sparse::Matrix& A, Index count) const {
    if (!guess_) return {A.rows(), count};
    io::Columns guess = io::within("--guess", [&] { return io::read_columns(*guess_, A.rows(), A.threads()); });
    if (guess.count != count) io::refuse("--guess has {} columns, and the right side has {}", guess.count, count);
    return guess;
  }

  /// Conjugate gradients round a correction, whose set-up the solver cannot time.
  sparse::Solver solver_round(const std::function<sparse::Correction()>& make) {
    const auto begun = std::chrono::steady_clock::now();
    const sparse::Correction B = make();
    correction_seconds_ = std::chrono::duration<double>(std::chrono::steady_clock::now() - begun).count();
    return sparse::Solver(B);
  }

  sparse::Solver edge_solver(const sparse::Matrix& A) {
    const sparse::Matrix G = io::within("--gradient", [&] { return io::read_matrix(*gradient_, A.threads()); });
    const io::Columns vertices =
        io::within("--coordinates", [&] { return io::read_columns(*coordinates_, G.columns(), A.threads()); });
    return solver_round([&] { return sparse::hiptmair_xu(A, {G, vertices.values()}); });
  }

  sparse::Solver choose_solver(const sparse::Matrix& A) {
    sparse::Named named = method_.named(A);
    const bool is_tuned = named.omega || named.sweep || named.block != 1 || named.overlap != 0;
    if (gradient_) {
      if (named.name != "auto" || is_tuned || !named.near_null.empty())
        io::refuse("--gradient chooses Hiptmair-Xu, which takes no --method and none of a method's options");
      return edge_solver(A);
    }
    if (named.name == "auto" || named.name == "amg" || named.name == "cholesky") {
      if (is_tuned) io::refuse("the method {} takes no --omega, --sweep, --block or --overlap", named.name);
      return sparse::Solver(A, {named.name, named.near_null, solve_options_.monitor});
    }
    // Conjugate gradients do best with a symmetric correction.
    if (!named.sweep && (named.name == "gauss-seidel" || named.name == "sor")) named.sweep = sparse::Sweep::symmetric;
    return solver_round([&] { return sparse::make_correction(A, named); });
  }

  sparse::Solver set_up(const sparse::Matrix& A, Console& console) {
    sparse::Solver solver = choose_solver(A);
    if (profile_) console.say((std::ostringstream() << solver).str());
    return solver;
  }

  /// `u` holds any guess. The report is made, to `fields` too, even if the solve falls short.
  void solve(const sparse::Solver& solver, std::span<const double> b, std::span<double> u, Console& console,
             Json& fields) const {
    const auto report = [&](const Report& solved) {
      Report outcome = solved;
      outcome.setup_seconds += correction_seconds_;
      console.report(outcome, profile_, fields);
    };
    try {
      const sparse::Result result = solver.solve(b, solve_options_, guess_ ? u : std::span<double>());
      std::ranges::copy(result.u, u.begin());
      const std::string method = gradient_ ? "hiptmair-xu" : result.method == "given" ? method_.name() : result.method;
      console.say(result.nullity == 0 ? "method " + method
                                      : fmt::format("method {}, nullity {}", method, result.nullity));
      fields.update({{"method", method}, {"nullity", result.nullity}});
      report(result);
    } catch (const ConvergenceError& error) {
      report(error.result());
      throw;
    }
  }

  io::Columns solve_given(const sparse::Matrix& A, const std::string& file, Console& console) {
    const io::Columns b = io::read_columns(file, A.rows(), A.threads());
    io::Columns u = start(A, b.count);
    const sparse::Solver solver = set_up(A, console);
    console.json()["right_side"] = "given";
    if (b.count == 1) {
      solve(solver, b[0], u[0], console, console.json());
      return u;
    }
    for (Index column = 0; column < b.count; ++column) {
      const std::string place = fmt::format("right side {} of {}", column + 1, b.count);
      console.say(place);
      Json& fields = console.json()["results"].emplace_back(Json::object());
      io::within(place, [&] { solve(solver, b[column], u[column], console, fields); });
    }
    return u;
  }

  io::Columns solve_made_up(const sparse::Matrix& A, Console& console) {
    io::Columns u = start(A, 1);
    const sparse::Solver solver = set_up(A, console);
    try {
      console.say("b is all ones");
      console.json()["right_side"] = "ones";
      solve(solver, std::vector<double>(A.rows(), 1), u[0], console, console.json());
    } catch (const sparse::InconsistentError&) {
      console.say("A is singular and cannot give that, so b is A x for x = (1, 2, ..., n) / n");
      console.json()["right_side"] = "ramp";
      solve(solver, image_of_ramp(A), u[0], console, console.json());
    }
    return u;
  }

  std::string matrix_;
  std::optional<std::string> right_sides_;
  std::vector<std::string> outputs_;
  std::optional<double> tol_;
  std::optional<std::string> guess_;
  std::optional<std::string> imbalance_;
  std::optional<std::string> gradient_;
  std::optional<std::string> coordinates_;
  bool profile_ = false;
  MatrixOptions method_{"auto", {"auto", "cholesky"}};
  SolveOptions solve_options_;
  double correction_seconds_ = 0;
};

}  // namespace

std::unique_ptr<Command> matrix_command() { return std::make_unique<MatrixCommand>(); }

}  // namespace multirung::cli
