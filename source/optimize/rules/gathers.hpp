// Gather, GatherND and GatherElements as selections of slices, which can be evaluated late.
#pragma once

#include "optimize/rules/late_evaluation.hpp"

namespace winnow::internal::ir {

// Whether the node is such a gather, and takes few slices or as many as the data decides.
bool gathers_slices(const Node& node);

class Gathers {
 public:
  Gathers(Graph& graph, LateEvaluation& late)
      : graph_(graph), late_(late), flat_(graph.allocator()) {}

  // Notes that `coordinates`, one row for each axis of `dims`, are those of rising flat `indices`.
  void note_coordinates(const Value* coordinates, const Shape& dims, Value* indices);

  // For a node that gathers slices.
  void rewrite(const Node& node);

 private:
  struct Flat {
    Shape dims;
    Value* indices;
  };

  Selection along_axis(const Node& node);
  Selection at_coordinates(const Node& node);
  Selection of_elements(const Node& node);
  Value* known_indices(const Value* coordinates, const Shape& dims) const;

  Graph& graph_;
  LateEvaluation& late_;
  std::map<const Value*, Flat, std::less<>, ContainerAllocator<std::pair<const Value* const, Flat>>>
      flat_;
};

}  // namespace winnow::internal::ir
