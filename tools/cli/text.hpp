// Text for a terminal.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace winnow::cli {

// The bytes in the first character of `text`; 0 if it is a control code or is not UTF-8.
std::size_t printable_length(std::string_view text);

// `text` with \xNN for each byte that is not part of a printable character. All names and paths
// pass through this on their way to the terminal.
std::string printable(std::string_view text);

std::string join(std::span<const std::string> parts, std::string_view separator = ", ");
std::vector<std::string> split(std::string_view text, char separator);

// Lays rows of cells out in columns, and makes each cell printable.
using Rows = std::vector<std::vector<std::string>>;
std::string format_table(const Rows& rows, std::string_view indent = "");

// Tables under headings. An empty one is left out.
struct Section {
  std::string heading;
  Rows rows;
};
std::string format_sections(const std::vector<Section>& sections);

}  // namespace winnow::cli
