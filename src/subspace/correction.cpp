#include <algorithm>
#include <cmath>
#include <mutex>
#include <stdexcept>

#include "grid/frame.hpp"
#include "matrix/algebra.hpp"
#include "matrix/messages.hpp"
#include "subspace/method.hpp"

namespace multirung::sparse {
namespace {

class Transposed final : public Correction::Method {
 public:
  explicit Transposed(std::shared_ptr<const Method> B) : Method(B->A, false, B->room), B_(std::move(B)) {}

  void apply(const double* r, double* z, Use use) const override { B_->apply(r, z, flipped(use)); }
  void add(double weight, const double* r, double* u, Use use) const override { B_->add(weight, r, u, flipped(use)); }
  void improve(const double* f, double* u, Use use) const override { B_->improve(f, u, flipped(use)); }
  [[nodiscard]] std::shared_ptr<const Method> original() const override { return B_; }

 private:
  static Use flipped(Use use) { return {use.room, !use.is_transposed}; }

  std::shared_ptr<const Method> B_;
};

class Given final : public Correction::Method {
 public:
  Given(const Matrix& matrix, Correction::Function apply, Correction::Function transposed)
      : Method(matrix, !transposed, 0), apply_(std::move(apply)), transposed_(std::move(transposed)) {}

  void apply(const double* r, double* z, Use use) const override {
    std::fill_n(z, A.rows(), 0);
    (use.is_transposed && !is_symmetric ? transposed_ : apply_)({r, r + A.rows()}, {z, z + A.rows()});
  }

 private:
  Correction::Function apply_;
  Correction::Function transposed_;
};

}  // namespace

Correction::Method::Method(Matrix matrix, bool symmetric, Index own_room)
    : A(std::move(matrix)), is_symmetric(symmetric), room(own_room + 2 * A.rows()) {
  require_square(A);
}

void Correction::Method::add(double weight, const double* r, double* u, Use use) const {
  double* z = use.take(A.rows());
  apply(r, z, use);
  for (Index i = 0; i < A.rows(); ++i) u[i] += weight * z[i];
}

void Correction::Method::improve(const double* f, double* u, Use use) const {
  double* r = use.take(A.rows());
  multiply(-1, A, u, f, r);
  add(1, r, u, use);
}

struct Correction::State {
  /// Runs `job(input, use)`. Only a correction that is used directly needs memory of its own.
  template <class Job>
  void run(std::span<const double> input, std::span<double> output, const Job& job) {
    const std::scoped_lock lock(turn);
    if (room.data() == nullptr) room = Buffer<double>(method->room + std::ssize(input));
    Use use{room.data()};
    const std::less<> is_before;
    const bool overlaps =
        is_before(input.data(), output.data() + output.size()) && is_before(output.data(), input.data() + input.size());
    if (!overlaps) return job(input.data(), use);
    double* copy = use.take(std::ssize(input));
    std::ranges::copy(input, copy);
    job(copy, use);
  }

  std::shared_ptr<const Method> method;
  std::mutex turn{};
  Buffer<double> room{};
};

Correction::Correction(std::shared_ptr<const Method> method) : state_(std::make_shared<State>()) {
  state_->method = std::move(method);
}

Correction::Correction(const Matrix& A, Function apply, Function transposed)
    : Correction(std::make_shared<const Given>(A, std::move(apply), std::move(transposed))) {}

void Correction::apply(std::span<const double> r, std::span<double> z) const {
  require_length(r, "r", matrix().rows());
  require_length(z, "z", matrix().rows());
  state_->run(r, z, [&](const double* input, Use use) { method().apply(input, z.data(), use); });
}

void Correction::improve(std::span<const double> f, std::span<double> u) const {
  require_length(f, "f", matrix().rows());
  require_length(u, "u", matrix().rows());
  state_->run(f, u, [&](const double* input, Use use) { method().improve(input, u.data(), use); });
}

Correction Correction::transposed() const {
  if (is_symmetric()) return *this;
  return method().original() ? Correction(method().original()) : make<Transposed>(state_->method);
}

bool Correction::is_symmetric() const { return method().is_symmetric; }
const Matrix& Correction::matrix() const { return method().A; }
const Correction::Method& Correction::method() const { return *state_->method; }

void require_rows(const Correction& B, Index rows) {
  if (B.matrix().rows() == rows) return;
  throw std::invalid_argument("a correction was made for " + std::to_string(B.matrix().rows()) +
                              " unknowns, where one for " + std::to_string(rows) + " is needed");
}

void require_positive(double value, std::string_view name) {
  if (value > 0 && std::isfinite(value)) return;
  throw std::invalid_argument(std::string(name) + " is " + format_number(value) + "; it must be positive");
}

}  // namespace multirung::sparse
