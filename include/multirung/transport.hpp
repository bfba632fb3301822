// Effective transport properties of a voxel image or a conductivity field.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <multirung/solver.hpp>
#include <span>
#include <string>
#include <vector>

namespace multirung {

/// The voxels of an image that conduct: those of one label, or of a range of grey levels with both ends included.
struct Phase {
  static Phase label(double value, double k = 1) { return {value, value, k, false}; }
  static Phase range(double low, double high, double k = 1) { return {low, high, k, true}; }

  double low = 0;
  double high = 0;
  double conductivity = 1;
  bool is_range = false;
};

/// A value in an image, and the share of the voxels that have it.
struct Label {
  double value = 0;
  double fraction = 0;
};

/// What an image holds.
struct Census {
  static constexpr std::size_t most_labels = 65536;

  /// In rising order, with NaN last. Empty if there are more than `most_labels`, as in a scan of real numbers.
  std::vector<Label> labels;
  double least = 0;
  double most = 0;
};

/// `threads` = 0 takes OpenMP's default.
[[nodiscard]] Census take_census(const Field& image, int threads = 0, const Block& block = {});

/// "0 (42.6%), 85 (39.1%), 170 (18.3%)". Of a long list it gives the span and the commonest. Labels are written as
/// numbers, or as `name_of` has them.
std::string to_string(const Census& census, const std::function<std::string(double)>& name_of = {});

/// The condition on the sides that lie along the flow.
enum class Lateral { insulated, periodic };

/// From "insulated" or "periodic".
Lateral parse_lateral(std::string_view name);

struct TransportOptions {
  /// The array axis along which the potential falls from 1 to 0, between the outer faces of the first and last layer.
  /// A negative one counts from the last.
  int axis = 0;
  /// The size of a voxel: one for all axes, or one for each (default 1).
  std::vector<double> spacing{};
  Lateral sides = Lateral::insulated;
  /// Bounds the relative error of the effective conductivity, and so of tau.
  double tol = 1e-5;
  int max_iterations = 1000;
  /// Whether to return the potential, the flux and the mask of the through clusters.
  bool fields = false;
  /// 0 takes OpenMP's default.
  int threads = 0;
  /// The weights of the cycle.
  Model model{};
  Monitor monitor{};
  /// As in `SetupOptions`.
  std::string device = "cpu";
  /// For a sample that ranks share. The fields are then the block's, and all else is the whole sample's.
  Block block{};
};

/// What a sample is made of, and what the calculation took.
struct Sample {
  /// Of the array that was given.
  Shape shape;
  /// The share of the voxels that conduct, closed pores included.
  double fraction = 0;
  /// The image's labels in rising order. Empty for a conductivity field, or if there are more than 64.
  std::vector<Label> labels;
  /// An estimate, on the high side, of the result's relative error.
  double error_estimate = 0;
  int iterations = 0;
  double seconds = 0;
};

struct Transport : Sample {
  int axis = 0;
  /// The effective conductivity: total flux times length, over the whole cross-section. With k = 1 in one phase it is
  /// the relative diffusivity.
  double d_eff = 0;
  /// The mean conductivity along the axis (for one phase, its fraction) over `d_eff`. Infinite if nothing percolates.
  double tau = 0;
  /// 1 / `d_eff`.
  double formation_factor = 0;
  /// The share of the voxels in clusters that touch both ends.
  double through_fraction = 0;
  bool percolates = false;
  /// |inflow - outflow| over the total flux. It is of first order in the potential's error, and `d_eff` of second.
  double flux_mismatch = 0;
  /// In C order. It is 1 in clusters that touch only the inlet, and 0 elsewhere outside the through clusters.
  std::vector<double> potential;
  /// For each axis, in C order: the flux density at the voxel centres, as the mean of the two faces.
  std::vector<std::vector<double>> flux;
  /// In C order: 1 in the clusters that touch both ends, and 0 elsewhere.
  std::vector<std::uint8_t> through;
};

/// The effective conductivity of the medium that repeats the sample in every direction.
struct Tensor : Sample {
  /// Symmetric. Rows and columns beyond the shape's rank are 0.
  std::array<std::array<double, 3>, 3> d_eff{};
};

/// Voxels in none of the phases do not conduct. If no phase is given, or one that the image lacks, or a single label
/// of a grey-level image, std::invalid_argument lists the labels or asks for a range. Only a boolean image has a
/// default phase, which is true.
[[nodiscard]] Transport tortuosity(const Field& image, std::span<const Phase> phases,
                                   const TransportOptions& options = {});

/// `k` holds one array for all axes, or an array or constant for each.
[[nodiscard]] Transport effective_conductivity(const std::vector<Field>& k, const TransportOptions& options = {});

/// By periodic homogenisation. `tol` bounds the error of entry (a, b) relative to the geometric mean of (a, a) and
/// (b, b). The options' `axis`, `sides` and `fields` do not apply.
[[nodiscard]] Tensor conductivity_tensor(const Field& image, std::span<const Phase> phases,
                                         const TransportOptions& options = {});
[[nodiscard]] Tensor conductivity_tensor(const std::vector<Field>& k, const TransportOptions& options = {});

}  // namespace multirung
