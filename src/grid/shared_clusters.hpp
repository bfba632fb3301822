// The clusters of a rank's block that go on in other blocks.
#pragma once

#include <vector>

#include "backend/ranks/joined_sets.hpp"
#include "grid/clusters.hpp"

namespace multirung {

class SharedClusters {
 public:
  SharedClusters() = default;
  /// The runs are those that `find_clusters` gave.
  SharedClusters(const Medium& medium, const Runs& runs, Members members = Members::not_void);

  /// A cluster whose new number is negative is left out.
  void renumber(FunctionRef<Index(Index)> number_of) {
    for (Index& cluster : clusters_) cluster = number_of(cluster);
  }

  /// Gives every part of a cluster the total over all its parts, with +=.
  template <class T>
  void add_up(T* of_cluster) const {
    std::vector<T> of_part(clusters_.size());
    for (std::size_t part = 0; part < clusters_.size(); ++part) {
      if (clusters_[part] >= 0) of_part[part] = of_cluster[clusters_[part]];
    }
    sets_.add_up(of_part);
    for (std::size_t part = 0; part < clusters_.size(); ++part) {
      if (clusters_[part] >= 0) of_cluster[clusters_[part]] = of_part[part];
    }
  }

  /// The clusters that another part stands for, when each is to be counted once.
  [[nodiscard]] std::vector<Index> repeats() const;

 private:
  std::vector<Index> clusters_;
  JoinedSets sets_;
};

}  // namespace multirung
