#include "reference/array.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace winnow::reference {
namespace {

template <class Bits>
uint64_t load(const uint8_t* place) {
  Bits bits;
  std::memcpy(&bits, place, sizeof bits);
  return bits;
}

template <class Bits>
void store(uint8_t* place, uint64_t wide) {
  const auto bits = static_cast<Bits>(wide);
  std::memcpy(place, &bits, sizeof bits);
}

}  // namespace

int64_t product(const Shape& shape) {
  // Unsigned, since the other dimensions of an empty shape may overflow.
  uint64_t count = 1;
  for (const int64_t dimension : shape) count *= static_cast<uint64_t>(dimension);
  return static_cast<int64_t>(count);
}

Array::Array(winnow_dtype dtype, Shape shape)
    : dtype_(dtype),
      item_size_(winnow_dtype_size(dtype)),
      shape_(std::move(shape)),
      bytes_(static_cast<size_t>(count()) * item_size_) {}

Array::Array(const winnow_tensor& tensor)
    : Array(tensor.dtype, Shape(tensor.shape, tensor.shape + tensor.rank)) {
  std::copy_n(static_cast<const uint8_t*>(tensor.data), bytes_.size(), bytes_.data());
}

uint64_t Array::bits(int64_t index) const {
  const uint8_t* place = &bytes_[static_cast<size_t>(index) * item_size_];
  if (item_size_ == 8) return load<uint64_t>(place);
  if (item_size_ == 4) return load<uint32_t>(place);
  return item_size_ == 2 ? load<uint16_t>(place) : *place;
}

void Array::set_bits(int64_t index, uint64_t bits) {
  uint8_t* place = &bytes_[static_cast<size_t>(index) * item_size_];
  if (item_size_ == 8) return store<uint64_t>(place, bits);
  if (item_size_ == 4) return store<uint32_t>(place, bits);
  return item_size_ == 2 ? store<uint16_t>(place, bits) : store<uint8_t>(place, bits);
}

Lines::Lines(const Shape& shape, int64_t signed_axis) {
  const int rank = static_cast<int>(shape.size());
  const int axes = std::max(rank, 1);
  if (signed_axis < -axes || signed_axis >= axes) throw Refusal{"no such axis"};
  axis = static_cast<int>(signed_axis < 0 ? signed_axis + axes : signed_axis);
  for (int i = 0; i < rank; ++i) {
    (i == axis ? length : count) *= shape[i];
    if (i > axis) inner *= shape[i];
  }
}

}  // namespace winnow::reference
