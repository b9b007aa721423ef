// Dividing one piece of scratch memory among a kernel's buffers.
#pragma once

#include <type_traits>
#include <utility>

#include "base/arithmetic.hpp"
#include "kernels/simd/vector_target.hpp"

namespace winnow::internal {

// Where a buffer of T lies in a plan's scratch. A plan makes its slots when it is built, and finds
// the buffers once a run has given it the memory.
template <class T>
class ScratchSlot {
 public:
  ScratchSlot() = default;

  T* in(std::byte* scratch) const { return reinterpret_cast<T*>(scratch + offset_); }

  // The buffer, for a kernel that takes elements of any type.
  std::byte* bytes_in(std::byte* scratch) const { return scratch + offset_; }

  // Only a slot of bytes can be read as another type, such as the key type that a run selects.
  template <class Element>
  Element* as(std::byte* scratch) const {
    static_assert(std::is_same_v<T, std::byte>);
    return reinterpret_cast<Element*>(scratch + offset_);
  }

 private:
  friend class ScratchLayout;
  explicit ScratchSlot(int64_t offset) : offset_(offset) {}

  int64_t offset_ = 0;
};

using ByteSlot = ScratchSlot<std::byte>;

// Each buffer is aligned to a vector, and has room for one past its end. A copy of a layout goes on
// from the same point, so the slots that are added to the two overlap.
class ScratchLayout {
 public:
  template <class T>
  ScratchSlot<T> add(int64_t count) {
    return ScratchSlot<T>(reserve(count, sizeof(T)));
  }

  // For elements whose width is known only at run time, or for the scratch of a nested plan.
  ByteSlot add_bytes(int64_t count, int64_t item_size = 1) {
    return ByteSlot(reserve(count, item_size));
  }

  int64_t size() const { return size_; }

 private:
  int64_t reserve(int64_t count, int64_t item_size) {
    const int64_t bytes = checked_add(checked_multiply(count, item_size), 2 * kMaxVectorBytes - 1);
    return std::exchange(size_, checked_add(size_, bytes & -kMaxVectorBytes));
  }

  int64_t size_ = 0;
};

// The distance between rows of `bytes` in a buffer: an odd number of cache lines, so that they fall
// into different cache sets.
inline int64_t staggered_pitch(int64_t bytes) {
  return (checked_add(bytes, kMaxVectorBytes - 1) & -kMaxVectorBytes) | kMaxVectorBytes;
}

}  // namespace winnow::internal
