// The kernels that compute along lines: sums, running sums and softmax.
#pragma once

#include "base/dtype.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// The optimiser changes a line's layout and its neighbours, which must not change its result. So
// rows and columns add in the same order: the terms of any softmax, and those of a short sum.
inline constexpr int64_t kLeastLongLine = 32;
inline constexpr int64_t kLongestSoftmaxColumn = 1024;

struct LineOperation {
  enum class Kind : uint8_t { sum, running_sum, softmax, log_softmax };

  Kind kind;
  // For a sum. Integers are cut toward zero.
  int64_t divisor = 1;
  // For a running sum.
  bool exclusive = false;
  bool reverse = false;
};

// A matrix with contiguous rows, and as large a one for its results. Its lines are either its rows
// or its columns. Sums go to the target's first row. Pitches are in elements.
struct LineTile {
  const void* source;
  int64_t source_pitch;
  void* target;
  int64_t target_pitch;
  int64_t rows;
  int64_t columns;
  void* spare;               // for each line, three elements, and a vector more for a softmax
  const Executor& executor;  // to look for a cancellation within a long line
};

using LineKernel = void (*)(const LineTile& tile, const LineOperation& operation);

// Sums of integers are 64 bits wide.
constexpr DType summing_type(DType dtype) {
  if (dtype == WINNOW_FLOAT64 || dtype == WINNOW_UINT64) return dtype;
  return is_float(dtype) ? WINNOW_FLOAT32 : WINNOW_INT64;
}

// `dtype` is a summing type. Null for the softmax of float64 columns.
LineKernel line_kernel(LineOperation::Kind kind, DType dtype, bool lines_are_rows);

}  // namespace winnow::internal
