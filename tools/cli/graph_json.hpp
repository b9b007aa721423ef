// Graphs as JSON, in flatbuffers' dialect. All of it follows the schema, and names no operator.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "winnow/winnow.hpp"

namespace winnow::cli {

// The parser needs tens of bytes of memory for each byte of a long list.
inline constexpr std::size_t kJsonSizeLimit = std::size_t{64} << 20;

// The graph's format version is the one that it needs, unless the text names a later one. Messages
// start with a line number where there is one.
Graph parse_graph_json(const Context& context, std::string_view json);

// Strict JSON from which parse_graph_json makes the same graph.
std::string format_graph_json(const Graph& graph);

}  // namespace winnow::cli
