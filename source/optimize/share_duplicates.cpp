// Nodes with the same operator, attributes and inputs become one. Exporters repeat a NonZero for
// each tensor that a mask indexes.
#include "optimize/passes.hpp"

namespace winnow::internal::ir {

void share_duplicates(Graph& graph) {
  for (Node* node : graph.nodes()) graph.share(*node);
}

}  // namespace winnow::internal::ir
