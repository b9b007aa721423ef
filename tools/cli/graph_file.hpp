// Graph files of every format.
#pragma once

#include <string>

#include "winnow/winnow.hpp"

namespace winnow::cli {

// Tells the format by the file's contents. The library has verified the result's bytes.
Graph load_graph(const Context& context, const std::string& path);

// Chooses the format by the path's extension.
void save_graph(const Graph& graph, const std::string& path);

}  // namespace winnow::cli
