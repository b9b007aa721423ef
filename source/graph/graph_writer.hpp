// Serialising a graph.
#pragma once

#include "graph/graph.hpp"

namespace winnow::internal {

// A graph's parts, all checked already.
struct GraphParts {
  struct Constant {
    const char* name;
    const winnow_tensor* value;  // dense
  };
  struct Node {
    schema::Parameters tag;
    winnow_node node;  // no null names; attributes as resolve_attributes gives them
  };

  explicit GraphParts(const Allocator& allocator)
      : inputs(allocator),
        constants(allocator),
        nodes(allocator),
        outputs(allocator),
        subgraphs(allocator) {}

  Vector<winnow_tensor_info> inputs;
  Vector<Constant> constants;
  Vector<Node> nodes;
  Vector<winnow_tensor_info> outputs;
  Vector<std::span<const uint8_t>> subgraphs;  // as files
  uint64_t constant_bytes =
      0;  // with the subgraphs, and the lists and tensors among the attributes
};

Shared<Graph> write_graph(Environment& environment, const GraphParts& parts);

// A built-in op with no name and no tensors, in `pool`. The attributes have been resolved.
const schema::Op& write_op(schema::Parameters tag, std::span<const winnow_attribute> attributes,
                           Pool& pool, const Allocator& allocator);

}  // namespace winnow::internal
