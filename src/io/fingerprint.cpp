// Checkpoints hold its results, so what it takes in must not change without their version.
#include <bit>

#include "backend/ranks/ranks.hpp"
#include "io/checkpoint.hpp"

namespace multirung::io {
namespace {

std::uint64_t mixed(std::uint64_t state, std::uint64_t word) {
  for (int round = 0; round < 2; ++round) word = std::rotl((state ^ word) * 0x9E3779B97F4A7C15, 29) + 1;
  return word;
}

/// A sum over every number, mixed with its place. So it does not depend on how the ranks share them.
class Hash {
 public:
  explicit Hash(const Part& part) : part_(part), start_(part.box().start.begin(), part.box().start.end()) {}

  /// One that every rank has.
  void add(double number) {
    ++item_;
    if (part_.is_first()) sum_ += mixed(item_, std::bit_cast<std::uint64_t>(number));
  }

  void add_cells(const Field& field) { add(field, field.shape(), start_, true); }

  /// Each block leaves its last face to the next.
  void add_faces(const Field& field, int axis) {
    if (field.is_constant() || axis >= field.shape().rank()) return add(field.constant());
    const Index end = start_[axis] + part_.box().shape[axis];
    Extents start = start_;
    if (start[axis] == 0 && field.shape()[axis] <= end) start[axis] = 1;  // The outer faces are left out.
    Shape owned = field.shape();
    if (end < part_.whole()[axis]) --owned[axis];
    add(field, owned, start, true);
  }

  void add_side(const Schedule& schedule, int axis, int end) {
    const bool is_here = end == 0 ? start_[axis] == 0 : start_[axis] + part_.box().shape[axis] == part_.whole()[axis];
    for (const double time : schedule.times()) add(time);
    for (const Field& field : schedule.values()) {
      add(field, field.shape(), part_.start_in_side(field.shape().rank(), axis), is_here);
    }
  }

  void add_schedule(const Schedule& schedule) {
    for (const double time : schedule.times()) add(time);
    for (const Field& field : schedule.values()) add_cells(field);
  }

  [[nodiscard]] std::uint64_t value() const { return Ranks(part_.ranks()).total(sum_); }

 private:
  void add(const Field& field, const Shape& owned, const Extents& start, bool is_here) {
    if (field.is_constant()) return add(field.constant());
    ++item_;
    // An array of another rank than the grid's is refused when the problem is read.
    if (!is_here || !part_.owns_box() || owned.count() == 0 || std::ssize(start) != owned.rank()) return;
    const int last = owned.rank() - 1;
    std::uint64_t key = 0;
    Index left = 0;
    for_each_cell(field, owned, [&](Index cell, auto own) {
      if (left-- == 0) {
        left = owned[last] - 1;
        key = item_;
        for (int axis = last - 1; axis >= 0; --axis)
          key = mixed(key, start[axis] + (cell /= owned[axis + 1]) % owned[axis]);
        key += start[last];
      }
      sum_ += mixed(key++, std::bit_cast<std::uint64_t>(static_cast<double>(own)));
    });
  }

  const Part& part_;
  Extents start_;
  std::uint64_t item_ = 0;
  std::uint64_t sum_ = 0;
};

}  // namespace

std::uint64_t fingerprint(const Case& loaded) {
  Hash hash(loaded.part);
  const Problem& problem = loaded.problem;
  const Transient& transient = loaded.transient;
  const Timeline& timeline = transient.timeline;
  for (const Index extent : loaded.part.whole()) hash.add(static_cast<double>(extent));
  for (const double length : problem.spacing) hash.add(length);
  hash.add(transient.start);
  for (const Field& field :
       {problem.cells, problem.c, loaded.sources.f, loaded.sources.value, transient.rho, transient.initial}) {
    hash.add_cells(field);
  }
  for (const Field& k : problem.k) hash.add_cells(k);
  for (int axis = 0; const Field& faces : problem.faces) hash.add_faces(faces, axis++);
  for (int side = 0; side < 2 * std::ssize(timeline.sides); ++side) {
    const TimedCondition& condition = timeline.sides[side / 2][side % 2];
    hash.add(static_cast<double>(condition.kind.index()));
    for (const Schedule* schedule : {&condition.value, &condition.h}) hash.add_side(*schedule, side / 2, side % 2);
  }
  for (const TimedField* field : {&timeline.f, &timeline.value}) {
    if (field->base.varies()) hash.add_schedule(field->base);
    for (const std::optional<Schedule>& own : field->of_material) hash.add_schedule(own.value_or(Schedule()));
  }
  if (timeline.materials) hash.add_cells(Field(timeline.materials->data(), problem.shape));
  return hash.value();
}

}  // namespace multirung::io
