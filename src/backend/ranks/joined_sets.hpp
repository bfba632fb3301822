// Sets that reach across ranks, found from the parts that each rank holds.
#pragma once

#include <vector>

#include "backend/ranks/halo.hpp"

namespace multirung {

/// A part of this rank's that touches one of another's. The other must know of it too.
struct Contact {
  auto operator<=>(const Contact&) const = default;

  std::int32_t part;
  Address other;
};

class JoinedSets {
 public:
  JoinedSets() = default;
  /// All ranks must call it. It takes a number of rounds that grows as the logarithm of the longest chain of parts.
  JoinedSets(const Ranks& ranks, Index parts, const std::vector<Contact>& contacts);

  /// Just one part of each set is.
  [[nodiscard]] bool is_first(Index part) const { return firsts_[set_of_[part]] == Address::of(rank_, part); }

  /// Replaces the value of each part by the total of its set, with +=.
  template <class T>
  void add_up(std::vector<T>& of_part) const {
    std::vector<T> of_set(firsts_.size());
    for (std::size_t part = 0; part < of_part.size(); ++part)
      of_set[set_of_[part]] += std::exchange(of_part[part], T{});
    to_firsts_.add_back(of_set.data(), of_part.data());
    to_firsts_.fetch(of_part.data(), of_set.data());
    for (std::size_t part = 0; part < of_part.size(); ++part) of_part[part] = of_set[set_of_[part]];
  }

 private:
  void point_at(const Ranks& ranks, const std::vector<Address>& parents);

  int rank_ = 0;
  /// Of the sets that have a part here. A rank sends one value for each, however many parts it has.
  std::vector<Address> firsts_;
  std::vector<std::int32_t> set_of_;
  Halo to_firsts_;
};

}  // namespace multirung
