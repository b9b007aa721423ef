// The memory that a session owns, and the places where its results go.
#pragma once

#include "base/memory.hpp"
#include "base/tensor.hpp"

namespace winnow::internal {

// Numbered buffers that only ever grow, within a limit on their sum.
class Buffers {
 public:
  Buffers(const Allocator& allocator, uint64_t limit) : buffers_(allocator), limit_(limit) {}
  Buffers(const Buffers&) = delete;
  Buffers& operator=(const Buffers&) = delete;
  ~Buffers();

  // A new, empty buffer's number.
  int add();

  // At least `size` bytes, aligned to a cache line. Growing loses the contents.
  std::byte* reserve(int buffer, int64_t size) {
    std::span<std::byte>& memory = buffers_[static_cast<size_t>(buffer)];
    if (std::ssize(memory) < size) grow(memory, static_cast<uint64_t>(size));
    return memory.data();
  }

  std::span<const std::byte> memory(int buffer) const {
    return buffers_[static_cast<size_t>(buffer)];
  }
  uint64_t total() const { return total_; }

 private:
  void grow(std::span<std::byte>& memory, uint64_t size);

  Vector<std::span<std::byte>> buffers_;
  uint64_t limit_;
  uint64_t total_ = 0;
};

struct AddressRange {
  uintptr_t begin = 0;
  uintptr_t end = 0;

  bool overlaps(const AddressRange& other) const {
    return std::max(begin, other.begin) < std::min(end, other.end);
  }
};

inline AddressRange address_range(const void* data, ByteExtent extent) {
  const auto address = reinterpret_cast<uintptr_t>(data);
  return {address + static_cast<uintptr_t>(extent.begin),
          address + static_cast<uintptr_t>(extent.end)};
}

}  // namespace winnow::internal
