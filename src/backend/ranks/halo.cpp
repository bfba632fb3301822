#include "backend/ranks/halo.hpp"

#include <algorithm>

namespace multirung {

std::vector<Address> distinct(std::vector<Address> addresses) {
  std::erase(addresses, Address{});
  addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());  // Repeats come in runs.
  std::ranges::sort(addresses);
  addresses.erase(std::ranges::unique(addresses).begin(), addresses.end());
  addresses.shrink_to_fit();
  return addresses;
}

std::int32_t place_among(const std::vector<Address>& addresses, Address address) {
  return static_cast<std::int32_t>(std::ranges::lower_bound(addresses, address) - addresses.begin());
}

Halo::Halo(Ranks ranks, std::span<const Address> wanted) : ranks_(std::move(ranks)) {
  if (!ranks_.are_several()) return;
  Parcels<std::int32_t> asked;
  Parcels<std::int32_t> copies;
  for (std::int32_t copy = 0; const Address& address : wanted) {
    asked[address.rank()].push_back(address.place);
    copies[address.rank()].push_back(copy++);
  }
  const auto list = [](const Parcels<std::int32_t>& of_rank, Routes& routes) {
    for (const auto& [rank, places] : of_rank) {
      for (const std::int32_t place : places) routes.add(rank, place);
    }
  };
  list(copies, borrowed_);
  list(ranks_.deliver(std::move(asked)), lent_);
}

Halo Halo::only(FunctionRef<bool(Index)> lends, FunctionRef<bool(Index)> borrows) const {
  Halo part;
  part.ranks_ = ranks_;
  part.lent_ = lent_.only(lends);
  part.borrowed_ = borrowed_.only(borrows);
  return part;
}

void Halo::rename(const std::int32_t* new_place) {
  for (std::int32_t& place : lent_.places) place = new_place[place];
}

void Halo::Routes::add(int rank, std::int32_t place) {
  if (messages.empty() || messages.back().rank != rank) {
    messages.push_back({rank, {}});
    counts.push_back(0);
  }
  ++counts.back();
  places.push_back(place);
}

Halo::Routes Halo::Routes::only(FunctionRef<bool(Index)> keeps) const {
  Routes kept;
  const std::int32_t* place = places.data();
  for (std::size_t route = 0; route < counts.size(); ++route) {
    for (Index i = 0; i < counts[route]; ++i, ++place) {
      if (keeps(*place)) kept.add(messages[route].rank, *place);
    }
  }
  return kept;
}

std::span<const Message> Halo::Routes::lay_out(void* first, std::size_t value_bytes) const {
  auto* next = static_cast<std::byte*>(first);
  for (std::size_t route = 0; route < counts.size(); next += messages[route++].bytes.size()) {
    messages[route].bytes = {next, counts[route] * value_bytes};
  }
  return messages;
}

}  // namespace multirung
