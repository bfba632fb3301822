// Federated fits, against the gradient of the pooled objective, and on ranks that are threads.
#include <gtest/gtest.h>

#include <cmath>
#include <multirung/federated.hpp>
#include <random>

#include "ranks.hpp"

namespace multirung::test {
namespace {

/// Some rows are empty, and the last column is.
federated::Site random_site(int seed, const std::string& loss) {
  constexpr Index rows = 90;
  constexpr Index columns = 6;
  std::mt19937 random(seed);
  std::normal_distribution normal;
  std::vector<sparse::Entry> entries;
  std::vector<double> targets;
  federated::Strings classes{"b", "a", "c"};
  classes.resize(loss == "squares" ? 0 : loss == "softmax" ? 3 : 2);
  for (Index i = 0; i < rows; ++i) {
    for (Index k = 0; k + 1 < columns; ++k) {
      if (random() % 4 <= seed % 4U) entries.push_back({i, k, normal(random) + (k == 0 ? 5 : 0)});
    }
    targets.push_back(classes.empty() ? normal(random) : static_cast<double>(random() % classes.size()));
  }
  return {sparse::Matrix(rows, columns, entries, 1), targets, {classes}};
}

void expect_no_better_neighbour(const federated::Result& result, const federated::Site& whole) {
  const double least = result.model.evaluate(whole).objective;
  EXPECT_NEAR(least, result.objective, 1e-12);
  for (std::size_t k = 0; k < result.model.theta.size(); ++k) {
    for (const double step : {-1e-3, 1e-3}) {
      federated::LinearModel moved = result.model;
      moved.theta[k] += step;
      EXPECT_GT(moved.evaluate(whole).objective, least * (moved.loss == "hinge" ? 1 - 1e-5 : 1));
    }
  }
}

TEST(Federated, EachLossReachesThePooledMinimum) {
  for (int seed = 0; seed < 4; ++seed) {
    for (const std::string loss : {"squares", "logistic", "softmax", "hinge"}) {
      const federated::Site whole = random_site(seed, loss);
      const federated::Result result = fit(split(whole, 1 + 2 * seed, "label"), {loss, seed != 1}, {.l2 = 0.01});
      expect_no_better_neighbour(result, whole);
      EXPECT_EQ(federated::LinearModel::parse(result.model.text()).theta, result.model.theta);
    }
  }
}

TEST(Federated, EachMethodGivesTheSameBitsOnRanks) {
  const federated::Site whole = random_site(1, "logistic");
  const std::vector<federated::Site> sites = split(whole, 4, "even");
  for (const std::string method : {"dualfl", "dualfl-published", "scaffnew", "scaffold", "gd", "psc", "ssc"}) {
    const federated::Result alone = fit(sites, {.intercept = false}, {.method = method, .l2 = 1});
    expect_no_better_neighbour(alone, whole);
    on_ranks(3, [&](const Communicator& ranks) {
      constexpr std::array first{0, 1, 1, 4};
      const std::span own(sites.begin() + first[ranks.rank()], sites.begin() + first[ranks.rank() + 1]);
      const federated::Result shared = fit(own, {.intercept = false}, {.method = method, .l2 = 1, .ranks = ranks});
      EXPECT_EQ(shared.model.theta, alone.model.theta);
      EXPECT_EQ(shared.bytes, alone.bytes);
    });
  }
}

TEST(Federated, AClientThatFailsOnOneRankEndsAllWithTheLastIterate) {
  on_ranks(3, [](const Communicator& ranks) {
    std::vector<std::vector<double>> iterates;
    const federated::Objective own{[&](std::span<const double> theta, std::span<double> gradient) {
      if (ranks.rank() == 1 && iterates.size() == 3) throw std::runtime_error("the disk is gone");
      gradient[0] = std::sinh(theta[0] - ranks.rank());
      return std::cosh(theta[0] - ranks.rank());
    }};
    const auto keep = [&](const federated::Result& at) { iterates.push_back(at.model.theta); };
    try {
      minimise(std::span(&own, 1), std::array{0.0}, {.ranks = ranks, .monitor = keep});
      ADD_FAILURE();
    } catch (const federated::Unfinished& error) {
      EXPECT_STREQ(error.what(), "client 1 failed: the disk is gone");
      EXPECT_EQ(error.result().model.theta, iterates.back());
    }
  });
}

}  // namespace
}  // namespace multirung::test
