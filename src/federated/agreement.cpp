#include "federated/agreement.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "federated/model_file.hpp"
#include "federated/refuse.hpp"

namespace multirung::federated {
namespace {

std::map<std::string_view, Index> places_of(const Strings& names) {
  std::map<std::string_view, Index> places;
  for (Index i = 0; i < std::ssize(names); ++i) places.emplace(names[i], i);
  return places;
}

/// The place of each of `own` among `all`.
std::vector<std::int32_t> match_names(const Strings& all, const Strings& own) {
  const auto places = places_of(all);
  const auto own_places = places_of(own);
  for (const std::string& name : all) {
    if (!own_places.contains(name)) refuse("it has no feature '", name, "', but ", listed(own));
  }
  if (own_places.size() < own.size()) refuse("two of its columns have one name, so they cannot be matched; rename one");
  std::vector<std::int32_t> columns;
  for (const std::string& name : own) {
    if (!places.contains(name)) refuse("its column '", name, "' is not among the features, ", listed(all));
    columns.push_back(static_cast<std::int32_t>(places.at(name)));
  }
  return columns;
}

/// What a site's label stands for in any spelling: TRUE and True are 1, and -1 beside +1 is 0.
std::string meaning_of(std::string label, const Strings& classes) {
  if (label == "-1" && classes.size() == 2 && std::ranges::contains(classes, "1")) return "0";
  std::ranges::transform(label, label.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return label == "true" ? "1" : label == "false" ? "0" : label;
}

/// Two spellings of one class would give a model that tells the sites apart. A site that has both shows them to differ.
void refuse_twins(const Strings& names, std::span<const LinearModel> sites) {
  std::map<std::string, std::pair<std::string, std::size_t>> first_use;
  for (std::size_t j = 0; j < sites.size(); ++j) {
    for (const std::string& label : sites[j].classes) {
      const auto& [twin, k] = first_use.try_emplace(meaning_of(label, sites[j].classes), label, j).first->second;
      const auto has_both = [&](const LinearModel& site) {
        return std::ranges::contains(site.classes, label) && std::ranges::contains(site.classes, twin);
      };
      if (twin == label || std::ranges::any_of(sites, has_both)) continue;
      refuse(names[k], " has the label '", twin, "' and ", names[j], " has '", label,
             "'; spell them alike, or if they are two classes use the loss 'softmax'");
    }
  }
}

}  // namespace

std::string listed(const Strings& names) {
  constexpr std::size_t most = 6;
  std::string text;
  for (std::size_t i = 0; i < std::min(names.size(), most); ++i) text += (i > 0 ? ", '" : "'") + names[i] + "'";
  return names.size() > most ? text + ", ..." : text;
}

void check_site(const Site& site) {
  if (site.size() == 0) refuse("it has no samples");
  if (std::ssize(site.targets) != site.size()) {
    refuse("it has ", site.size(), " samples and ", site.targets.size(), " labels");
  }
  if (!site.feature_names.empty() && std::ssize(site.feature_names) != site.features.columns()) {
    refuse("it has ", site.features.columns(), " features and ", site.feature_names.size(), " names for them");
  }
  const auto is_row = [&](Index row) { return row >= 0 && row < site.features.rows(); };
  if (site.chosen && !std::ranges::all_of(*site.chosen, is_row)) refuse("it chooses a row that is not there");
  const auto classes = static_cast<double>(site.classes.size());
  for (Index i = 0; i < site.size(); ++i) {
    const double target = site.targets[i];
    if (classes > 0 ? target >= 0 && target < classes && target == std::floor(target) : std::isfinite(target)) continue;
    refuse("the target of sample ", i, " is ", target, classes > 0 ? ", which is no class" : "; it must be finite");
  }
}

std::string describe(const Site& site) { return schema_text(site, site.features.columns()); }

double number_in(const std::string& label) {
  double number = 0;
  std::from_chars(label.data(), label.data() + label.size(), number);
  return std::isnan(number) ? 0 : number;
}

std::vector<Index> class_order(const Schema& schema) {
  std::vector<std::pair<double, std::string_view>> keys;
  for (const std::string& name : schema.classes) {
    keys.emplace_back(schema.label_type == "number" ? number_in(name) : 0, name);
  }
  std::vector<Index> order(keys.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](Index i) { return keys[i]; });
  return order;
}

LinearModel agree(const Strings& names, const Strings& descriptions, bool trusts_labels) {
  std::vector<LinearModel> sites(descriptions.size());
  std::ranges::transform(descriptions, sites.begin(), parse_schema);
  if (!trusts_labels) refuse_twins(names, sites);
  LinearModel model = sites[0];
  std::set<std::string> classes;
  for (std::size_t j = 0; j < sites.size(); ++j) {
    const LinearModel& site = sites[j];
    if (site.classes.empty() != model.classes.empty())
      refuse("only one of ", names[0], " and ", names[j], " has classes");
    classes.insert(site.classes.begin(), site.classes.end());
    if (site.label_type != model.label_type) model.label_type = "text";
    if (model.feature_names.empty()) model.feature_names = site.feature_names;
    if (site.first_index) model.first_index = std::min(*site.first_index, model.first_index.value_or(1));
    const auto is_end = [](const std::string& column) { return column == "first" || column == "last"; };
    if (site.label_column != model.label_column && is_end(site.label_column) && is_end(model.label_column)) {
      refuse("the labels seem to be in the ", model.label_column, " column of ", names[0], " and in the ",
             site.label_column, " of ", names[j], "; name their column");
    }
  }
  model.features = 0;
  for (const LinearModel& site : sites) {
    model.features = std::max(model.features, site.features - (site.first_index ? *model.first_index : 0));
  }
  if (!model.feature_names.empty()) model.features = std::ssize(model.feature_names);

  model.classes.assign(classes.begin(), classes.end());
  Strings sorted;
  for (const Index place : class_order(model)) sorted.push_back(model.classes[place]);
  model.classes = std::move(sorted);
  return model;
}

std::vector<std::int32_t> columns_in(const LinearModel& model, const Site& site) {
  if (!model.feature_names.empty() && !site.feature_names.empty() && model.feature_names != site.feature_names) {
    return match_names(model.feature_names, site.feature_names);
  }
  const Index width = site.features.columns();
  if (!site.features.is_sparse() && width != model.features) {
    refuse("it has ", width, " features, and the model has ", model.features);
  }
  const int first = site.first_index ? model.first_index.value_or(1) : 0;
  if (site.first_index && *site.first_index < first) refuse("it has the index 0, and the model's indices start at 1");
  std::vector<std::int32_t> columns(width, -1);
  for (Index k = first; k < std::min(width, first + model.features); ++k) {
    columns[k] = static_cast<std::int32_t>(k - first);
  }
  return columns;
}

std::vector<double> targets_in(const LinearModel& model, const Site& site) {
  if (model.classes.empty() != site.classes.empty()) refuse("only one of the model and the samples has classes");
  if (site.classes.empty()) return site.targets;
  const auto places = places_of(model.classes);
  std::vector<double> renumbered;
  for (const std::string& name : site.classes) {
    if (!places.contains(name)) refuse("its label '", name, "' is not among the classes, ", listed(model.classes));
    renumbered.push_back(static_cast<double>(places.at(name)));
  }
  std::vector<double> targets = site.targets;
  for (double& target : targets) target = renumbered[static_cast<Index>(target)];
  return targets;
}

}  // namespace multirung::federated
