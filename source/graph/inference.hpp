// What can be told of an editable graph's values before a run.
#pragma once

#include "graph/editable_graph.hpp"

namespace winnow::internal::ir {

// An input that may be left out stays unknown.
void declare(Value& input, const winnow_tensor_info& declaration);
// `tensor` is dense, and outlives the graph.
void make_constant(Value& value, const Tensor& tensor);

// Sets the types, ranks and dimensions of the node's outputs, as far as its inputs tell them. Small
// outputs that need only constants and static shapes are replaced by constants. All of this holds
// in every run that the node does not fail.
void infer(Graph& graph, Node& node);

}  // namespace winnow::internal::ir
