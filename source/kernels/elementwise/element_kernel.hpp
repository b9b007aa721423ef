// The kernels that work element by element on dense arrays.
#pragma once

#include "base/dtype.hpp"

namespace winnow::internal {

// Computes `count` results from up to three inputs, none of which overlaps them. Returns false if
// an integer divisor is 0.
using ElementKernel = bool (*)(void* results, int64_t count, const void* a, const void* b,
                               const void* c);

// Kernels compute in five types. This is the one that holds every value of `dtype`.
constexpr DType working_type(DType dtype) {
  if (dtype == WINNOW_FLOAT64 || dtype == WINNOW_UINT64) return dtype;
  if (is_float(dtype)) return WINNOW_FLOAT32;
  return dtype == WINNOW_INT64 || dtype == WINNOW_UINT32 ? WINNOW_INT64 : WINNOW_INT32;
}

// Null if no single kernel does it. There is one from each type to its working type and back, and
// from each working type to every type but the 16-bit floats.
ElementKernel conversion_kernel(DType from, DType to);

}  // namespace winnow::internal
