#include "io/line_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "io/refuse.hpp"

namespace multirung::io {
namespace {

/// In blocks that one byte can count, so that the compiler uses whole vectors.
Index count_newlines(const char* first, const char* last) {
  constexpr Index block = 128;
  Index total = 0;
  for (; last - first >= block; first += block) {
    std::uint8_t count = 0;
    for (Index i = 0; i < block; ++i) count += first[i] == '\n' ? 1 : 0;
    total += count;
  }
  return total + std::count(first, last, '\n');
}

}  // namespace

LineReader::LineReader(std::string_view text)
    : start_of_text_(text.data()), at_(text.data()), end_(text.data() + text.size()) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  if (text.starts_with(byte_order_mark)) at_ += byte_order_mark.size();
}

std::vector<LineReader> LineReader::split(int parts) const {
  std::vector<LineReader> runs(parts, *this);
  for (int part = 1; part < parts; ++part) {
    runs[part].at_ += (end_ - at_) * part / parts;
    runs[part].next_line();
    runs[part - 1].end_ = runs[part].at_;
  }
  return runs;
}

Index LineReader::lines() const { return at_ == end_ ? 0 : count_newlines(at_, end_ - 1) + 1; }

void LineReader::next_line() {
  at_ = std::find(at_, end_, '\n');
  if (at_ != end_) ++at_;
}

std::string_view LineReader::word() {
  peek();
  const char* first = at_;
  while (!ends_word(at_)) ++at_;
  return {first, at_};
}

/// A plus sign, a number too small for a double, or Fortran's exponents: 1.5D-03, and 1.5-103 for three digits.
double LineReader::unusual_real() {
  const LineReader before = *this;
  std::string text(word());
  if (const std::size_t letter = text.find_first_of("dD"); letter != std::string::npos) text[letter] = 'e';
  if (const std::size_t sign = text.find_last_of("+-"); sign != std::string::npos && sign + 4 == text.size() &&
                                                        text.find('.') < sign &&
                                                        text.find_first_of("eE") == std::string::npos) {
    text.insert(sign, 1, 'e');
  }
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  const bool is_decimal = !text.empty() && text.find_first_not_of("0123456789+-.eE") == std::string::npos;
  if (!is_decimal || *end != '\0' || !std::isfinite(value)) before.expected("a finite number such as -1.5e-3");
  return value;
}

void LineReader::fail(std::string_view fault) const {
  const char* place = at_ == end_ && at_ != start_of_text_ ? at_ - 1 : at_;
  refuse("line {}: {}", count_newlines(start_of_text_, place) + 1, fault);
}

void LineReader::expected(std::string_view wanted) const {
  constexpr std::size_t most_quoted = 40;
  LineReader rest = *this;
  std::string found(rest.word().substr(0, most_quoted));
  const auto is_unprintable = [](char letter) { return letter < ' ' || letter > '~'; };
  std::ranges::replace_if(found, is_unprintable, '?');
  if (rest.at_ == end_ && found.empty()) fail(fmt::format("truncated: the file ends before {}", wanted));
  fail(fmt::format("expected {}, and found {}", wanted, found.empty() ? "the end of the line" : "'" + found + "'"));
}

void LineReader::expected_integer(std::string_view meaning, Index least, Index most) const {
  expected(most == largest_integer ? std::string(meaning) : fmt::format("{} from {} to {}", meaning, least, most));
}

}  // namespace multirung::io
