// One file of `multirung tortuosity`: an image with the phases that conduct, or the conductivity itself.
#pragma once

#include <multirung/transport.hpp>

#include "cli/command.hpp"
#include "io/part.hpp"

namespace multirung::cli {

/// How to read each file, and what in it conducts.
struct ScanOptions {
  std::vector<Option> options();
  /// Refuses options that contradict each other.
  void check() const;

  std::vector<std::string> labels;
  std::vector<std::string> ranges;
  bool holds_k = false;
  std::vector<std::string> keys;
  io::Extents shape;
  std::optional<std::string> dtype;
};

class Scan {
 public:
  Scan(const std::string& file, const ScanOptions& options, const Communicator& ranks);

  [[nodiscard]] const io::Part& part() const { return part_; }
  [[nodiscard]] const Shape& shape() const { return part_.whole(); }
  [[nodiscard]] Transport transport(TransportOptions options) const;
  [[nodiscard]] Tensor tensor(TransportOptions options) const;

  /// The shape and the labels, for people to read.
  [[nodiscard]] std::string describe(const Sample& sample) const;
  /// Each label's fraction, under its name.
  [[nodiscard]] Json fractions(const Sample& sample) const;

 private:
  void read_phases(const ScanOptions& options);

  bool holds_k_;
  io::Part part_;
  /// The image, or k for all axes, or k for each.
  std::vector<io::Array> arrays_;
  std::vector<Field> fields_;
  std::vector<Phase> phases_;
};

}  // namespace multirung::cli
