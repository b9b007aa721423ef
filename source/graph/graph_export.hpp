// From an editable graph back to a file.
#pragma once

#include "graph/editable_graph.hpp"

namespace winnow::internal::ir {

// The graph has all of its file's outputs, is sorted, and has named its values. `subgraphs`
// take the place of the file's.
Shared<internal::Graph> export_graph(Graph& graph,
                                     std::span<const Shared<internal::Graph>> subgraphs,
                                     Environment& environment);

}  // namespace winnow::internal::ir
