// Bounds on a value's maxima that need only the maxima of the raw tensors before it.
#pragma once

#include "optimize/rules/deferral.hpp"
#include "optimize/rules/emit.hpp"

namespace winnow::internal::ir {

// Each has the value's shape, with 1 along the reduced axes. Where the maximum is NaN, both are.
struct MaximumBounds {
  Value* lower;  // one of the value's own elements
  Value* upper;
  double saved = 0;  // the elements that no longer have to be computed
};

inline bool can_bound_maxima(const Graph& graph) {
  return can_emit(graph, {"ReduceMax", "Max", "Mul", "Add"});
}

MaximumBounds bound_maxima(Graph& graph, const Deferral& deferral, Value* value, AxisSet axes,
                           int depth = 0);

// For a wavering curve whose results are not negative: what no smaller input's result exceeds.
Value* with_margin(Graph& graph, Value* result, DType dtype);

// Whether the value is such a curve's result, or one of a curve that does not waver, and NaN comes
// out exactly where it goes in.
bool passes_bounds_on(const Value& value, const Allocator& allocator);

}  // namespace winnow::internal::ir
