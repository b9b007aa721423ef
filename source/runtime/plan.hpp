// What a session decides once: which nodes run, and which tensors share a buffer.
#pragma once

#include "runtime/graph.hpp"

namespace winnow::internal {

struct Plan {
  struct Step {
    Graph::Node node;
    size_t op_index;
    const Creator* creator;
    bool feeds_shapes;    // whether its result sets the shape of a later one
    bool folded = false;  // whether it depends on nothing but constants and shapes
  };

  struct Use {
    bool wanted = false;
    bool sets_shape = false;
    bool is_constant = false;  // or folded
    int buffer = -1;           // of a computed tensor that is not delivered directly
    int output = -1;           // the session output that the tensor is computed straight into
  };

  // `outputs` are the tensors that the session gives.
  Plan(const Graph& graph, const Context& context, std::span<const TensorId> outputs);

  Vector<Step> steps;
  Vector<Use> uses;  // for each tensor of the graph
  int buffer_count = 0;

 private:
  void choose_steps(const Graph& graph, const Registry& registry);
  void merge_steps(const Graph& graph);
  void fold_steps(const Graph& graph);
  Vector<size_t> lifetimes(std::span<const TensorId> outputs) const;
  void share_buffers(std::span<const TensorId> outputs);

  Use& use(TensorId tensor) { return uses[static_cast<size_t>(tensor)]; }

  Pool pool_;
};

}  // namespace winnow::internal
