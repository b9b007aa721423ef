#include "kernels/tile_reader.hpp"

namespace winnow::internal {
namespace {

template <class Bits>
void copy_rows(const std::byte* source, int64_t rows, int64_t row_stride, int64_t length,
               int64_t stride, std::byte* target) {
  const auto copy = [](const std::byte* from, int64_t from_stride, int64_t count, std::byte* to,
                       int64_t to_stride) {
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) store(load<Bits>(from, i * from_stride), to, i * to_stride);
  };
  constexpr int64_t kSize = sizeof(Bits);
  // The inner loop takes the longer side, unless that would break up runs worth a memcpy.
  if (stride == 1 && length >= 16) {
    for (int64_t row = 0; row < rows; ++row) {
      std::memcpy(target + row * length * kSize, source + row * row_stride * kSize,
                  static_cast<size_t>(length * kSize));
    }
  } else if (rows > length) {
    for (int64_t i = 0; i < length; ++i) {
      copy(source + i * stride * kSize, row_stride, rows, target + i * kSize, length);
    }
  } else {
    for (int64_t row = 0; row < rows; ++row) {
      copy(source + row * row_stride * kSize, stride, length, target + row * length * kSize, 1);
    }
  }
}

}  // namespace

TileReader::TileReader(const Tensor& layout)
    : item_size_(layout.item_size()), is_dense_(layout.is_dense()) {
  if (is_dense_) return;
  for (int axis = layout.rank() - 1; axis >= 0; --axis) {
    if (layout.shape[axis] == 1) continue;
    const int last = lengths_.rank() - 1;
    if (last >= 0 && layout.strides[axis] == strides_[last] * lengths_[last]) {
      lengths_[last] *= layout.shape[axis];
    } else {
      lengths_.append(layout.shape[axis]);
      strides_.append(layout.strides[axis]);
    }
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
    with_width(item_size_, [&]<class Bits>(Bits) {
      copy_rows<Bits>(source, rows, strides_[1], length, strides_[0], buffer + done * item_size_);
    });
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
