#include "cli/mgnet/common.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/refuse.hpp"

namespace multirung::cli {
namespace {

std::string confusion_table(const mgnet::Scores& scores, const io::Strings& classes) {
  Index highest = std::ssize(classes);
  for (const std::vector<Index>& row : scores.confusion) highest = std::max(highest, std::ranges::max(row));
  const std::size_t width = std::to_string(highest).size() + 2;
  std::string text = fmt::format("rows are the true classes, and columns the predicted ones\n{:{}}", "", width);
  for (std::size_t label = 0; label < classes.size(); ++label) text += fmt::format("{:{}}", label, width);
  for (std::size_t label = 0; label < classes.size(); ++label) {
    text += fmt::format("\n{:{}}", label, width);
    for (const Index count : scores.confusion[label]) text += fmt::format("{:{}}", count, width);
    if (classes[label] != std::to_string(label)) text += "  " + classes[label];
  }
  return text;
}

}  // namespace

std::vector<Option> DataOptions::options(bool with_labels) {
  std::vector<Option> all{
      {"--label-column", "WHICH", "Of a table: first, last or a name (default: the one that looks it)", &label_column_},
      {"--split", "PART", "Of data that has both: train or test (default: train in training, else test)", &split_},
      {"--device", "NAME", "cpu, cuda or cuda:N (default: a GPU if there is one)", &device_}};
  if (with_labels)
    all.insert(all.begin(), {"--labels", "FILE", "For an array: .npy, IDX, or one on each line", &labels_});
  return all;
}

std::string DataOptions::prepare_device(const Context& context) const {
  return mgnet::prepare_device(device_, context.threads.value_or(0));
}

io::Dataset DataOptions::read(const io::Paths& paths, io::DatasetOptions options, const Context& context) const {
  if (split_ && split_ != "train" && split_ != "test") io::refuse("--split is '{}'; use train or test", *split_);
  if (split_) options.split = split_ == "train" ? io::Split::train : io::Split::test;
  options.labels = labels_.value_or("");
  options.label_column = label_column_.value_or("");
  options.threads = context.threads.value_or(0);
  io::Dataset data = io::read_dataset(paths, options);
  if (split_ && !data.is_part) io::refuse("--split does not apply to {}, which has no parts", paths[0].string());
  if (label_column_ && data.label_column.empty()) {
    io::refuse("--label-column does not apply to {}, which is no table", paths[0].string());
  }
  return data;
}

std::string describe(const io::Dataset& data) {
  const std::string text =
      fmt::format("{} samples of {} from {}", data.size(), io::to_string(data.shape()), data.sources[0].string());
  if (data.sources.size() > 1) return fmt::format("{} and {} more", text, data.sources.size() - 1);
  return data.label_column.empty() ? text : fmt::format("{}, labelled by the column '{}'", text, data.label_column);
}

void report(const mgnet::Scores& scores, const io::Strings& classes, Console& console, Json& fields) {
  constexpr std::size_t most_classes_shown = 20;
  const auto shown = [](double score) { return std::isnan(score) ? "undefined" : fmt::format("{:.4f}", score); };
  console.say(fmt::format("accuracy {:.4f}, balanced {}, AUC {}, loss {:.4f}", scores.accuracy,
                          shown(scores.balanced_accuracy), shown(scores.auc), scores.loss));
  console.say(classes.size() <= most_classes_shown ? confusion_table(scores, classes)
                                                   : "--json gives the confusion matrix");
  fields.update({{"accuracy", scores.accuracy},
                 {"balanced_accuracy", scores.balanced_accuracy},
                 {"auc", scores.auc},
                 {"loss", scores.loss},
                 {"confusion", scores.confusion}});
}

void warn(const std::string& warning, Console& console) {
  Json& all = console.json()["warning"];
  if (warning.empty()) return;
  console.complain("warning: " + warning);
  all = all.is_null() ? warning : all.get<std::string>() + "\n" + warning;
}

}  // namespace multirung::cli
