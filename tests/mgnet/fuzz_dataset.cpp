// Pictures, data sets and model files: any bytes give samples or a model that can be used, or a refusal.
#include "../io/fuzzing.hpp"
#include "dataset/benchmark_formats.hpp"
#include "dataset/photo.hpp"
#include "mgnet/input.hpp"

void multirung::io::fuzz(const Bytes& input) {
  constexpr Index quick_to_resample = 1 << 16;
  const auto attempt = [](const auto& read) {
    try {
      read();
    } catch (const std::invalid_argument&) {
      return;
    }
  };
  attempt([&] { fingerprint(decode_dataset(input, {})); });
  attempt([&] { fingerprint(decode_dataset(input, {.wants_labels = false, .shape = {2, 2}})); });
  attempt([&] { fingerprint(decode_cifar({&input, 1})); });
  attempt([&] { normalisation_of(mgnet::decode_model(input)); });
  const Photo photo(input, 2);
  if (photo.rows() * photo.columns() <= quick_to_resample) to_vector(photo.resampled(3, 4));
}
