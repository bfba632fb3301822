#include "io/npy.hpp"

#include <algorithm>
#include <charconv>
#include <optional>

#include "io/dtype.hpp"
#include "io/refuse.hpp"
#include "io/shared_file.hpp"

namespace multirung::io {
namespace {

/// Reads the tokens of a Python literal such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {}

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) fail(token);
  }

  std::string_view string() {
    const char quote = accept("'") ? '\'' : (expect("\""), '"');
    const std::size_t length = rest_.find(quote);
    if (length == std::string_view::npos) fail("a closing quote");
    const std::string_view text = rest_.substr(0, length);
    rest_.remove_prefix(length + 1);
    return text;
  }

  bool boolean() {
    if (accept("True")) return true;
    expect("False");
    return false;
  }

  Extents tuple() {
    Extents entries;
    expect("(");
    while (!accept(")")) {
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), entries.emplace_back());
      if (error != std::errc{}) fail("an extent");
      rest_.remove_prefix(end - rest_.data());
      accept("L");  // Python 2's long integers
      accept(",");
    }
    return entries;
  }

  [[noreturn]] static void fail(std::string_view expected) { refuse("damaged .npy header: expected {}", expected); }

 private:
  std::string_view rest_;
};

Array decode_with_header(std::string_view header, const Bytes& numbers, const Crop& crop) {
  std::optional<Dtype> dtype;
  std::optional<Order> order;
  std::optional<Extents> extents;
  Tokens tokens(header);
  tokens.expect("{");
  while (!tokens.accept("}")) {
    const std::string_view key = tokens.string();
    tokens.expect(":");
    if (key == "descr") {
      if (tokens.accept("[")) refuse("it holds records with named fields; save one field");
      dtype = parse_dtype(tokens.string());
    } else if (key == "fortran_order") {
      order = tokens.boolean() ? Order::fortran : Order::c;
    } else if (key == "shape") {
      extents = tokens.tuple();
    } else {
      Tokens::fail("descr, fortran_order or shape");
    }
    tokens.accept(",");
  }
  if (!dtype || !order || !extents) Tokens::fail("descr, fortran_order and shape");
  return decode_numbers(numbers, *dtype, *extents, *order, crop);
}

constexpr Index version_offset = npy_signature.size();
constexpr Index length_offset = version_offset + 2;

}  // namespace

Array decode_npy(const Bytes& file, const Crop& crop) {
  if (!file.text().starts_with(npy_signature)) refuse("not a .npy array");
  const int version = std::to_integer<int>(*file.slice(version_offset, 2).data());
  if (version < 1 || version > 3) refuse(".npy version {} is unknown; versions 1 to 3 are read", version);

  const Dtype length_dtype{'u', version == 1 ? 2 : 4, std::endian::little};
  const Array stored_length = decode_numbers(file.slice(length_offset, length_dtype.size), length_dtype, {1});
  const auto length = static_cast<Index>(to_vector(stored_length).front());
  const Bytes rest = file.from(length_offset + length_dtype.size);
  const Bytes header = rest.slice(0, length);
  return decode_with_header(header.text(), rest.from(length), crop);
}

std::string npy_header(const Field& values, Order order) {
  std::string extents;
  for (const Index extent : values.shape()) extents += fmt::format("{}, ", extent);
  const std::string dictionary =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': ({}), }}", to_string(dtype_of(values.type())),
                  order == Order::c ? "False" : "True", extents);
  // Spaces bring the numbers to a multiple of 64 bytes. Three extents always fit in two such blocks.
  constexpr int length = 128 - length_offset - 2;
  return fmt::format("{}{:c}{:c}{:c}{:c}{:{}}\n", npy_signature, 1, 0, length, 0, dictionary, length - 1);
}

void write_npy(const std::filesystem::path& path, const Field& values, const Part& part) {
  write_pieces(path, part, {npy_header(Field(values.data(), values.type(), part.whole())), values});
}

}  // namespace multirung::io
