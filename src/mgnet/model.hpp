// A classifier with all that it has learned, and its file. A checkpoint is a model whose training is not finished.
#pragma once

#include <optional>

#include "dataset/dataset.hpp"
#include "mgnet/architecture.hpp"
#include "mgnet/recipe.hpp"
#include "mgnet/safetensors.hpp"

namespace multirung::mgnet {

struct Epoch {
  /// The mean over its batches.
  double loss = 0;
  /// On the samples that are held out, or NaN if there are none.
  double validation_accuracy = 0;
};

struct Model {
  [[nodiscard]] bool is_finished() const { return std::ssize(history) == recipe.epochs; }

  /// Refuses one that is missing, or has other extents.
  [[nodiscard]] const io::Array& array(const std::string& name, const io::Extents& extents) const;
  /// Copies the values.
  void set_array(const std::string& name, const io::Extents& extents, const float* values);

  Architecture architecture;
  /// Of a sample, as `Dataset::shape`.
  io::Extents shape;
  /// Their names, in the order of the logits.
  io::Strings classes;
  std::string label_column;

  Recipe recipe;
  /// Of the data that it is trained on.
  std::uint32_t fingerprint = 0;
  Index steps = 0;
  std::vector<Epoch> history{};
  /// The sum over the steps of an epoch that is not yet in the history.
  double open_loss = 0;

  /// The weights, under their names in PyTorch. A checkpoint has their momenta too. It is empty before training.
  NamedArrays arrays{};
};

/// Before its first step. Refuses data with fewer than two classes.
Model untrained_model(const io::Dataset& data, const Architecture& architecture, const Recipe& recipe);

/// Refuses a checkpoint that another run than `start` has left, and names what differs.
void check_same_run(const Model& checkpoint, const Model& start);

/// Refuses a model whose training cannot go on: it is finished, or its steps do not fit its epochs.
void check_progress(const Model& model, Index steps_an_epoch);

/// Refuses a run that the host's memory cannot hold, which the system would end without a word.
void check_memory(const Model& model, Index parameters, Index batch_on_host);

/// The place of each label among the model's classes. Refuses one that is not there.
std::vector<Index> class_indices(const Model& model, const io::Strings& labels);

Model decode_model(const io::Bytes& file);
Model read_model(const std::filesystem::path& path);
void write_model(const std::filesystem::path& path, const Model& model);

}  // namespace multirung::mgnet
