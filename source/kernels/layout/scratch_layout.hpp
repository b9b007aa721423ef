// Dividing one piece of scratch memory among a kernel's buffers.
#pragma once

#include "base/arithmetic.hpp"
#include "kernels/simd/vector_target.hpp"

namespace winnow::internal {

class ScratchLayout {
 public:
  // The offset of a new buffer, which is aligned to a vector and has room for one past its end.
  int64_t add(int64_t count, int64_t item_size = 1) {
    const int64_t bytes = checked_add(checked_multiply(count, item_size), 2 * kMaxVectorBytes - 1);
    const int64_t offset = size_;
    size_ = checked_add(size_, bytes & -kMaxVectorBytes);
    return offset;
  }

  int64_t size() const { return size_; }

 private:
  int64_t size_ = 0;
};

// The distance between rows of `bytes` in a buffer: an odd number of cache lines, so that they fall
// into different cache sets.
inline int64_t staggered_pitch(int64_t bytes) {
  return (checked_add(bytes, kMaxVectorBytes - 1) & -kMaxVectorBytes) | kMaxVectorBytes;
}

template <class T>
T* buffer_at(std::byte* scratch, int64_t offset) {
  return reinterpret_cast<T*>(scratch + offset);
}

}  // namespace winnow::internal
