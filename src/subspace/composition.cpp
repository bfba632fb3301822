// The two ways to make one correction of several.
#include <algorithm>
#include <stdexcept>

#include "subspace/method.hpp"

namespace multirung::sparse {
namespace {

using Corrections = std::vector<Correction>;

const Matrix& matrix_of(const Corrections& parts) {
  if (parts.empty()) throw std::invalid_argument("the list of corrections or subspaces is empty");
  for (const Correction& part : parts) require_rows(part, parts.front().matrix().rows());
  return parts.front().matrix();
}

Index room_of(const Corrections& parts) {
  Index room = 0;
  for (const Correction& part : parts) room = std::max(room, part.method().room);
  return room;
}

bool are_transposes(const Correction& one, const Correction& other) {
  const Correction::Method& a = one.method();
  const Correction::Method& b = other.method();
  return &a == &b ? a.is_symmetric : a.original().get() == &b || b.original().get() == &a;
}

class Sum final : public Correction::Method {
 public:
  Sum(Corrections parts, double weight)
      : Method(matrix_of(parts), std::ranges::all_of(parts, std::mem_fn(&Correction::is_symmetric)), room_of(parts)),
        parts_(std::move(parts)),
        weight_(weight) {}

  void apply(const double* r, double* z, Use use) const override {
    std::fill_n(z, A.rows(), 0);
    add(1, r, z, use);
  }

  void add(double weight, const double* r, double* u, Use use) const override {
    for (const Correction& part : parts_) part.method().add(weight * weight_, r, u, use);
  }

 private:
  Corrections parts_;
  double weight_;
};

class Sequence final : public Correction::Method {
 public:
  explicit Sequence(Corrections steps)
      : Method(matrix_of(steps), std::equal(steps.begin(), steps.end(), steps.rbegin(), are_transposes),
               room_of(steps)),
        steps_(std::move(steps)) {}

  void apply(const double* r, double* z, Use use) const override {
    step(0, use).apply(r, z, use);
    for (std::size_t turn = 1; turn < steps_.size(); ++turn) step(turn, use).improve(r, z, use);
  }

  void improve(const double* f, double* u, Use use) const override {
    for (std::size_t turn = 0; turn < steps_.size(); ++turn) step(turn, use).improve(f, u, use);
  }

 private:
  [[nodiscard]] const Method& step(std::size_t turn, Use use) const {
    return steps_[use.is_transposed ? steps_.size() - 1 - turn : turn].method();
  }

  Corrections steps_;
};

}  // namespace

Correction sum(std::vector<Correction> parts, double weight) {
  require_positive(weight, "weight");
  return parts.size() == 1 && weight == 1 ? parts.front() : make<Sum>(std::move(parts), weight);
}

Correction sequence(std::vector<Correction> steps, Sweep sweep) {
  if (sweep == Sweep::backward) std::ranges::reverse(steps);
  if (sweep == Sweep::symmetric) {
    for (Index turn = std::ssize(steps) - 1; turn >= 0; --turn) steps.push_back(steps[turn].transposed());
  }
  return steps.size() == 1 ? steps.front() : make<Sequence>(std::move(steps));
}

}  // namespace multirung::sparse
