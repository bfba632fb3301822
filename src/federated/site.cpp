// Samples, and their sharing among clients.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "federated/agreement.hpp"
#include "federated/refuse.hpp"

namespace multirung::federated {

Features::Features(sparse::Matrix matrix)
    : matrix_(std::move(matrix)), rows_(matrix_->rows()), columns_(matrix_->columns()) {}

Features::Features(std::span<const double> values, Index rows, Index columns, std::shared_ptr<const void> owner)
    : values_(values.data()), owner_(std::move(owner)), rows_(rows), columns_(columns) {
  if (std::min(rows, columns) < 0 || std::ssize(values) != rows * columns) {
    refuse("there are ", values.size(), " values for ", rows, " samples of ", columns, " features");
  }
  const auto bad = std::ranges::find_if(values, [](double value) { return !std::isfinite(value); });
  if (const Index place = bad - values.begin(); bad != values.end()) {
    refuse("feature ", place % columns, " of sample ", place / columns, " is ", *bad, "; it must be finite");
  }
  all_columns_.resize(columns);
  std::ranges::iota(all_columns_, 0);
}

std::vector<Site> group(const Site& whole, std::span<const Index> clients) {
  check_site(whole);
  if (std::ssize(clients) != whole.size())
    refuse("there are ", whole.size(), " samples and ", clients.size(), " sites for them");
  const auto [least, greatest] = std::ranges::minmax(clients);
  if (least < 0 || greatest >= whole.size()) refuse("clients must be numbered from 0, and each must have a sample");
  Site empty(whole.features, {}, static_cast<const Schema&>(whole));
  empty.chosen.emplace();
  std::vector<Site> sites(greatest + 1, empty);
  for (Index i = 0; i < whole.size(); ++i) {
    sites[clients[i]].chosen->push_back(whole.chosen ? (*whole.chosen)[i] : i);
    sites[clients[i]].targets.push_back(whole.targets[i]);
  }
  return sites;
}

std::vector<Site> split(const Site& whole, Index clients, std::string_view how) {
  check_site(whole);
  const Index count = whole.size();
  if (how != "even" && how != "label") refuse("split is '", how, "'; use even or label");
  if (clients < 1 || clients > count) refuse("there are ", clients, " clients; use from 1 to the ", count, " samples");

  std::vector<double> keys = whole.targets;
  if (const std::vector<Index> sorted = class_order(whole); !sorted.empty()) {
    std::vector<double> rank_of(sorted.size());
    for (std::size_t rank = 0; rank < sorted.size(); ++rank) rank_of[sorted[rank]] = static_cast<double>(rank);
    for (double& key : keys) key = rank_of[static_cast<Index>(key)];
  }
  std::vector<Index> order(count);
  std::ranges::iota(order, 0);
  if (how == "label") std::ranges::stable_sort(order, {}, [&](Index i) { return keys[i]; });
  const bool is_class_each = how == "label" && clients == std::ssize(whole.classes);
  std::vector<Index> client_of(count);
  for (Index place = 0; place < count; ++place) {
    const Index i = order[place];
    client_of[i] = is_class_each ? static_cast<Index>(keys[i]) : how == "even" ? i % clients : place * clients / count;
  }
  return group(whole, client_of);
}

}  // namespace multirung::federated
