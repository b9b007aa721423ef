// The mean of each element and the updates that are aimed at it.
#pragma once

#include <cstddef>
#include <span>

#include "base/dtype.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// Scratch for one element.
struct MeanGroup {
  int64_t size;
  // Integers: the mean so far, rounded down, and what is left over. Neither can overflow.
  uint64_t quotient;
  int64_t remainder;
  // Floats: the sum, and the sum of value / size, which is used if the plain sum overflows.
  double sum;
  double scaled_sum;
};

// `elements` has one of the numeric type `dtype` for each group, and `updates` one for each target.
// An element that no target names keeps its bits.
void scatter_mean(DType dtype, std::byte* elements, std::span<MeanGroup> groups,
                  const std::byte* updates, std::span<const int64_t> targets,
                  const Executor& executor);

}  // namespace winnow::internal
