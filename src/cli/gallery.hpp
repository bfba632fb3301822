// The built-in examples.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace multirung::cli {

struct Showcase {
  std::string_view name;
  std::string_view summary;
  /// The text of NAME.toml. It writes NAME.png, and may write NAME.vti.
  std::string_view problem;
  /// The label image that the problem names, if any, and the function that writes it.
  std::string_view image{};
  void (*draw)(const std::filesystem::path& path) = nullptr;
  /// Whether it is for `multirung heat`, and so writes NAME.pvd too.
  bool is_transient = false;
};

std::span<const Showcase> gallery();

}  // namespace multirung::cli
