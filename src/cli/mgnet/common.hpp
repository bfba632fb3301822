// The commands of multirung mgnet, and the options and reports that they share.
#pragma once

#include "cli/command.hpp"
#include "mgnet/classifier.hpp"

namespace multirung::cli {

std::unique_ptr<Command> mgnet_train_command();
std::unique_ptr<Command> mgnet_evaluate_command();
std::unique_ptr<Command> mgnet_predict_command();

/// How the samples are read, and where the network runs.
class DataOptions {
 public:
  std::vector<Option> options(bool with_labels);

  /// Returns the name of the device.
  [[nodiscard]] std::string prepare_device(const Context& context) const;
  [[nodiscard]] io::Dataset read(const io::Paths& paths, io::DatasetOptions options, const Context& context) const;

 private:
  std::optional<std::string> labels_;
  std::optional<std::string> label_column_;
  std::optional<std::string> split_;
  std::optional<std::string> device_;
};

/// "60000 samples of (1, 28, 28) from data/train"
std::string describe(const io::Dataset& data);

/// Says the scores, and puts them in `fields`.
void report(const mgnet::Scores& scores, const io::Strings& classes, Console& console, Json& fields);

/// On standard error, and as a line of the object's warning, which is null if all are empty.
void warn(const std::string& warning, Console& console);

}  // namespace multirung::cli
