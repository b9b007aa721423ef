// The one loop behind the operators that compute along an axis. It brings each batch of lines into
// the kernel's form and type, and the results into the output's. Nothing in its plan that orders
// additions depends on the thread count.
#pragma once

#include "kernels/accumulate/sum_softmax.hpp"
#include "kernels/elementwise/element_kernel.hpp"
#include "kernels/layout/axis_lines.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

class AccumulatePlan {
 public:
  // A sum takes a long line in parts, and gives a result for each, to be summed again. That bounds
  // the rounding error and lets threads share a line.
  static int64_t sum_parts(const Tensor& x, int axis);

  // `x` is not empty. The output is dense.
  AccumulatePlan(const Tensor& x, int axis, const LineOperation& operation, DType output_type,
                 const Executor& executor);

  int64_t scratch_size() const { return workers_ * worker_size_; }
  void run(const std::byte* data, std::byte* output, std::byte* scratch,
           const Executor& executor) const;

 private:
  bool is_sum() const { return operation_.kind == LineOperation::Kind::sum; }
  void choose_width();
  void read(const Batch& batch, LineTile& tile, std::byte* scratch) const;
  void write(Block results, std::byte* target, std::byte* scratch, const Executor& executor) const;
  void run_task(int64_t task, const std::byte* data, std::byte* output, std::byte* scratch,
                const Executor& executor) const;

  LineOperation operation_;
  int64_t parts_;
  Lines lines_;
  int64_t part_length_;
  bool as_rows_;
  LineKernel kernel_;

  // Between a tile's rows and between its columns, in elements.
  struct Strides {
    int64_t row;
    int64_t column;
  };
  Strides input_strides_;
  Strides output_strides_;
  int working_size_;
  int output_size_;
  BlockCopy copy_input_;
  BlockCopy copy_output_;
  ElementKernel widen_ = nullptr;
  ElementKernel narrow_ = nullptr;

  // Each worker's scratch.
  int workers_;
  ByteSlot stored_;
  ByteSlot widened_;
  ByteSlot results_;
  ByteSlot spare_;
  int64_t worker_size_ = 0;
};

}  // namespace winnow::internal
