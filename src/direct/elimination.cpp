#include "direct/elimination.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "direct/dissection.hpp"
#include "direct/minimum_degree.hpp"

namespace multirung::sparse {
namespace {

/// A column of L has the later entries of A's column, and the borders of the fronts that wait for it. It joins the open
/// front, if that touches it, for as long as this adds few zeros.
class FrontFinder {
 public:
  FrontFinder(const Matrix& A, Elimination& result)
      : A_(A), result_(result), waiting_(A.rows(), Elimination::none), reached_by_(A.rows(), Elimination::none) {}

  void add(std::int32_t place) {
    if (pivots_ > 0 && reached_by_[place] == first_) {
      const std::size_t before = reached_.size();
      reach_from(place);
      const Index zeros = zeros_ + pivots_ * static_cast<Index>(reached_.size() - before);
      if (zeros <= 32 + pivots_ * std::ssize(reached_) / 8) {
        zeros_ = zeros;
        ++pivots_;
        return;
      }
      reached_.resize(before);
    }
    close();
    first_ = place;
    pivots_ = 1;
    reach_from(place);
  }

  void close() {
    if (pivots_ == 0) return;
    std::erase_if(reached_, [&](std::int32_t place) { return place < first_ + pivots_; });
    std::ranges::sort(reached_);
    auto& fronts = result_.fronts;
    const auto index = static_cast<std::int32_t>(fronts.size());
    Elimination::Front& front = fronts.emplace_back(
        Elimination::Front{first_, pivots_, static_cast<std::int32_t>(reached_.size()), std::ssize(result_.borders)});
    result_.borders.insert(result_.borders.end(), reached_.begin(), reached_.end());
    for (std::int32_t place = first_; place < first_ + pivots_; ++place) {
      while (waiting_[place] != Elimination::none) {
        const std::int32_t child = waiting_[place];
        waiting_[place] = std::exchange(fronts[child].sibling, std::exchange(front.child, child));
      }
    }
    if (!reached_.empty()) front.sibling = std::exchange(waiting_[reached_.front()], index);
    reached_.clear();
    zeros_ = 0;
  }

 private:
  void reach_from(std::int32_t place) {
    const auto reach = [&](std::int32_t later) {
      if (later > place && std::exchange(reached_by_[later], first_) != first_) reached_.push_back(later);
    };
    const Matrix::Row row = A_.row(result_.order[place]);
    for (Index k = 0; k < row.size; ++k) reach(result_.place_of[row.columns[k]]);
    for (std::int32_t child = waiting_[place]; child != Elimination::none; child = result_.fronts[child].sibling) {
      for (const std::int32_t later : result_.border_of(result_.fronts[child])) reach(later);
    }
  }

  const Matrix& A_;
  Elimination& result_;
  /// By place: the first of the fronts whose border starts there, and the first place of the latest to reach it.
  std::vector<std::int32_t> waiting_;
  std::vector<std::int32_t> reached_by_;
  // The open front.
  std::int32_t first_ = 0;
  std::int32_t pivots_ = 0;
  Index zeros_ = 0;
  std::vector<std::int32_t> reached_;
};

}  // namespace

Elimination::Elimination(const Matrix& A, std::vector<std::int32_t> chosen)
    : order(std::move(chosen)), place_of(order.size()) {
  for (std::int32_t place = 0; place < A.rows(); ++place) place_of[order[place]] = place;
  FrontFinder finder(A, *this);
  for (std::int32_t place = 0; place < A.rows(); ++place) finder.add(place);
  finder.close();
  const auto cube = [](Index size) { return static_cast<double>(size * size) * static_cast<double>(size); };
  for (const Front& front : fronts) {
    widest_border = std::max<Index>(widest_border, front.border);
    entries += front.pivots * front.size();
    multiplications += (cube(front.size()) - cube(front.border)) / 6;
  }
}

Elimination Elimination::plan(const Matrix& A) {
  if (constexpr Index too_small_to_order = 32; A.rows() <= too_small_to_order) {
    std::vector<std::int32_t> natural(A.rows());
    std::ranges::iota(natural, 0);
    return {A, std::move(natural)};
  }
  if (A.entries() > most_entries_for_minimum_degree) return {A, dissection_order(A)};
  Elimination by_degree(A, minimum_degree_order(A));
  // Dissecting takes about as long as a tenth of so many multiplications for each entry.
  if (constexpr double worth_it = 1e4; by_degree.multiplications < worth_it * static_cast<double>(A.entries())) {
    return by_degree;
  }
  Elimination dissected(A, dissection_order(A));
  return std::move(dissected.multiplications < by_degree.multiplications ? dissected : by_degree);
}

double Elimination::peak_bytes() const {
  return sizeof(double) * (static_cast<double>(entries) + 3.0 * static_cast<double>(widest_border * widest_border));
}

}  // namespace multirung::sparse
