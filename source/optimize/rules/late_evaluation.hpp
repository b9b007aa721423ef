// Computes some slices of a value from the same slices of what it is made from, so that the whole
// value need never exist.
#pragma once

#include <map>

#include "optimize/rules/deferral.hpp"
#include "optimize/rules/emit.hpp"

namespace winnow::internal::ir {

// The slices at some flat indices into several axes together.
struct Selection {
  Shape axes;      // slowest first
  Value* indices;  // int64 of rank 1, none negative
  bool is_rising = false;
};

class LateEvaluation {
 public:
  LateEvaluation(Graph& graph, const Deferral& deferral);

  static bool is_available(const Graph& graph) {
    return can_emit(graph, {"GatherFlat", "MapIndices", "PartitionIndices", "NonZero", "Unique"});
  }

  // The result has the rank of the static `value`. The first of the selection's axes runs over the
  // indices, and the others have length 1.
  Value* take(Value* value, const Selection& selection) { return take(value, selection, 0); }

  // The same for indices that may repeat. Each slice is computed once, so this is never more work
  // than the whole value.
  Value* take_repeated(Value* value, const Selection& selection, int depth = 0);

  // The elements of `indices` at `places`. What has been taken at `indices` then serves for those
  // too.
  Value* narrow(Value* indices, Value* places);

  // Flat indices from those into `dims`, as MapIndices makes them.
  Value* map_indices(Value* indices, const Shape& dims, const Shape& strides, int64_t offset = 0,
                     bool lists_coordinates = false);

 private:
  // A selection's axes take four bits each.
  using Key = std::tuple<const Value*, const Value*, uint64_t>;
  template <class From, class To>
  using Map = std::map<From, To, std::less<>, ContainerAllocator<std::pair<const From, To>>>;

  static Key key_of(const Value* value, const Selection& selection);
  Value* take(Value* value, const Selection& selection, int depth);
  Value* take_from_wider(Value* value, const Selection& selection);
  Value* take_before(Value& value, const Selection& selection, int depth);
  Value* take_operand(Value* operand, const Shape& shape, const Selection& selection, int depth);
  Value* before_elementwise(Value& value, const Selection& selection, int depth);
  Value* before_lines(Value& value, const Selection& selection, int depth);
  Value* before_product(Value& value, const Selection& selection, int depth);
  Value* before_reshape(Value& value, const Selection& selection, int depth);
  Value* before_transpose(Value& value, const Selection& selection, int depth);
  Value* before_slice(Value& value, const Selection& selection, int depth);
  Value* before_concat(Value& value, const Selection& selection, int depth);
  Value* gather(Value* value, const Selection& selection);
  Value* swap_axes(Value* value, int rank, int64_t first, int64_t second);

  Graph& graph_;
  const Deferral& deferral_;
  Map<Key, Value*> taken_;
  Map<const Value*, int> times_taken_;
  Map<const Value*, std::pair<Value*, Value*>> narrowed_from_;  // indices and places
};

}  // namespace winnow::internal::ir
