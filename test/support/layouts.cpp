#include "support/layouts.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace winnow::test {
namespace {

Shape strides_for(const Shape& shape, Layout layout, Random& random) {
  const auto has = [&](Layout feature) {
    return layout == feature || (layout == Layout::tangled && random.one_in(2));
  };
  std::vector<size_t> innermost_first(shape.size());
  std::iota(innermost_first.rbegin(), innermost_first.rend(), 0);
  if (has(Layout::transposed)) {
    for (size_t i = 1; i < shape.size(); ++i) {
      std::swap(innermost_first[i], innermost_first[random.up_to(i - 1)]);
    }
  }
  Shape strides(shape.size());
  int64_t stride = has(Layout::stepped) ? random.between(2, 3) : 1;
  int paddings = 0;
  for (const size_t axis : innermost_first) {
    // The stride of a single element means nothing, so it may be anything.
    if (shape[axis] == 1 && random.one_in(2)) {
      strides[axis] = random.between(-1000, 1000);
      continue;
    }
    if (has(Layout::broadcast) && random.one_in(shape.size() == 1 ? 2 : 3)) continue;
    strides[axis] = has(Layout::reversed) && !random.one_in(3) ? -stride : stride;
    stride *= std::max<int64_t>(layout == Layout::windows ? shape[axis] / 2 : shape[axis], 1);
    if (has(Layout::padded) && paddings++ < 2) stride += random.size_between(1, 9);
  }
  return strides;
}

// In elements, from the element at index 0 of every axis.
struct Extent {
  int64_t begin = 0;
  int64_t end = 0;
  size_t size() const { return static_cast<size_t>(end - begin); }
};

Extent extent_of(const Input& input) {
  const Array& values = input.values;
  if (values.count() == 0 || input.strides.empty()) return {0, values.count()};
  Extent extent{0, 1};
  for (int axis = 0; axis < values.rank(); ++axis) {
    const int64_t reach = input.strides[axis] * (values.shape()[axis] - 1);
    (reach < 0 ? extent.begin : extent.end) += reach;
  }
  return extent;
}

// Of all elements, in row-major order.
std::vector<int64_t> offsets_of(const Input& input) {
  std::vector<int64_t> offsets(static_cast<size_t>(input.values.count()));
  if (offsets.empty()) return offsets;
  int64_t known = 1;
  for (int axis = input.values.rank() - 1; axis >= 0; --axis) {
    const int64_t total = known * input.values.shape()[axis];
    for (int64_t i = known; i < total; ++i) offsets[i] = offsets[i - known] + input.strides[axis];
    known = total;
  }
  return offsets;
}

}  // namespace

Layout strided_layout(Random& random) {
  return random.pick({Layout::padded, Layout::padded, Layout::stepped, Layout::transposed,
                      Layout::transposed, Layout::reversed, Layout::broadcast, Layout::windows,
                      Layout::tangled});
}

Layout random_layout(Random& random) {
  return random.one_in(2) ? Layout::dense : strided_layout(random);
}

Input::Input(Array array, Layout layout, Random& random)
    : values(std::move(array)), misalignment(random.one_in(4) ? 0 : random.up_to(63)) {
  if (layout == Layout::dense && random.one_in(2)) return;
  strides = strides_for(values.shape(), layout, random);
  if (layout < Layout::broadcast) return;
  const Extent extent = extent_of(*this);
  Array memory(values.dtype(), {extent.end - extent.begin});
  const std::vector<int64_t> offsets = offsets_of(*this);
  const int64_t count = values.count();
  for (int64_t i = 0; i < count; ++i) memory.set_bits(offsets[i] - extent.begin, values.bits(i));
  for (int64_t i = 0; i < count; ++i) values.set_bits(i, memory.bits(offsets[i] - extent.begin));
}

PlacedInput::PlacedInput(const Input& input, Fence fence)
    : input_(input),
      buffer_(extent_of(input).size() * input.values.item_size(),
              input.misalignment * input.values.item_size() % 64, fence) {
  const size_t size = input.values.item_size();
  const auto step = static_cast<int64_t>(size);
  origin_ = buffer_.data() - extent_of(input).begin * step;
  const std::vector<uint8_t>& bytes = input.values.bytes();
  if (input.strides.empty()) {
    std::copy(bytes.begin(), bytes.end(), origin_);
    snapshot_ = bytes;
    return;
  }
  const std::vector<int64_t> offsets = offsets_of(input);
  for (size_t i = 0; i < offsets.size(); ++i) {
    std::memcpy(origin_ + offsets[i] * step, &bytes[i * size], size);
  }
  snapshot_.assign(buffer_.data(), buffer_.data() + buffer_.size());
  if (buffer_.size() <= bytes.size()) return;
  forbid_access(buffer_.data(), buffer_.size());
  for (const int64_t offset : offsets) allow_access(origin_ + offset * step, size);
}

winnow_tensor PlacedInput::tensor() const {
  if (input_.values.dtype() == WINNOW_NONE) return {};
  winnow_tensor tensor = input_.values.tensor();
  tensor.data = origin_;
  tensor.strides = input_.strides.empty() ? nullptr : input_.strides.data();
  return tensor;
}

bool PlacedInput::is_unchanged() const {
  allow_access(buffer_.data(), buffer_.size());
  return std::equal(snapshot_.begin(), snapshot_.end(), buffer_.data()) && buffer_.guards_intact();
}

}  // namespace winnow::test
