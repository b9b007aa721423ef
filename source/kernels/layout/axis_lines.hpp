// A tensor seen as lines along one axis, and handed out in batches of evenly spaced lines.
//
// Kernels take a batch in one of two forms. As rows, each line is contiguous and a vector moves
// along it. As columns, the lines lie side by side and each has a lane. A batch that lies otherwise
// in memory is copied into a small tile.
#pragma once

#include <cstdlib>

#include "base/tensor.hpp"
#include "kernels/layout/block_copy.hpp"

namespace winnow::internal {

struct Batch {
  const std::byte* data;
  int64_t count;          // of lines
  int64_t length;         // of each
  int64_t output_offset;  // of the first line's first result, in elements
};

// Element i of line j is at data[i + j * stride].
struct Rows {
  const std::byte* data;
  int64_t stride;  // in bytes
};

// Element i of line j is at data[i * step + j]. There is at least a vector of lines.
struct Columns {
  const std::byte* data;
  int64_t step;  // in bytes
  int64_t count;
  int64_t length;

  // Memory is fastest when about eight planes are read side by side, each from end to end.
  int64_t planes_at_once() const {
    const int64_t groups = (length + 7) / 8;
    return length > 56 ? 8 : (length + groups - 1) / groups;
  }

  // From `line` to what will be read a little later: further along, or in the next planes.
  int64_t bytes_ahead(int64_t line, int64_t item_size, int64_t next_planes) const {
    const int64_t plane_bytes = count * item_size;
    const int64_t ahead = std::min<int64_t>(1024, plane_bytes);
    return line * item_size + ahead < plane_bytes ? ahead : next_planes + ahead - plane_bytes;
  }
};

class Lines {
 public:
  // The results are dense, and have `results_per_line` elements along the axis. `x` is not empty.
  Lines(const Tensor& x, int axis, int64_t results_per_line);

  // Strides are in elements.
  int item_size() const { return item_size_; }
  int64_t count() const { return count_; }
  int64_t length() const { return length_; }
  int64_t step() const { return step_; }
  int64_t output_step() const { return output_step_; }
  // A batch takes neighbouring lines along one of the other axes, the batch axis. These are its
  // length, and the strides from line to line along it.
  int64_t batch_axis_length() const { return batch_axis_.extent; }
  int64_t line_stride() const { return batch_axis_.stride; }
  int64_t output_line_stride() const { return batch_axis_.output_stride; }

  bool are_rows() const { return step_ == 1; }
  bool are_columns(int64_t lanes) const {
    return batch_axis_.stride == 1 && batch_axis_.extent >= lanes;
  }
  // Whether a copy into columns reads memory more nearly in order than one into rows.
  bool are_nearly_columns(int64_t lanes) const {
    return std::abs(batch_axis_.stride) < std::abs(step_) && batch_axis_.extent >= lanes;
  }

  // Makes batches of at most `width` lines.
  void set_width(int64_t width);
  // The same in whole vectors, and with no narrow batch at the end of the batch axis.
  void set_even_width(int64_t most, int64_t lanes);
  // For a kernel that takes `length` elements of each line as columns, and best reads `plane_bytes`
  // of a plane at a stretch.
  void set_column_width(int64_t length, int64_t plane_bytes, int64_t lanes, int workers);
  // For a kernel that takes whole lines as rows.
  void set_row_width(int workers);
  int64_t width() const { return width_; }
  int64_t batch_count() const { return batch_count_; }
  Batch batch(const std::byte* data, int64_t index) const;

  // The elements from `begin` to `end` of each line.
  Batch segment(const Batch& batch, int64_t begin, int64_t end) const {
    return {batch.data + begin * step_ * item_size_, batch.count, end - begin, batch.output_offset};
  }

  // The bytes of tile that batches of lines this long may need.
  int64_t row_tile_size(int64_t length) const;
  int64_t column_tile_size(int64_t length, int64_t lanes) const;

  Rows as_rows(const Batch& batch, std::byte* tile, const Executor& executor) const {
    return are_rows() ? Rows{batch.data, batch_axis_.stride * item_size_}
                      : copy_rows(batch, tile, executor);
  }
  Columns as_columns(const Batch& batch, int64_t lanes, std::byte* tile) const;

 private:
  struct Dimension {
    int64_t extent = 1;
    int64_t stride = 0;
    int64_t output_stride = 0;
  };

  void add_dimension(const Dimension& dimension);
  void choose_batch_axis();

  Rows copy_rows(const Batch& batch, std::byte* tile, const Executor& executor) const;

  int item_size_;
  BlockCopy copy_;
  int64_t count_;
  int64_t length_;
  int64_t step_;
  int64_t output_step_ = 1;
  Dimension batch_axis_;
  // The other axes, merged where they can be, nearest in memory first. The batches along the batch
  // axis count as one more, which stands before `others_[batch_axis_depth_]`.
  std::array<Dimension, kMaxRank> others_;
  int other_count_ = 0;
  int batch_axis_depth_ = 0;
  int64_t width_ = 1;
  int64_t batches_per_axis_ = 1;
  int64_t batch_count_ = 1;
};

}  // namespace winnow::internal
