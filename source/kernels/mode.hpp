// The most frequent element of every line: the plan behind Mode.
#pragma once

#include "kernels/narrow_mode.hpp"
#include "kernels/picks.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

class ModePlan {
 public:
  // `x` is not empty.
  ModePlan(const Tensor& x, int axis, DType index_type, const Executor& executor);

  int64_t scratch_size() const { return scratch_size_; }
  void run(const std::byte* data, const PickOutputs& outputs, std::byte* scratch,
           const Executor& executor) const;

 private:
  double column_nanoseconds() const;
  double row_nanoseconds() const;
  // Fills the positions, and returns their keys if it has them.
  const std::byte* search(const Batch& batch, std::byte* scratch, const Executor& executor) const;

  Lines lines_;
  ModeSearch search_;
  NarrowMode narrow_;
  bool narrows_;
  bool as_columns_;
  PickWriter writer_;
  int workers_;
  bool in_parts_ = false;  // whether threads share each line

  // Offsets in a worker's scratch.
  int64_t tile_ = 0;
  int64_t keys_ = 0;
  int64_t positions_ = 0;
  int64_t row_scratch_ = 0;
  int64_t worker_size_ = 0;
  int64_t scratch_size_ = 0;
};

}  // namespace winnow::internal
