// A table of the slides, as `multirung reproduce` prints it.
#pragma once

#include <multirung/slides.hpp>

#include "cli/console.hpp"

namespace multirung::cli {

/// Says it in Markdown, and puts it in the object under "slides" and its name.
void report_slides_table(std::string_view name, const slides::Table& table, Console& console);

}  // namespace multirung::cli
