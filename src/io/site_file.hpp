// A site's samples, from LIBSVM text or a table.
#pragma once

#include <filesystem>
#include <multirung/federated.hpp>

namespace multirung::io {

/// A model has a weight for every index up to the largest.
constexpr Index largest_feature_index = Index{1} << 24;

struct SiteOptions {
  enum class Labels { classes, values, ignored };

  Labels labels = Labels::classes;
  /// Of a table: "first", "last" or a name in its header. If empty, the table decides.
  std::string label_column{};
  /// The one that the samples are for, if it has been fitted.
  const federated::LinearModel* model = nullptr;
};

/// The contents decide the format.
federated::Site decode_site(std::string_view text, const SiteOptions& options);

/// The file may be gzipped. The site takes its name.
federated::Site read_site(const std::filesystem::path& path, const SiteOptions& options);

}  // namespace multirung::io
