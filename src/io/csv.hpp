// Rows of cells from text, as spreadsheets, pandas, R and NumPy save it. A refusal names the line.
#pragma once

#include <multirung/field.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace multirung::io {

/// The value of a finite number whose decimal mark is a point or a comma.
std::optional<double> parse_decimal(std::string_view cell);

/// Cells are separated by commas, semicolons, tabs or spaces, and may be quoted. A copy reads on from the same place.
class CsvReader {
 public:
  /// The text must outlive the reader. The first lines decide the separator, which is `last_resort` if they have no
  /// comma, semicolon or tab. A byte-order mark and leading comments are skipped.
  explicit CsvReader(std::string_view text, char last_resort = ' ');

  /// Moves to the next row that is not blank, and says whether there is one. At the end it refuses a file whose
  /// numbers never showed whether a comma marks decimals or thousands.
  bool next();

  /// Without the blanks round each, and without empty cells at the end of the row.
  [[nodiscard]] const std::vector<std::string>& cells() const { return cells_; }

  /// Refuses a cell that is no number, or that has another decimal mark than those before it.
  double number(Index column);

  [[noreturn]] void fail(std::string_view fault) const;

 private:
  void skip_blanks();
  void skip_line_end();
  void read_quoted(std::string& cell);
  void read_row();

  std::string_view rest_;
  char separator_ = ',';
  std::vector<std::string> cells_;
  Index line_ = 0;
  Index lines_read_ = 0;
  char decimal_mark_ = 0;
  /// The complaint about the first number such as 1,234, until another settles its meaning.
  std::string doubt_;
};

}  // namespace multirung::io
