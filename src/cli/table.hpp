// Results as a table. A row is a JSON object, whose numbers, strings and matrices become the columns.
#pragma once

#include <string>

#include "cli/console.hpp"

namespace multirung::cli {

/// Aligned for people, without the rows that failed. A single row is turned on its side.
std::string to_text_table(const Json& rows);

/// With a header line, and every digit of each number.
std::string to_csv(const Json& rows);

}  // namespace multirung::cli
