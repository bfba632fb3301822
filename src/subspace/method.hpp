// What every correction does. Methods never change, so one may be a part of many; the caller lends the memory.
#pragma once

#include <memory>
#include <multirung/corrections.hpp>
#include <utility>

namespace multirung::sparse {

/// One use of a method.
struct Use {
  /// Takes values from the room, and leaves the rest for the method's parts.
  double* take(Index count) { return std::exchange(room, room + count); }

  double* room;
  /// Whether B^T is wanted in place of B.
  bool is_transposed = false;
};

/// A method overrides `apply`, and whichever of the others it can do for less.
class Correction::Method {
 public:
  virtual ~Method() = default;

  /// z = B r
  virtual void apply(const double* r, double* z, Use use) const = 0;
  /// u += weight B r
  virtual void add(double weight, const double* r, double* u, Use use) const;
  /// u += B (f - A u)
  virtual void improve(const double* f, double* u, Use use) const;

  /// The method of which this is the transpose, if it was made so.
  [[nodiscard]] virtual std::shared_ptr<const Method> original() const { return nullptr; }

  const Matrix A;
  const bool is_symmetric;
  /// Enough for any of the three.
  const Index room;

 protected:
  /// `own_room` is what the overriding functions take, with their parts.
  Method(Matrix matrix, bool symmetric, Index own_room);
};

template <class Kind, class... Arguments>
Correction make(Arguments&&... arguments) {
  return Correction(std::make_shared<const Kind>(std::forward<Arguments>(arguments)...));
}

/// Refuses a correction that was made for a matrix of another size.
void require_rows(const Correction& B, Index rows);
void require_positive(double value, std::string_view name);

}  // namespace multirung::sparse
