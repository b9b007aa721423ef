#include <flatbuffers/idl.h>

#include <stdexcept>

#include "graph_json.hpp"
#include "json_faults.hpp"

namespace winnow::cli {
namespace {

// The binary schema will not do here: it drops force_align.
constexpr unsigned char kSchemaText[] = {
#include "winnow_schema_text.inc"
    0};

// Many of the parser's messages omit the value at fault. A long line would hide it too.
std::string quote_line(std::string_view json, std::size_t number) {
  constexpr std::size_t kLongestQuote = 120;
  for (; number > 1; --number) {
    const std::size_t end = json.find('\n');
    if (end == std::string_view::npos) return "";
    json.remove_prefix(end + 1);
  }
  const std::string_view line = json.substr(0, json.find_first_of("\r\n"));
  const std::size_t start = line.find_first_not_of(" \t");
  if (start == std::string_view::npos || line.size() - start > kLongestQuote) return "";
  return " (in: " + std::string(line.substr(start)) + ")";
}

std::string at_line(std::size_t line, const std::string& message, std::string_view json) {
  return "line " + std::to_string(line) + ": " + message + quote_line(json, line);
}

// The parser writes "LINE: COLUMN: error: MESSAGE". Its columns are only approximate.
std::string reword(std::string_view error, std::string_view json) {
  constexpr std::string_view kMarker = "error: ";
  const std::size_t marker = error.find(kMarker);
  const std::size_t line = error.find_first_of("0123456789");
  if (marker == std::string_view::npos) return std::string(error);
  std::string message(error.substr(marker + kMarker.size()));
  if (message == "illegal character in string constant") {
    message += "; it may lack its closing quote, or the file may be cut short";
  }
  if (line > marker) return message;
  const std::size_t line_end = error.find_first_not_of("0123456789", line);
  const std::string number(error.substr(line, line_end - line));
  return at_line(std::stoul(number), message, json);
}

}  // namespace

std::vector<std::uint8_t> parse_graph_json(std::string_view json) {
  if (json.size() > kJsonSizeLimit) {
    throw std::runtime_error("JSON graphs are limited to " + std::to_string(kJsonSizeLimit >> 20) +
                             " MiB; use a .wnn file");
  }
  flatbuffers::IDLOptions options;
  options.no_warnings = true;
  flatbuffers::Parser parser(options);
  if (!parser.Parse(reinterpret_cast<const char*>(kSchemaText))) {
    throw std::logic_error("the built-in schema does not parse: " + parser.error_);
  }
  // Otherwise a value that compares equal to its default is dropped, as -0.0 does to 0.0.
  parser.builder_.ForceDefaults(true);
  // Unlike Parse, ParseJson takes no schema declarations, so a graph cannot include other files.
  if (!parser.ParseJson(std::string(json).c_str())) {
    const std::optional fault = find_json_fault(json, *parser.root_struct_def_);
    throw std::runtime_error(fault ? at_line(fault->line, fault->message, json)
                                   : reword(parser.error_, json));
  }
  const std::uint8_t* bytes = parser.builder_.GetBufferPointer();
  return {bytes, bytes + parser.builder_.GetSize()};
}

}  // namespace winnow::cli
