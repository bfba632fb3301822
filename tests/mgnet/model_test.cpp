// Model files, recipes and scores.
#include <numeric>
#include <set>

#include "mgnet/input.hpp"
#include "mgnet/scores.hpp"
#include "samples.hpp"

namespace multirung::mgnet {
namespace {

using io::refused;
using ModelFile = io::InFolder;

Model small_model(std::string_view table = "x,y,label\n1,3,10\n5,7,9\n") {
  io::Dataset data = io::table_of(table);
  data.sources = {"table"};
  Model model =
      untrained_model(data, named_architecture("resnet", data.shape()), named_recipe("fast", 2, data.shape()));
  store(measure(data, std::array<Index, 2>{0, 1}), model);
  return model;
}

TEST_F(ModelFile, KeepsEverything) {
  Model model = small_model();
  model.history = {{0.1, NAN}};
  model.open_loss = 1.0 / 3;
  write_model(folder / "m", model);
  const Model back = read_model(folder / "m");
  EXPECT_EQ(back.architecture, model.architecture);
  EXPECT_EQ(back.recipe, model.recipe);
  EXPECT_EQ(back.classes, (io::Strings{"9", "10"}));
  EXPECT_EQ(back.open_loss, 1.0 / 3);
  EXPECT_TRUE(std::isnan(back.history.at(0).validation_accuracy));
  EXPECT_EQ(normalisation_of(back).mean, std::vector{4.0F});
  EXPECT_EQ(normalisation_of(back).deviation, std::vector{std::sqrt(5.0F)});
  EXPECT_TRUE(refused([&] { check_same_run(back, small_model("x,y,label\n1,3,10\n5,8,9\n")); }, "other data"));
  EXPECT_TRUE(refused([&] { class_indices(back, {"9", "8"}); }, "no class '8'; its classes are 9, 10"));
}

TEST_F(ModelFile, IsRefusedIfItIsCutOrNewer) {
  write_model(folder / "m", small_model());
  std::string file = io::text_of(folder / "m");
  for (std::size_t size = 1; size < file.size(); ++size) {
    EXPECT_TRUE(refused([&] { decode_model(io::bytes_of(file.substr(0, size))); }, "")) << size;
  }
  constexpr std::string_view key = R"(version\":)";
  file[file.find(key) + key.size()] = '2';
  EXPECT_TRUE(refused([&] { decode_model(io::bytes_of(file)); }, "a newer file needs a newer one"));
}

TEST(Classes, AreTwoAtLeastAndInUtf8) {
  EXPECT_TRUE(refused([] { small_model("x,y,label\n1,3,a\n5,7,a\n"); }, "every sample is of the class 'a'"));
  EXPECT_TRUE(refused([] { small_model("x,y,label\n1,3,a\n5,7,caf\xE9\n"); }, "is not UTF-8"));
}

TEST(Classes, AreNotMeasurements) {
  std::string table = "x,y,target\n";
  for (int row = 0; row < 11; ++row) table += "1,2,0.5" + std::to_string(row) + "\n";
  EXPECT_TRUE(refused([&] { small_model(table); }, "11 samples have 11 labels"));
}

TEST(Classes, ThatLookLikeSlipsDrawAWarning) {
  const auto warning = [](io::Strings labels, const io::Strings& common) {
    for (const std::string& name : common) labels.insert(labels.end(), 10, name);
    return warning_about_labels(labels);
  };
  EXPECT_EQ(warning({"c", "c", "c"}, {"a", "b"}), "");
  EXPECT_EQ(warning({}, {"1", "-1"}), "");
  EXPECT_EQ(warning({}, {"walk", "Walk.", "run"}), "'Walk.' and 'walk' are taken as two classes");
  EXPECT_EQ(warning({}, {"0", "1", "NaN"}), "'NaN' is taken as a class, although the others are numbers");
  EXPECT_EQ(warning({"wlak"}, {"walk", "run"}), "the class 'wlak' has only 1 of the 21 samples; is it misspelt?");
}

TEST(Recipe, ThePublishedRateFallsTenfoldEveryFiftyEpochs) {
  const Recipe recipe = named_recipe("published", 50'000, {3, 32, 32});
  EXPECT_EQ(recipe, (Recipe{300, 128, 0.1, 50, false, 5e-4, 4, true, true, 0, 1}));
  EXPECT_DOUBLE_EQ(learning_rate(recipe, 50 * 390 - 1, 390), 0.1);
  EXPECT_DOUBLE_EQ(learning_rate(recipe, 50 * 390, 390), 0.01);
  EXPECT_DOUBLE_EQ(learning_rate(recipe, 300 * 390 - 1, 390), 1e-6);
}

TEST(Recipe, EachClassGivesItsShareAndEachEpochShowsTheRestOnce) {
  std::vector<Index> labels(1000, 0);
  std::fill_n(labels.begin(), 100, 1);
  labels.back() = 2;
  const Recipe recipe{.shift = 1, .flips = true, .validation = 0.2};
  const Partition parts = hold_out(labels, recipe);
  std::array<int, 3> held{};
  for (const Index sample : parts.validation) ++held.at(labels[sample]);
  EXPECT_EQ(held, (std::array{179, 20, 0}));

  std::multiset<Index> shown(parts.validation.begin(), parts.validation.end());
  std::set<std::pair<Index, Index>> shifts;
  for (const Draw& draw : draw_epoch(parts.training, recipe, 0)) {
    shown.insert(draw.sample);
    shifts.emplace(draw.row_shift, draw.column_shift);
  }
  std::vector<Index> all(labels.size());
  std::ranges::iota(all, 0);
  EXPECT_EQ(std::vector(shown.begin(), shown.end()), all);
  EXPECT_EQ(shifts.size(), 3 * 6);
  EXPECT_NE(draw_epoch(parts.training, recipe, 0)[0].sample, draw_epoch(parts.training, recipe, 1)[0].sample);
}

TEST(Scores, CountATieAsHalfAndKeepNearCertaintiesApart) {
  // Of the four pairs from different classes, one is tied and three are in order.
  const std::vector<float> logits{0, 50, 0, 60, 0, 60, 0, 70};
  const Scores scores = score(Predictions(logits, 2), std::array<Index, 4>{0, 0, 1, 1});
  EXPECT_DOUBLE_EQ(scores.auc, 3.5 / 4);
  EXPECT_DOUBLE_EQ(scores.accuracy, 0.5);
  EXPECT_DOUBLE_EQ(scores.loss, 110.0 / 4);
  EXPECT_TRUE(std::isnan(score(Predictions(logits, 2), std::array<Index, 4>{}).auc));
}

}  // namespace
}  // namespace multirung::mgnet
