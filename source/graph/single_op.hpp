// One operator on its own, without a graph of the user's.
#pragma once

#include "graph/graph.hpp"

namespace winnow::internal {

// The graph of one operator, whose inputs and outputs have the names of its ports and take any
// type and shape.
Shared<Graph> single_op_graph(Environment& environment, const char* type,
                              std::span<const winnow_attribute> attributes);

// Fails as a session of that graph would, on inputs of these types.
void check_single_op(Environment& environment, const char* type,
                     std::span<const winnow_attribute> attributes, std::span<const DType> types);

}  // namespace winnow::internal
