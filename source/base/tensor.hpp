// Shapes and tensor views.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <span>

#include "base/dtype.hpp"
#include "base/error.hpp"

namespace winnow::internal {

inline constexpr int kMaxRank = WINNOW_MAX_RANK;

// One number for each axis: dimensions, strides or a position. Growing past kMaxRank fails with
// WINNOW_LIMIT_EXCEEDED.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> values) : Shape(std::span(values.begin(), values.size())) {}
  explicit Shape(std::span<const int64_t> values);

  int rank() const { return rank_; }
  int64_t operator[](int axis) const { return values_[static_cast<size_t>(axis)]; }
  int64_t& operator[](int axis) { return values_[static_cast<size_t>(axis)]; }
  const int64_t* begin() const { return values_.data(); }
  const int64_t* end() const { return values_.data() + rank_; }
  bool operator==(const Shape& other) const { return std::ranges::equal(*this, other); }

  void append(int64_t value) { insert(rank_, value); }
  void insert(int axis, int64_t value);
  void erase(int axis);

  // The product. A tensor's shape has been checked, so this does not overflow.
  int64_t count() const {
    int64_t product = 1;
    for (const int64_t value : *this) product *= value;
    return product;
  }
  bool has_unknown() const { return std::ranges::find(*this, WINNOW_UNKNOWN) != end(); }

 private:
  std::array<int64_t, kMaxRank> values_{};
  int rank_ = 0;
};

// Fails if `rank` is negative or past the limit.
void check_rank(int64_t rank);

// Fails unless the dimensions are non-negative and small enough that, empty or not, every dense
// stride in bytes fits int64. Returns the size in bytes.
int64_t checked_byte_size(DType dtype, const Shape& shape);

Shape dense_strides(const Shape& shape);

// "[2, 3]"
Message describe(const Shape& shape);

// An element of any integer type, in full.
Message describe_integer(DType dtype, const void* element);

// A borrowed view. An input that was left out has WINNOW_NONE for its type.
struct Tensor {
  const std::byte* data = nullptr;
  DType dtype = WINNOW_NONE;
  Shape shape;
  Shape strides;  // in elements; 0 along an axis of one element, and in an empty input

  int rank() const { return shape.rank(); }
  int64_t count() const { return shape.count(); }
  int item_size() const { return element_size(dtype); }
  int64_t byte_size() const { return count() * item_size(); }
  bool is_dense() const;
  // The element at `index` in row-major order. For parameters, not for loops over data.
  const std::byte* element(int64_t index) const;
};

Tensor dense_tensor(const void* data, DType dtype, const Shape& shape);

// The same elements in the same order, with as few axes as the strides allow, and at least one.
Tensor with_merged_axes(const Tensor& tensor);

// The offsets from `data` of a tensor's first byte, and of the byte after its last.
struct ByteExtent {
  int64_t begin = 0;
  int64_t end = 0;
};
ByteExtent byte_extent(const Tensor& tensor);

// Checks the type, shape and strides of a host's tensor.
Tensor checked_layout(const winnow_tensor& tensor);
// Checks that `data` can be the address of such a tensor.
void check_address(const Tensor& tensor, const void* data);

// Writes the elements in row-major order. For parameters and constants; large tensors go through
// kernels/layout/strided_copy.hpp.
void copy_elements(const Tensor& tensor, void* target);

}  // namespace winnow::internal
