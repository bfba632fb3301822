// Words and numbers from lines of text, in which % starts a comment. A refusal names the line.
#pragma once

#include <charconv>
#include <cmath>
#include <multirung/field.hpp>
#include <string_view>
#include <vector>

namespace multirung::io {

class LineReader {
 public:
  static constexpr int most_digits = 18;
  static constexpr Index largest_integer = 999'999'999'999'999'999;

  /// The text must outlive the reader. A byte-order mark is skipped.
  explicit LineReader(std::string_view text);

  /// What is left, in runs of whole lines and about equal length.
  [[nodiscard]] std::vector<LineReader> split(int parts) const;
  /// How many are left.
  [[nodiscard]] Index lines() const;

  /// Skips blanks, and returns what follows them: 0 at the end.
  char peek() {
    while (at_ != end_ && is_blank(*at_)) ++at_;
    return at_ != end_ ? *at_ : '\0';
  }

  /// Skips blank lines and comments, and says whether anything follows.
  bool find_record() {
    while (peek() == '\n' || peek() == '%') next_line();
    return at_ != end_;
  }

  void next_line();

  /// Likewise, and refuses anything but a comment in what it skips.
  void end_line() {
    if (peek() == '\n') {
      ++at_;
    } else {
      if (at_ != end_ && *at_ != '%') expected("the end of the line");
      next_line();
    }
  }

  /// Empty at the end of a line.
  std::string_view word();

  Index integer(std::string_view meaning, Index least, Index most) {
    peek();
    const char* next = at_;
    std::uint64_t number = 0;
    for (; next != end_ && *next >= '0' && *next <= '9'; ++next) number = 10 * number + (*next - '0');
    const auto value = static_cast<Index>(number);
    if (next == at_ || next - at_ > most_digits || !ends_word(next) || value < least || value > most)
      expected_integer(meaning, least, most);
    at_ = next;
    return value;
  }

  /// A finite number, as C or Fortran writes it.
  double real() {
    peek();
    double value = 0;
    const auto [next, error] = std::from_chars(at_, end_, value);
    if (error != std::errc{} || !ends_word(next) || !std::isfinite(value)) return unusual_real();
    at_ = next;
    return value;
  }

  [[noreturn]] void fail(std::string_view fault) const;
  /// Quotes the word that is there instead.
  [[noreturn]] void expected(std::string_view wanted) const;

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t' || letter == '\r'; }
  [[nodiscard]] bool ends_word(const char* at) const { return at == end_ || *at == '\n' || is_blank(*at); }
  double unusual_real();
  [[noreturn]] void expected_integer(std::string_view meaning, Index least, Index most) const;

  const char* start_of_text_;
  const char* at_;
  const char* end_;
};

}  // namespace multirung::io
