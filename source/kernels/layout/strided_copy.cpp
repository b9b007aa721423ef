#include "kernels/layout/strided_copy.hpp"

#include "base/arithmetic.hpp"
#include "kernels/layout/block_copy.hpp"
#include "kernels/layout/cost_model.hpp"

namespace winnow::internal {

StridedCopy::StridedCopy(const Tensor& source, const Shape& target_strides)
    : item_size_(source.item_size()) {
  for (int axis = 0; axis < source.rank(); ++axis) {
    add_axis(source.shape[axis], source.strides[axis], target_strides[axis]);
  }
}

void StridedCopy::add_axis(int64_t extent, int64_t source_stride, int64_t target_stride) {
  count_ *= extent;
  if (extent == 1 || count_ == 0) return;
  if (axis_count_ > 0) {
    Axis& outer = axes_[axis_count_ - 1];
    if (outer.source_stride == source_stride * extent &&
        outer.target_stride == target_stride * extent) {
      outer = {outer.extent * extent, source_stride, target_stride};
      return;
    }
  }
  axes_[axis_count_++] = {extent, source_stride, target_stride};
}

StridedCopy::Axis StridedCopy::take_axis(int index) {
  if (index < 0) return {1, 0, 0};
  const Axis axis = axes_[index];
  for (--axis_count_; index < axis_count_; ++index) axes_[index] = axes_[index + 1];
  return axis;
}

// The axis that is contiguous in the source, for a transposition; or else the innermost that makes
// a block worth its overhead.
StridedCopy::Axis StridedCopy::take_rows(const Axis& columns) {
  const auto is_worth_it = [&](int index) { return axes_[index].extent * columns.extent >= 32; };
  for (int index = 0; index < axis_count_; ++index) {
    if (axes_[index].source_stride == 1 && is_worth_it(index)) return take_axis(index);
  }
  int longest = axis_count_ - 1;
  for (int index = axis_count_ - 1; index >= 0; --index) {
    if (is_worth_it(index)) return take_axis(index);
    if (axes_[index].extent > axes_[longest].extent) longest = index;
  }
  return take_axis(longest);
}

void StridedCopy::run(const std::byte* source, std::byte* target, const Executor& executor) {
  if (count_ == 0) return;
  const bool has_columns = axis_count_ > 0 && axes_[axis_count_ - 1].target_stride == 1;
  const Axis columns = take_axis(has_columns ? axis_count_ - 1 : -1);
  const Axis rows = take_rows(columns);
  const BlockCopy copy = block_copy_for(item_size_);
  const int64_t size = item_size_;
  // A piece of a transposition stays in the first-level cache.
  constexpr int64_t kPieceBytes = 16 * 1024;
  if (axis_count_ == 0 && count_ * size <= kPieceBytes) {
    return copy({source, rows.extent, rows.source_stride, columns.extent, columns.source_stride},
                target, rows.target_stride);
  }

  const bool transposes = rows.source_stride == 1 && columns.source_stride > 1;
  const int64_t width =
      std::min(columns.extent, transposes ? std::max<int64_t>(kPieceBytes / size / rows.extent, 128)
                                          : 16 * kPieceBytes / size);
  const int64_t height = std::clamp<int64_t>(kPieceBytes / size / width, 1, rows.extent);
  const int64_t across = divide_up(columns.extent, width);
  const int64_t down = divide_up(rows.extent, height);
  const int64_t pieces = count_ / (rows.extent * columns.extent) * across * down;
  const int workers = executor.workers_for(cost::strided_copy(count_ * size));
  executor.for_ranges(pieces, workers, [&](int64_t begin, int64_t end, int) {
    for (int64_t piece = begin; piece < end; ++piece) {
      int64_t rest = piece;
      const int64_t column = next_digit(rest, across) * width;
      const int64_t row = next_digit(rest, down) * height;
      int64_t from = column * columns.source_stride + row * rows.source_stride;
      int64_t to = column + row * rows.target_stride;
      for (int index = axis_count_ - 1; index >= 0; --index) {
        const int64_t position = next_digit(rest, axes_[index].extent);
        from += position * axes_[index].source_stride;
        to += position * axes_[index].target_stride;
      }
      copy({source + from * size, std::min(height, rows.extent - row), rows.source_stride,
            std::min(width, columns.extent - column), columns.source_stride},
           target + to * size, rows.target_stride);
    }
  });
}

void copy_dense(const Tensor& source, std::byte* target, const Executor& executor) {
  StridedCopy(source, dense_strides(source.shape)).run(source.data, target, executor);
}

void fill(const std::byte* value, int item_size, int64_t count, std::byte* target,
          const Executor& executor) {
  StridedCopy copy(item_size);
  copy.add_axis(count, 0, 1);
  copy.run(value, target, executor);
}

}  // namespace winnow::internal
