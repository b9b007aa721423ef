// A dense tensor that owns its elements, of any of the 13 types.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "winnow/winnow.h"

namespace winnow::reference {

using Shape = std::vector<int64_t>;

int64_t product(const Shape& shape);

class Array {
 public:
  // An input that is left out.
  Array() = default;
  // All bits zero.
  Array(winnow_dtype dtype, Shape shape);
  // A copy of a dense tensor.
  explicit Array(const winnow_tensor& tensor);

  winnow_dtype dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t count() const { return product(shape_); }
  size_t item_size() const { return item_size_; }
  const std::vector<uint8_t>& bytes() const { return bytes_; }
  // Points into this object.
  winnow_tensor tensor() const { return {bytes_.data(), dtype_, rank(), shape_.data(), nullptr}; }

  // The element at a row-major index, zero-extended.
  uint64_t bits(int64_t index) const;
  void set_bits(int64_t index, uint64_t bits);

  bool operator==(const Array&) const = default;

 private:
  winnow_dtype dtype_ = WINNOW_NONE;
  size_t item_size_ = 0;
  Shape shape_;
  std::vector<uint8_t> bytes_;
};

using Arrays = std::vector<Array>;

// A dense shape seen as lines along one axis. Rank 0 is one line of one element.
struct Lines {
  // A negative axis counts from the end. Throws Refusal if there is no such axis.
  Lines(const Shape& shape, int64_t signed_axis);

  // The row-major index of an element.
  int64_t index(int64_t line, int64_t position) const {
    return (line / inner * length + position) * inner + line % inner;
  }

  int axis = 0;
  int64_t count = 1;
  int64_t length = 1;
  int64_t inner = 1;
};

// Thrown for input that the library must refuse.
struct Refusal {
  std::string reason;
};

}  // namespace winnow::reference
