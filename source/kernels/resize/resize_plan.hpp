// Resize, a strip of a row at a time. A row is the last axis that changes, whose places are its
// pixels, with the axes after it as their channels. Source rows are stretched to the output's width
// and kept, and each output row is a copy of one of them or a blend of several.
#pragma once

#include <optional>

#include "kernels/elementwise/element_kernel.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/layout/tile_reader.hpp"
#include "kernels/resize/axis_scale.hpp"
#include "kernels/resize/bilinear.hpp"

namespace winnow::internal {

struct Resampling {
  std::array<AxisScale, kMaxRank> axes;
  std::optional<Rounding> nearest;  // Without it, neighbours are blended.
  double outside = 0;
};

class ResizePlan {
 public:
  // Neither `x` nor the output is empty.
  ResizePlan(const Tensor& x, const Resampling& resampling, const Executor& executor);

  int64_t scratch_size() const { return workers_ * worker_size_; }
  void run(const std::byte* data, std::byte* output, std::byte* scratch,
           const Executor& executor) const;

 private:
  class Worker;

  void divide_axes(const Tensor& x);
  AxisScale::Neighbours sources_of(const AxisScale& scale, int64_t index) const;

  Resampling resampling_;
  TileReader reader_;
  Bilinear bilinear_;
  DType working_type_;
  ElementKernel to_reals_ = nullptr;
  ElementKernel from_reals_ = nullptr;
  bool rounds_ = false;
  alignas(8) std::byte outside_[8] = {};

  int outer_rank_ = 0;         // the axes before the row
  uint32_t blended_axes_ = 0;  // a bit for each of those that is blended
  int64_t rows_ = 1;
  AxisScale across_;
  bool stretches_ = false;
  bool is_last_axis_ = false;
  int64_t channels_ = 1;
  int64_t strip_width_;
  int64_t widest_source_;  // in pixels, for one strip
  int workers_;

  // Slots in a worker's scratch. Those with several buffers have them `pitch_` bytes apart.
  ByteSlot gathered_;
  ByteSlot reals_;
  ByteSlot stretched_;
  ByteSlot blends_;
  int64_t pitch_;
  int64_t worker_size_;
};

}  // namespace winnow::internal
