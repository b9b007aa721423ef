#include "text.hpp"

#include <flatbuffers/util.h>

#include <algorithm>
#include <cstdio>

namespace winnow::cli {
namespace {

// A longer cell pushes the rest of its own row aside, rather than widening every row.
constexpr std::size_t kWidestColumn = 48;

bool is_control(int code) {
  const bool reorders_text =
      (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7f && code < 0xa0) || reorders_text;
}

std::size_t character_count(std::string_view text) {
  return static_cast<std::size_t>(
      std::count_if(text.begin(), text.end(), [](char byte) { return (byte & 0xc0) != 0x80; }));
}

}  // namespace

std::size_t printable_length(std::string_view text) {
  const std::string terminated(text.substr(0, 4));
  const char* end = terminated.c_str();
  const int code = flatbuffers::FromUTF8(&end);  // negative if malformed
  return is_control(code) ? 0 : static_cast<std::size_t>(end - terminated.c_str());
}

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    if (length > 0) {
      result += text.substr(0, length);
    } else {
      char escape[5];
      std::snprintf(escape, sizeof escape, "\\x%02x", static_cast<unsigned char>(text[0]));
      result += escape;
    }
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string result;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char character : text) {
    if (character == separator) {
      parts.emplace_back();
    } else {
      parts.back() += character;
    }
  }
  return parts;
}

std::string format_table(const Rows& rows, std::string_view indent) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::size_t width = character_count(printable(row[i]));
      widths[i] = std::max(widths[i], std::min(width, kWidestColumn));
    }
  }
  std::string table;
  for (const auto& row : rows) {
    std::string line(indent);
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const std::string cell = printable(row[i]);
      line += cell;
      line.append(widths[i] - std::min(widths[i], character_count(cell)) + 2, ' ');
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table += line + '\n';
  }
  return table;
}

std::string format_sections(const std::vector<Section>& sections) {
  std::vector<std::string> blocks;
  for (const auto& [heading, rows] : sections) {
    if (!rows.empty()) blocks.push_back(heading + "\n" + format_table(rows, "  "));
  }
  return join(blocks, "\n");
}

}  // namespace winnow::cli
