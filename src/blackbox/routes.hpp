// The ways to solve a matrix, and the choice among them.
#pragma once

#include <multirung/sparse.hpp>
#include <mutex>
#include <optional>

#include "blackbox/network_route.hpp"
#include "blackbox/null_space.hpp"

namespace multirung::sparse {

/// The first three go from the quickest to the surest.
enum class Route { network, smoothed, cholesky, given };

/// A checked matrix, set up for one route at a time.
class Routes {
 public:
  Routes(const Matrix& matrix, const SetupOptions& options);
  explicit Routes(const Correction& B);

  /// For a solve that has spent so many iterations on the present route, and seems to need so many more.
  std::optional<Route> better(double spent, double to_go);
  /// If it throws, the present route stays.
  void take(Route route, const Monitor& monitor);

  [[nodiscard]] Route present() const { return present_; }
  /// Of the network route, and of the others.
  [[nodiscard]] const NetworkLevels& network() const { return *network_; }
  [[nodiscard]] const Correction& correction() const { return *B_; }
  /// Whether A may have null vectors that are not known.
  [[nodiscard]] bool may_hide_null_vectors() const { return present_ != Route::cholesky || unfound_ > 0; }
  /// How many more of them a factorisation has counted.
  [[nodiscard]] Index unfound() const { return unfound_; }
  /// Any thread may ask, during a solve too.
  [[nodiscard]] std::vector<LevelInfo> levels();

  Profile profile;
  const Matrix A;
  Survey survey;
  NullSpace null_space;

 private:
  Route first();
  /// Whether that is allowed, and quicker than so many iterations of smoothed aggregation.
  bool would_factorise(double iterations);
  const Elimination& plan();
  Factorisation factorise(FunctionRef<void()> pause);

  std::vector<double> near_null_;
  bool may_factorise_ = false;
  Route present_ = Route::given;
  std::optional<Elimination> plan_;
  Index unfound_ = 0;
  std::unique_ptr<NetworkLevels> network_;
  std::unique_ptr<Correction> B_;
  std::vector<LevelInfo> levels_;
  std::mutex turn_at_levels_;
};

}  // namespace multirung::sparse
