// Finds the types and shapes that all later passes go by, and computes the small tensors that need
// only constants and static shapes. Large ones wait for the first run: see runtime/schedule.hpp.
#include "graph/inference.hpp"
#include "optimize/passes.hpp"

namespace winnow::internal::ir {

void fold_constants(Graph& graph) {
  for (Node* node : graph.nodes()) infer(graph, *node);
}

}  // namespace winnow::internal::ir
