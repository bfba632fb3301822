// The weights of a multigrid cycle or of a linear network. They change a solve's speed, and never its answer.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace multirung {

struct ModelWeights;

/// An immutable value that is cheap to copy. docs/learning.md gives the file format.
class Model {
 public:
  /// The learned cycle.
  Model();
  /// One of `names()`, or else the path of a model file. Throws std::invalid_argument if it is neither.
  Model(const std::string& name_or_path);
  Model(const char* name_or_path) : Model(std::string(name_or_path)) {}
  explicit Model(ModelWeights weights);

  /// From the contents of a model file. Throws std::invalid_argument, which names the line.
  static Model parse(std::string_view text);
  /// "classical" and the shipped models, of which "cycle" is the default.
  static std::vector<std::string> names();

  /// The contents of its file.
  [[nodiscard]] std::string text() const;
  /// "cycle", "convL" or "unetK", with the number in place of L or K.
  [[nodiscard]] std::string kind() const;
  [[nodiscard]] double theta() const;

  [[nodiscard]] const ModelWeights& weights() const { return *weights_; }

 private:
  std::shared_ptr<const ModelWeights> weights_;
};

}  // namespace multirung
