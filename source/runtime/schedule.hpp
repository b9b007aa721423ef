// What a program decides once: which nodes are folded, and which results set a shape.
//
// A folded node needs only constants and shapes. It runs in the first run, and again only when one
// of those shapes is new. So loading never computes anything large, and dynamic shapes fold too.
#pragma once

#include "graph/editable_graph.hpp"

namespace winnow::internal {

struct Schedule {
  struct Step {
    bool feeds_shapes = false;  // whether its result sets the shape of a later one
    bool is_folded = false;
  };

  struct Use {
    bool sets_shape = false;
    bool is_constant = false;   // or folded
    bool outlasts_run = false;  // see Value
  };

  // The graph is sorted.
  Schedule(const ir::Graph& graph, bool folds);

  Vector<Step> steps;  // for each node
  Vector<Use> uses;    // for each value

 private:
  void find_shape_sources(const ir::Graph& graph);
  void fold(const ir::Graph& graph);
  void find_lasting_results(const ir::Graph& graph);

  // A port that is not in use reads and writes a spare entry.
  size_t index_of(const ir::Value* value) const {
    return value != nullptr && value->index >= 0 ? static_cast<size_t>(value->index)
                                                 : uses.size() - 1;
  }
  Use& use(const ir::Value* value) { return uses[index_of(value)]; }
};

}  // namespace winnow::internal
