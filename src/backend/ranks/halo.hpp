// Copies of values that other ranks own, at any places in an array.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "backend/kernel.hpp"
#include "backend/ranks/ranks.hpp"

namespace multirung {

/// Names a value among those of all ranks. With all zeros, it names none.
struct Address {
  static Address of(int rank, Index place) { return {rank + 1, static_cast<std::int32_t>(place)}; }

  [[nodiscard]] MULTIRUNG_ANYWHERE bool exists() const { return rank_and_one != 0; }
  [[nodiscard]] int rank() const { return rank_and_one - 1; }
  auto operator<=>(const Address&) const = default;

  std::int32_t rank_and_one = 0;
  std::int32_t place = 0;
};

/// Those that exist, once each and in order.
std::vector<Address> distinct(std::vector<Address> addresses);

/// The place of an address among distinct ones.
std::int32_t place_among(const std::vector<Address>& addresses, Address address);

class Halo {
 public:
  Halo() = default;
  /// All ranks must call it. Copy i is of `wanted[i]`, which may be this rank's own.
  Halo(Ranks ranks, std::span<const Address> wanted);

  /// The part for the values that pass a test: `lends(place)` for the owner, and `borrows(copy)` for the other, which
  /// must agree.
  [[nodiscard]] Halo only(FunctionRef<bool(Index)> lends, FunctionRef<bool(Index)> borrows) const;

  /// Tells it that the owned values have moved.
  void rename(const std::int32_t* new_place);

  /// Calls `visit(place)` for the owned values that have copies, once for each.
  template <class Visit>
  void for_each_lent(const Visit& visit) const {
    for (const std::int32_t place : lent_.places) visit(place);
  }

  template <class T>
  void fetch(const T* owned, T* copies) const {
    pass(lent_, owned, borrowed_, copies, [](T& to, const T& value) { to = value; });
  }

  /// Adds each copy to its original with +=, in the order of the ranks.
  template <class T>
  void add_back(const T* copies, T* owned) const {
    pass(borrowed_, copies, lent_, owned, [](T& to, const T& value) { to += value; });
  }

 private:
  struct Routes {
    void add(int rank, std::int32_t place);
    [[nodiscard]] Routes only(FunctionRef<bool(Index)> keeps) const;
    /// Points the messages at consecutive values.
    std::span<const Message> lay_out(void* first, std::size_t value_bytes) const;

    std::vector<std::int32_t> places;
    /// Each rank's places follow the last one's.
    std::vector<Index> counts;
    mutable std::vector<Message> messages;
  };

  template <class T, class Take>
  void pass(const Routes& out, const T* from, const Routes& in, T* to, const Take& take) const {
    if (!ranks_.are_several()) return;
    T* sent = reinterpret_cast<T*>(ranks_.room((std::ssize(out.places) + std::ssize(in.places)) * Index{sizeof(T)}));
    T* received = sent + out.places.size();
    for (std::size_t i = 0; i < out.places.size(); ++i) sent[i] = from[out.places[i]];
    ranks_.exchange(out.lay_out(sent, sizeof(T)), in.lay_out(received, sizeof(T)));
    for (std::size_t i = 0; i < in.places.size(); ++i) take(to[in.places[i]], received[i]);
  }

  Ranks ranks_;
  Routes lent_;
  Routes borrowed_;
};

}  // namespace multirung
