#include "kernels/layout/tile_reader.hpp"

namespace winnow::internal {

TileReader::TileReader(const Tensor& layout)
    : item_size_(layout.item_size()), is_dense_(layout.is_dense()) {
  if (is_dense_) return;
  copy_ = block_copy_for(item_size_);
  const Tensor merged = with_merged_axes(layout);
  for (int axis = merged.rank() - 1; axis >= 0; --axis) {
    lengths_.append(merged.shape[axis]);
    strides_.append(merged.strides[axis]);
  }
  while (lengths_.rank() < 2) {
    lengths_.append(1);
    strides_.append(0);
  }
}

const std::byte* TileReader::gather(const std::byte* data, int64_t first, int64_t count,
                                    std::byte* buffer) const {
  Shape position = lengths_;
  for (int axis = 0; axis < lengths_.rank(); ++axis) {
    position[axis] = first % lengths_[axis];
    first /= lengths_[axis];
  }
  for (int64_t done = 0; done < count;) {
    int64_t offset = 0;
    for (int axis = 0; axis < lengths_.rank(); ++axis) offset += position[axis] * strides_[axis];
    const std::byte* source = data + offset * item_size_;
    const int64_t length = std::min(lengths_[0] - position[0], count - done);
    if (length == count && strides_[0] == 1) return source;

    const int64_t rows =
        length < lengths_[0] ? 1 : std::min(lengths_[1] - position[1], (count - done) / length);
    copy_({source, rows, strides_[1], length, strides_[0]}, buffer + done * item_size_, length);
    done += rows * length;
    position[0] = 0;
    position[1] += rows;
    for (int axis = 1; axis + 1 < lengths_.rank() && position[axis] == lengths_[axis]; ++axis) {
      position[axis] = 0;
      ++position[axis + 1];
    }
  }
  return buffer;
}

}  // namespace winnow::internal
