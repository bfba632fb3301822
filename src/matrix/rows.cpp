#include "matrix/rows.hpp"

#include <algorithm>
#include <bit>
#include <memory>
#include <numeric>
#include <utility>

namespace multirung::sparse {
namespace {

template <class T>
void enlarge(Buffer<T>& buffer, Index used, Index size) {
  Buffer<T> larger(size);
  std::copy_n(buffer.data(), used, larger.data());
  buffer = std::move(larger);
}

}  // namespace

RowWriter::RowWriter(Index columns, Index expected_entries)
    : indices(expected_entries),
      values(expected_entries),
      sums_(columns),
      is_reached_(columns / 64 + 1),
      words_(columns / 64 + 2) {}

Index RowWriter::finish() {
  const std::span<std::uint32_t> words(words_.data(), std::exchange(count_, 0));
  std::ranges::sort(words);
  Index end = entries;
  for (const std::uint32_t word : words) {
    if (end + 64 > indices.size()) make_room(end, std::popcount(is_reached_[word]));
    for (std::uint64_t bits = std::exchange(is_reached_[word], 0); bits != 0; bits &= bits - 1) {
      const auto column = static_cast<std::int32_t>(64 * word + std::countr_zero(bits));
      indices[end] = column;
      values[end++] = std::exchange(sums_[column], 0);
    }
  }
  const Index length = end - entries;
  entries = end;
  return length;
}

void RowWriter::make_room(Index used, Index more) {
  if (used + more <= indices.size()) return;
  enlarge(indices, used, 2 * (used + more));
  enlarge(values, used, indices.size());
}

Matrix from_rows(Index rows, Index columns, Index expected_entries, int threads,
                 FunctionRef<void(Index, RowWriter&)> write) {
  const int parts = Team(threads).parts_for(expected_entries);
  Matrix::Arrays arrays{columns, Buffer<Index>(rows + 1), {}, {}};
  std::vector<std::unique_ptr<RowWriter>> written(parts);
  Team::run(parts, [&](int part) {
    RowWriter writer(columns, expected_entries / parts);
    for (Index i = rows * part / parts; i < rows * (part + 1) / parts; ++i) {
      write(i, writer);
      arrays.starts[i + 1] = writer.finish();
    }
    written[part] = std::make_unique<RowWriter>(std::move(writer));
  });
  std::partial_sum(arrays.starts.data(), arrays.starts.data() + rows + 1, arrays.starts.data());
  if (parts == 1) {
    arrays.indices = std::move(written[0]->indices);
    arrays.values = std::move(written[0]->values);
    return {std::move(arrays), threads};
  }
  arrays.indices = Buffer<std::int32_t>(arrays.starts[rows]);
  arrays.values = Buffer<double>(arrays.starts[rows]);
  Team::run(parts, [&](int part) {
    const Index first = arrays.starts[rows * part / parts];
    std::copy_n(written[part]->indices.data(), written[part]->entries, arrays.indices.data() + first);
    std::copy_n(written[part]->values.data(), written[part]->entries, arrays.values.data() + first);
  });
  return {std::move(arrays), threads};
}

}  // namespace multirung::sparse
