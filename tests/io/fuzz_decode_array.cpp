// .npy, .npz, PNG and TIFF: any bytes give an array whose every cell can be read, or a refusal.
#include "fuzzing.hpp"
#include "io/labels.hpp"
#include "io/read_array.hpp"

void multirung::io::fuzz(const Bytes& input) {
  const Array array = decode_array(input);
  constexpr Index quick_to_scan = 1 << 16;
  if (element_count(array.extents) <= quick_to_scan) describe(array, take_census(array.field(), 1));
}
