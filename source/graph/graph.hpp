// A verified graph, with tensor names resolved to numbers.
#pragma once

#include "core/environment.hpp"

namespace winnow::internal {

// Tensors are numbered in order of definition: inputs, constants, then the outputs of each op.
using TensorId = int32_t;
inline constexpr TensorId kNoTensor = -1;

class Graph : public Counted<Graph> {
 public:
  struct Node {
    const schema::Op* op;
    std::span<const TensorId> inputs;  // kNoTensor for one left out
    std::span<const TensorId> outputs;
  };

  // What all the graphs of one file may take together.
  struct Nesting {
    int depth;
    size_t& node_count;
  };

  Graph(Environment& environment, std::span<const uint8_t> bytes, bool borrow);
  // A subgraph, in the verified bytes of another graph. Its `info` has no bytes.
  Graph(Environment& environment, const schema::Graph& stored, Nesting nesting);

  const Allocator& allocator() const { return environment_->allocator(); }
  const winnow_graph_info& info() const { return info_; }

  std::span<const char* const> tensor_names() const { return names_; }
  // Constant i is tensor `info().input_count + i`.
  std::span<const Tensor> constants() const { return constants_; }
  std::span<const Node> nodes() const { return nodes_; }
  std::span<const TensorId> outputs() const { return outputs_; }
  std::span<const Owned<Graph>> subgraphs() const { return subgraphs_; }

 private:
  class Reader;

  Shared<Environment> environment_;
  Pool pool_;
  winnow_graph_info info_{sizeof(winnow_graph_info)};
  Vector<const char*> names_;
  std::span<Tensor> constants_;
  std::span<Node> nodes_;
  std::span<TensorId> outputs_;
  Vector<Owned<Graph>> subgraphs_;
  size_t instance_count_ = 0;  // of nodes, with a subgraph's counted for each op that names it
};

// The places among its graph's subgraphs of those that an op runs. -1 stands for one that is
// missing.
Shape subgraphs_of(const schema::Op& op);

// Fails unless `tensor` has the declared type and shape.
void check_against(const winnow_tensor_info& declared, const Tensor& tensor);

// Fails unless the type and shape of a graph's input or output make sense.
void check_declaration(const winnow_tensor_info& declaration);

// Fails with the node named: "TopK: ... (node 'best')".
[[noreturn]] void fail_in_node(const char* type, const char* name, winnow_status status,
                               const char* message);

}  // namespace winnow::internal
