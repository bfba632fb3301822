// MgNet and the ResNets, from one block.
//
// MgNet solves A u = g for the features u of an image, by the way down of a V-cycle:
//
//     on each level        u += sigma(B sigma(g - A u))
//     and to the next      u' = sigma(Pi u),   g' = sigma(R (g - A u)) + A' u'
//
// g appears only in the residual r = g - A u, so r can be kept in its place. A step is then r -= A sigma(B sigma(r)),
// and the way down is r' = sigma(R r). That is a pre-act ResNet, but for the sign of A (He and Xu, 2019). The two
// differ in what they hand to the classifier: MgNet the solution, and a ResNet the residual.
#pragma once

#include <ATen/core/Tensor.h>

#include <functional>
#include <span>
#include <vector>

namespace multirung::mgnet {

using at::Tensor;

/// A kernel, an activation, or several in turn.
using Map = std::function<Tensor(const Tensor&)>;

inline Tensor identity(const Tensor& x) { return x; }

struct Block {
  [[nodiscard]] Tensor correction(const Tensor& r) const { return inner_sigma(B(outer_sigma(r))); }

  Map outer_sigma = identity;
  Map B;
  Map inner_sigma = identity;
  Map A;
  /// Beside a B that leads to a coarser level.
  Map shortcut = identity;
  /// The first ResNet has its outer sigma here, after the sum.
  Map late_sigma = identity;
};

struct Level {
  /// From the level above, with their sigma.
  Map R = identity;
  Map Pi = identity;
  std::vector<Block> blocks{};
};

/// MgNet: u on the last level, starting from u = 0.
inline Tensor solution(std::span<const Level> levels, Tensor r) {
  Tensor u;
  for (const Level& level : levels) {
    r = level.R(r);
    if (u.defined()) u = level.Pi(u);
    for (const Block& block : level.blocks) {
      const Tensor e = block.correction(r);
      u = u.defined() ? u.add(e) : e;
      if (&block != &levels.back().blocks.back()) r = r.sub(block.A(e));
    }
  }
  return u;
}

/// A ResNet: r on the last level.
inline Tensor residual(std::span<const Level> levels, Tensor r) {
  for (const Level& level : levels) {
    r = level.R(r);
    for (const Block& block : level.blocks) r = block.late_sigma(block.shortcut(r).add(block.A(block.correction(r))));
  }
  return r;
}

}  // namespace multirung::mgnet
