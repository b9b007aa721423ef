// The rarer reductions. Each line is folded from its first element to its last, in 64 bits, so its
// result depends on neither the layout, the other lines, the vector target nor the threads.
#pragma once

#include "kernels/elementwise/element_kernel.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

enum class Fold : uint8_t { product, l1_norm, l2_norm, sum_of_squares, log_sum, log_sum_exp };

class FoldPlan {
 public:
  // The lines are dense and follow each other. They may be empty. The logarithms take only floats.
  FoldPlan(Fold fold, DType dtype, int64_t lines, int64_t length, const Executor& executor);

  void run(const std::byte* data, std::byte* output, const Executor& executor) const;

 private:
  using Kernel = void (FoldPlan::*)(const std::byte* data, int64_t lines, std::byte* output,
                                    const Executor& executor) const;

  static Kernel real_kernel(Fold fold, DType dtype);
  static Kernel integer_kernel(Fold fold, DType dtype);
  template <class Total>
  void fold_lines(const std::byte* data, int64_t lines, std::byte* output,
                  const Executor& executor) const;
  void widen(const std::byte* data, int64_t count, void* target) const;

  int64_t lines_;
  int64_t length_;
  int item_size_;
  int workers_;
  Kernel kernel_;
  ElementKernel to_working_ = nullptr;  // for a type that takes two steps to widen
  ElementKernel widen_;
  ElementKernel narrow_;
};

}  // namespace winnow::internal
