#include "kernels/layout/axis_lines.hpp"

#include <cstdlib>

#include "kernels/layout/scratch_layout.hpp"

namespace winnow::internal {
namespace {

// A broadcast axis counts as the farthest: nothing is gained by walking along it.
uint64_t distance(int64_t stride) { return static_cast<uint64_t>(std::abs(stride)) - 1; }

}  // namespace

Lines::Lines(const Tensor& x, int axis, int64_t results_per_line)
    : item_size_(x.item_size()),
      copy_(block_copy_for(item_size_)),
      length_(x.rank() == 0 ? 1 : x.shape[axis]),
      step_(length_ == 1 ? 1 : x.strides[axis]) {
  count_ = x.count() / length_;
  int64_t output_stride = 1;
  for (int other = x.rank() - 1; other >= 0; --other) {
    if (other == axis) {
      output_step_ = output_stride;
    } else if (x.shape[other] > 1) {
      add_dimension({x.shape[other], x.strides[other], output_stride});
    }
    output_stride *= other == axis ? results_per_line : x.shape[other];
  }
  choose_batch_axis();
  set_width(1);
}

void Lines::add_dimension(const Dimension& dimension) {
  if (other_count_ > 0) {
    Dimension& inner = others_[other_count_ - 1];
    if (dimension.stride == inner.stride * inner.extent &&
        dimension.output_stride == inner.output_stride * inner.extent) {
      inner.extent *= dimension.extent;
      return;
    }
  }
  others_[other_count_++] = dimension;
}

// The batch axis is the nearest in memory that makes batches worth their overhead, or else the
// longest.
void Lines::choose_batch_axis() {
  if (other_count_ == 0) return;
  Dimension* const begin = others_.data();
  Dimension* const end = begin + other_count_;
  for (Dimension* next = begin; next != end; ++next) {
    std::iter_swap(next, std::min_element(next, end, [](const Dimension& a, const Dimension& b) {
                     return distance(a.stride) < distance(b.stride);
                   }));
  }
  Dimension* chosen = std::find_if(begin, end, [&](const Dimension& dimension) {
    return dimension.extent >= 32 ||
           dimension.extent * length_ >= (dimension.stride == 1 ? 128 : 512);
  });
  if (chosen == end) {
    chosen = std::max_element(
        begin, end, [](const Dimension& a, const Dimension& b) { return a.extent < b.extent; });
  }
  batch_axis_ = *chosen;
  batch_axis_depth_ = static_cast<int>(chosen - begin);
  std::copy(chosen + 1, end, chosen);
  --other_count_;
}

void Lines::set_width(int64_t width) {
  width_ = std::clamp<int64_t>(width, 1, batch_axis_.extent);
  batches_per_axis_ = divide_up(batch_axis_.extent, width_);
  batch_count_ = count_ / batch_axis_.extent * batches_per_axis_;
}

void Lines::set_even_width(int64_t most, int64_t lanes) {
  const int64_t batches = divide_up(batch_axis_.extent, std::max(most, lanes));
  set_width(round_up(divide_up(batch_axis_.extent, batches), lanes));
}

void Lines::set_column_width(int64_t length, int64_t plane_bytes, int64_t lanes, int workers) {
  constexpr int64_t kTileBytes = 8 * 1024;
  if (!are_columns(lanes))
    return set_even_width(std::min<int64_t>(kTileBytes / length, 2048) / item_size_, lanes);
  // Threads want a few batches each, but a short stretch is slow to read.
  const int64_t lines_per_batch = workers == 1 ? count_ : divide_up(count_, 4 * workers);
  set_even_width(
      std::min(plane_bytes, std::max<int64_t>(lines_per_batch * item_size_, 1024)) / item_size_,
      lanes);
}

// Lines that must be copied are batched so that each cache line is read once, as far as a modest
// tile allows.
void Lines::set_row_width(int workers) {
  const int64_t line_bytes = length_ * item_size_;
  const int64_t width = are_rows() ? std::min<int64_t>(16 * 1024 / line_bytes, 16)
                                   : std::min<int64_t>((4 << 20) / line_bytes, 64 / item_size_);
  set_width(std::min(width, divide_up(count_, workers)));
}

Batch Lines::batch(const std::byte* data, int64_t index) const {
  int64_t offset = 0;
  int64_t output_offset = 0;
  const auto move = [&](const Dimension& dimension, int64_t position) {
    offset += position * dimension.stride;
    output_offset += position * dimension.output_stride;
  };
  int other = 0;
  for (; other < batch_axis_depth_; ++other)
    move(others_[other], next_digit(index, others_[other].extent));
  const int64_t first_line = next_digit(index, batches_per_axis_) * width_;
  move(batch_axis_, first_line);
  for (; other < other_count_; ++other)
    move(others_[other], next_digit(index, others_[other].extent));
  return {data + offset * item_size_, std::min(width_, batch_axis_.extent - first_line), length_,
          output_offset};
}

int64_t Lines::row_tile_size(int64_t length) const {
  return are_rows() ? 0 : checked_multiply(staggered_pitch(length * item_size_), width_);
}

Rows Lines::copy_rows(const Batch& batch, std::byte* tile, const Executor& executor) const {
  const int64_t pitch = staggered_pitch(batch.length * item_size_);
  copy_long_block(copy_, {batch.data, batch.count, batch_axis_.stride, batch.length, step_},
                  item_size_, tile, pitch / item_size_, executor);
  return {tile, pitch};
}

int64_t Lines::column_tile_size(int64_t length, int64_t lanes) const {
  // Of lines that are columns, only the last batch along the batch axis can be too narrow.
  const int64_t width = batch_axis_.stride == 1 ? lanes : round_up(width_, lanes);
  return checked_multiply(width * item_size_, length);
}

Columns Lines::as_columns(const Batch& batch, int64_t lanes, std::byte* tile) const {
  if (batch_axis_.stride == 1 && batch.count >= lanes) {
    return {batch.data, step_ * item_size_, batch.count, batch.length};
  }
  const int64_t pitch = (batch.count + lanes - 1) & -lanes;
  if (batch.count < lanes) std::fill_n(tile, pitch * item_size_ * batch.length, std::byte{0});
  copy_({batch.data, batch.length, step_, batch.count, batch_axis_.stride}, tile, pitch);
  return {tile, pitch * item_size_, std::max(batch.count, lanes), batch.length};
}

}  // namespace winnow::internal
