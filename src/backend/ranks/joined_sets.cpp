#include "backend/ranks/joined_sets.hpp"

#include <algorithm>

namespace multirung {
namespace {

struct Earliest {
  void operator+=(const Earliest& other) {
    if (other.address.exists() && (!address.exists() || other.address < address)) address = other.address;
  }

  Address address;
};

}  // namespace

// FastSV (Zhang, Azad and Hu, 2020): each part and its parent hook onto the earliest grandparent that it can see.
JoinedSets::JoinedSets(const Ranks& ranks, Index parts, const std::vector<Contact>& contacts) : rank_(ranks.own()) {
  std::vector<Address> others(contacts.size());
  std::ranges::transform(contacts, others.begin(), &Contact::other);
  const Halo to_others(ranks, others);
  std::vector<Address> parents(parts);
  for (Index part = 0; part < parts; ++part) parents[part] = Address::of(rank_, part);

  for (bool has_changed = true; has_changed;) {
    point_at(ranks, parents);
    std::vector<Address> above(firsts_.size());
    to_firsts_.fetch(parents.data(), above.data());
    std::vector<Address> grandparents(parts);
    for (Index part = 0; part < parts; ++part) grandparents[part] = above[set_of_[part]];
    to_others.fetch(grandparents.data(), others.data());

    std::vector<Earliest> next(parts);
    std::vector<Earliest> for_parent(firsts_.size());
    for (Index part = 0; part < parts; ++part) next[part] = {grandparents[part]};
    for (std::size_t i = 0; i < contacts.size(); ++i) {
      next[contacts[i].part] += {others[i]};
      for_parent[set_of_[contacts[i].part]] += {others[i]};
    }
    to_firsts_.add_back(for_parent.data(), next.data());
    Index changes = 0;
    for (Index part = 0; part < parts; ++part) {
      changes += std::exchange(parents[part], next[part].address) != next[part].address ? 1 : 0;
    }
    has_changed = ranks.any(changes > 0);
  }
}

void JoinedSets::point_at(const Ranks& ranks, const std::vector<Address>& parents) {
  firsts_ = distinct(parents);
  set_of_.clear();
  for (const Address& parent : parents) set_of_.push_back(place_among(firsts_, parent));
  to_firsts_ = Halo(ranks, firsts_);
}

}  // namespace multirung
