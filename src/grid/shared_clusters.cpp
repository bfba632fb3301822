#include "grid/shared_clusters.hpp"

#include <algorithm>
#include <set>

namespace multirung {

SharedClusters::SharedClusters(const Medium& medium, const Runs& runs, Members members) {
  const Partition& partition = medium.partition;
  if (!partition.ranks().are_several()) return;
  const auto goes_on = [&](Face face, const Triple& cell) {
    const Triple ghost = with(cell, face.axis, face.ghost_layer(medium.n));
    if (members == Members::fixed) return medium.kind(cell) == fixed_cell && medium.kind(ghost) == fixed_cell;
    return medium.is_open(face.axis, face.end == 0 ? cell : ghost);
  };
  std::map<Index, std::int32_t> parts;
  const auto part_of = [&, all = runs.view()](const Triple& cell) {
    const auto [entry, is_new] = parts.try_emplace(all.all[all.find(cell)].cluster, parts.size());
    if (is_new) clusters_.push_back(entry->first);
    return entry->second;
  };
  Beyond<Address> beyond;
  partition.look_across(beyond, [&](Face face, const Triple& cell) {
    return goes_on(face, cell) ? Address::of(partition.ranks().own(), part_of(cell)) : Address{};
  });
  std::set<Contact> contacts;
  partition.for_each_on_rim([&](Face face, const Triple& cell) {
    const Address other = beyond.view.at(cell, face.axis, 2 * face.end - 1);
    if (other.exists()) contacts.insert({part_of(cell), other});
  });
  sets_ = JoinedSets(partition.ranks(), std::ssize(clusters_), {contacts.begin(), contacts.end()});
}

std::vector<Index> SharedClusters::repeats() const {
  std::vector<Index> found;
  for (Index part = 0; part < std::ssize(clusters_); ++part) {
    if (clusters_[part] >= 0 && !sets_.is_first(part)) found.push_back(clusters_[part]);
  }
  return found;
}

}  // namespace multirung
