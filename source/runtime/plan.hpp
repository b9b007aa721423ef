// What a session decides once: which nodes run, and which of them are folded.
#pragma once

#include "graph/graph.hpp"
#include "runtime/context.hpp"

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
    bool is_constant = false;   // or folded
    bool outlasts_run = false;  // see Value
    int output = -1;            // the session output that the tensor is computed straight into
  };

  // `outputs` are the tensors that the session gives.
  Plan(const Graph& graph, const Context& context, std::span<const TensorId> outputs);

  Vector<Step> steps;
  Vector<Use> uses;  // for each tensor of the graph

 private:
  void choose_steps(const Graph& graph, const Registry& registry);
  void merge_steps(const Graph& graph);
  void fold_steps(const Graph& graph);
  void find_lasting_results(std::span<const TensorId> outputs);

  Use& use(TensorId tensor) { return uses[static_cast<size_t>(tensor)]; }

  Pool pool_;
};

}  // namespace winnow::internal
