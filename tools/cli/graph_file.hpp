// Graph files of every format.
#pragma once

#include <string>

#include "importer.hpp"
#include "output_files.hpp"
#include "winnow/winnow.hpp"

namespace winnow::cli {

// Tells the format by the file's contents. The library has verified the result's bytes.
Graph load_graph(const Context& context, const std::string& path);

// Refuses any other format. The options' folder is taken from the path.
from_onnx::Import load_onnx_model(const Context& context, const std::string& path,
                                  const from_onnx::ImportOptions& options);

// Chooses the format by the path's extension. The result may point into the graph.
OutputFile graph_file_for(const Graph& graph, const std::string& path);

}  // namespace winnow::cli
