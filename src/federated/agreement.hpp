// How sites with their own columns and classes come to one model.
#pragma once

#include <multirung/federated.hpp>

namespace multirung::federated {

/// Refuses a site without samples, or whose parts do not fit one another.
void check_site(const Site& site);

/// What a site tells the others: its schema and its width, and nothing of its rows.
std::string describe(const Site& site);

/// The schema and the width that take in all the sites so described. Unless it `trusts_labels`, it refuses sites that
/// seem to spell one class in two ways.
LinearModel agree(const Strings& names, const Strings& descriptions, bool trusts_labels);

/// The value of a label, or 0 if it has none.
double number_in(const std::string& label);

/// The places of the classes, in their sorted order.
std::vector<Index> class_order(const Schema& schema);

/// The model's column for each of the site's, or -1.
std::vector<std::int32_t> columns_in(const LinearModel& model, const Site& site);

/// The site's targets, with its classes numbered as the model's.
std::vector<double> targets_in(const LinearModel& model, const Site& site);

/// The first few, for a message.
std::string listed(const Strings& names);

}  // namespace multirung::federated
