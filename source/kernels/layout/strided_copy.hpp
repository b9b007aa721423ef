// Copies elements from one layout to another.
#pragma once

#include "base/tensor.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// Cheap enough to set up for each run.
class StridedCopy {
 public:
  explicit StridedCopy(int item_size) : item_size_(item_size) {}
  // From `source` to a block of its shape in a dense tensor with `target_strides`.
  StridedCopy(const Tensor& source, const Shape& target_strides);

  // Outermost first, and at most twice the rank limit. Strides are in elements.
  void add_axis(int64_t extent, int64_t source_stride, int64_t target_stride);

  // No element may be both read and written.
  void run(const std::byte* source, std::byte* target, const Executor& executor);

 private:
  struct Axis {
    int64_t extent;
    int64_t source_stride;
    int64_t target_stride;
  };

  Axis take_axis(int index);
  Axis take_rows(const Axis& columns);

  std::array<Axis, 2 * kMaxRank> axes_;
  int axis_count_ = 0;
  int item_size_;
  int64_t count_ = 1;
};

// Writes the elements in row-major order. `target` must not overlap them.
void copy_dense(const Tensor& source, std::byte* target, const Executor& executor);

// Writes `count` copies of the element at `value`.
void fill(const std::byte* value, int item_size, int64_t count, std::byte* target,
          const Executor& executor);

}  // namespace winnow::internal
