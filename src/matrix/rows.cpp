#include "matrix/rows.hpp"

#include <algorithm>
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
    : indices(expected_entries), values(expected_entries), slots_(columns), reached_(columns + 1) {}

Index RowWriter::finish() {
  if (entries + count_ > indices.size()) {
    enlarge(indices, entries, 2 * (entries + count_));
    enlarge(values, entries, indices.size());
  }
  std::sort(reached_.data(), reached_.data() + count_);
  for (const std::int32_t column : reached_.values().first(count_)) {
    indices[entries] = column;
    values[entries++] = std::exchange(slots_[column], {}).sum;
  }
  return std::exchange(count_, 0);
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
