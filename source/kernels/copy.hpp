// Makes a view dense.
#pragma once

#include "base/tensor.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// Writes the elements in row-major order. `target` must not overlap them.
void copy_dense(const Tensor& source, std::byte* target, const Executor& executor);

}  // namespace winnow::internal
