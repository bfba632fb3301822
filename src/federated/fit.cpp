// From sites to a convex problem, and from its iterates to a model.
#include <array>
#include <numbers>
#include <numeric>

#include "context.hpp"
#include "federated/agreement.hpp"
#include "federated/methods.hpp"
#include "federated/row_terms.hpp"

namespace multirung::federated {
namespace {

template <class Work>
auto at_site(const std::string& name, const Work& work) {
  try {
    return work();
  } catch (const std::invalid_argument& error) {
    throw_within(name.empty() ? "" : name + ": ", error);
  }
}

constexpr Index plausible_classes = 20;

/// Classes that are numbers are whole, and leave no gaps if they are many.
bool seem_to_be_values(const LinearModel& model) {
  const Index classes = std::ssize(model.classes);
  if (model.label_type != "number" || classes <= 2) return false;
  const auto has_fraction = [](const std::string& name) { return number_in(name) != std::floor(number_in(name)); };
  const double steps = number_in(model.classes.back()) - number_in(model.classes.front());
  return std::ranges::any_of(model.classes, has_fraction) ||
         (classes > plausible_classes && steps >= static_cast<double>(classes));
}

std::string choose_loss(const std::string& asked, const LinearModel& model, double samples) {
  const Index classes = std::ssize(model.classes);
  const std::string name = !asked.empty() ? asked : classes == 0 ? "squares" : classes > 2 ? "softmax" : "logistic";
  const Loss loss = loss_named(name);
  if (loss == Loss::squares) {
    if (classes > 0) refuse("least squares needs values, and the labels are classes");
    return name;
  }
  if (classes == 0) refuse("the ", name, " loss needs classes, and the labels are values");
  if (classes == 1) refuse("every label is ", listed(model.classes), "; a classifier needs two classes or more");
  if (classes > plausible_classes && static_cast<double>(2 * classes) > samples) {
    refuse("there are ", classes, " classes in ", samples, " samples (", listed(model.classes),
           "); for a regression use the loss 'squares', or else choose another column of labels");
  }
  if (asked.empty() && seem_to_be_values(model)) {
    refuse("the labels are ", classes, " numbers (", listed(model.classes),
           "); for a regression use the loss 'squares', or if they are classes 'softmax'");
  }
  if (classes > 2 && loss == Loss::logistic) {
    refuse("the ", name, " loss takes two classes, and there are ", classes, " (", listed(model.classes),
           "); use the loss 'softmax'");
  }
  return name;
}

/// A site in the model's terms.
struct AlignedSite {
  const Site& site;
  std::vector<std::int32_t> columns;
  std::vector<double> targets;
};

/// A round. An intercept can take up any shift of the features and of a regression's targets, and methods slow down
/// where a mean outweighs its deviation. Only such columns are centred, so sparse data stay sparse. The last entry is
/// the targets' mean.
Vector find_centres(Federation& federation, const std::vector<AlignedSite>& sites, Index features) {
  const Vector moments = federation.mean(2 * features + 1, [&](Client& client, Letter& letter) {
    const auto& [site, columns, targets] = sites[client.place];
    std::vector<long double> sums(features);  // So that a constant column is centred to nothing.
    for (Index i = 0; i < site.size(); ++i) {
      const sparse::Matrix::Row row = site.row(i);
      for (Index k = 0; k < row.size; ++k) {
        sums[columns[row.columns[k]]] += row.values[k];
        letter[features + 1 + columns[row.columns[k]]] += row.values[k] * row.values[k];
      }
      letter[features] += targets[i];
    }
    for (Index k = 0; k < features; ++k) letter[k] = static_cast<double>(sums[k]);
    letter /= static_cast<double>(site.size());
  });
  Vector centres = moments.head(features + 1);
  for (Index k = 0; k < features; ++k) {
    if (2 * centres[k] * centres[k] < moments[features + 1 + k]) centres[k] = 0;
  }
  return centres;
}

/// How the methods' coordinates stand to the model's. They have only the columns in use, and those are centred.
struct Coordinates {
  [[nodiscard]] Index features() const { return std::ssize(columns); }

  void to_model(const Vector& theta, LinearModel& model) const {
    const Index width = model.features + (model.has_intercept ? 1 : 0);
    model.theta.resize(width * model.outputs());
    for (Index output = 0; output < model.outputs(); ++output) {
      const auto own = theta.segment(output * centres.size(), centres.size());
      const std::span weights = std::span(model.theta).subspan(output * width, width);
      for (Index k = 0; k < features(); ++k) weights[columns[k]] = own[k];
      if (model.has_intercept) weights.back() = own[features()] + offset - centres.dot(own);
    }
  }

  std::vector<Index> columns;
  /// With a 0 for any intercept.
  Vector centres{};
  /// Of a regression's targets.
  double offset = 0;
};

/// A round, in which the sites learn which columns any of them has. They are then renumbered so.
std::vector<Index> keep_columns_in_use(Federation& federation, std::vector<AlignedSite>& sites, Index features) {
  const Vector uses = federation.mean(features, [&](Client& client, Letter& letter) {
    const AlignedSite& own = sites[client.place];
    for (Index i = 0; i < own.site.size(); ++i) {
      const sparse::Matrix::Row row = own.site.row(i);
      for (Index k = 0; k < row.size; ++k) letter[own.columns[row.columns[k]]] = 1;
    }
  });
  std::vector<Index> kept;
  std::vector<std::int32_t> places(features, -1);
  for (Index column = 0; column < features; ++column) {
    if (uses[column] == 0 && column > 0) continue;  // There must be one.
    places[column] = static_cast<std::int32_t>(kept.size());
    kept.push_back(column);
  }
  for (AlignedSite& own : sites) {
    for (std::int32_t& column : own.columns) column = column < 0 ? -1 : places[column];
  }
  return kept;
}

Coordinates choose_coordinates(Federation& federation, std::vector<AlignedSite>& sites, const LinearModel& model,
                               const Options& options) {
  constexpr Index wide = 10'000;
  Coordinates chosen;
  if (model.features > wide && options.subspaces.empty()) {
    chosen.columns = keep_columns_in_use(federation, sites, model.features);
  } else {
    chosen.columns.resize(model.features);
    std::ranges::iota(chosen.columns, 0);
  }
  chosen.centres =
      model.has_intercept ? find_centres(federation, sites, chosen.features()) : Vector::Zero(chosen.features());
  const double mean_target = model.has_intercept ? std::exchange(chosen.centres[chosen.features()], 0) : 0;
  if (model.classes.empty()) chosen.offset = mean_target;
  return chosen;
}

void give_term(Client& client, AlignedSite& own, const LinearModel& model, const Coordinates& coordinates) {
  Rows rows(own.site, own.columns, coordinates.centres, coordinates.features());
  for (Index output = 0; output < model.outputs(); ++output) {
    for (const Index column : rows.used()) client.support.push_back(output * coordinates.centres.size() + column);
  }
  for (double& target : own.targets) target -= coordinates.offset;
  const Loss loss = loss_named(model.loss);
  client.term = loss == Loss::hinge ? hinge_loss(std::move(rows), own.targets, model.outputs())
                                    : smooth_loss(loss, std::move(rows), std::move(own.targets), model.outputs());
}

Federation gather_sites(std::span<const Site> sites, const Task& task, const Options& options) {
  std::vector<Federation::Member> members;
  for (const Site& site : sites) {
    at_site(site.name, [&] { check_site(site); });
    members.push_back({site.name, task.equal_weights ? 1 : static_cast<double>(site.size()),
                       sentence(site.size(), '\n', describe(site))});
  }
  return {members, options};
}

Result fit_together(std::span<const Site> sites, const Task& task, const Options& options) {
  check_options(options);
  const double loss_code = task.loss.empty() ? -1 : static_cast<int>(loss_named(task.loss));
  options.ranks.require_same("their task",
                             std::array{loss_code, task.intercept ? 1.0 : 0, task.equal_weights ? 1.0 : 0});
  Federation federation = gather_sites(sites, task, options);

  Strings names;
  Strings descriptions;
  double samples = 0;
  double lightest_row = 1;
  for (const Federation::Member& member : federation.members()) {
    std::size_t digits = 0;
    const double rows = std::stod(member.description, &digits);
    names.push_back(member.name);
    descriptions.push_back(member.description.substr(digits));
    samples += rows;
    lightest_row = std::min(lightest_row, member.weight / rows);
  }
  LinearModel model = agree(names, descriptions, task.loss == "softmax");
  model.loss = choose_loss(task.loss, model, samples);
  model.l2 = options.l2;
  model.has_intercept = task.intercept;
  const Loss loss = loss_named(model.loss);
  if (model.features == 0) refuse("the samples have no features");
  check_size(federation, model.features * model.outputs());

  std::vector<AlignedSite> aligned;
  for (const Site& site : sites) {
    at_site(names[federation.first() + std::ssize(aligned)], [&] {
      aligned.push_back({site, columns_in(model, site), targets_in(model, site)});
      if (site.features.columns() > 1 && aligned.back().columns.back() < 0) {
        refuse("it has more features than the ", model.features, " that other sites name");
      }
    });
  }
  const Coordinates coordinates = choose_coordinates(federation, aligned, model, options);
  federation.each([&](Client& client) { give_term(client, aligned[client.place], model, coordinates); });

  Vector penalty = Vector::Zero(coordinates.centres.size());
  penalty.head(coordinates.features()).setConstant(options.l2);
  ConvexProblem problem{Vector::Zero(penalty.size() * model.outputs()), penalty.replicate(model.outputs(), 1),
                        loss != Loss::hinge, loss == Loss::softmax ? model.outputs() : 1};
  // A row on the wrong side has a loss of log 2 or more.
  if (options.l2 == 0 && (loss == Loss::logistic || loss == Loss::softmax)) {
    problem.separable_below = lightest_row * std::numbers::ln2 / 2;
  }
  problem.model = std::move(model);
  problem.publish = std::bind_front(&Coordinates::to_model, &coordinates);
  return solve(federation, std::move(problem), options);
}

}  // namespace

Result fit(std::span<const Site> sites, const Task& task, const Options& options) {
  return Ranks(options.ranks).together([&] { return fit_together(sites, task, options); });
}

}  // namespace multirung::federated
