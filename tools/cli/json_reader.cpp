#include <flatbuffers/idl.h>

#include <stdexcept>

#include "graph_json.hpp"
#include "json_faults.hpp"
#include "winnow_generated.h"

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

// The bytes of a .wnn file, not yet verified.
std::vector<std::uint8_t> parse(std::string_view json) {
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

// `json` has been parsed, so nothing but comments can hide a brace before the graph's own.
std::string with_version_field(std::string_view json, std::uint32_t version) {
  std::size_t at = json.find_first_of("/{");
  while (json.at(at) == '/') {
    const bool is_block = json.at(at + 1) == '*';
    const std::size_t end = is_block ? json.find("*/", at + 2) + 2 : json.find_first_of("\r\n", at);
    at = json.find_first_of("/{", end);
  }
  return std::string(json).insert(at + 1, "format_version: " + std::to_string(version) + ",");
}

}  // namespace

Graph parse_graph_json(const Context& context, std::string_view json) {
  if (json.size() > kJsonSizeLimit) {
    throw Error(WINNOW_LIMIT_EXCEEDED, "JSON graphs are limited to " +
                                           std::to_string(kJsonSizeLimit >> 20) +
                                           " MiB; use a .wnn file");
  }
  std::vector<std::uint8_t> bytes = parse(json);
  Graph graph(context, bytes.data(), bytes.size());
  const std::uint32_t needed = graph.info().needed_format_version;
  if (schema::GetGraph(bytes.data())->format_version() >= needed) return graph;
  // A field that the text leaves out has no place in the bytes, so that takes a second parse.
  auto& root = *flatbuffers::GetMutableRoot<flatbuffers::Table>(bytes.data());
  if (!root.SetField(schema::Graph::VT_FORMAT_VERSION, needed)) {
    bytes = parse(with_version_field(json, needed));
  }
  return {context, bytes.data(), bytes.size()};
}

}  // namespace winnow::cli
