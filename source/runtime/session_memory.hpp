// The memory that a session owns.
#pragma once

#include "base/memory.hpp"
#include "runtime/address_set.hpp"

namespace winnow::internal {

// Numbered buffers that grow, within a limit on their sum.
class Buffers {
 public:
  // Why `reserve` has failed with WINNOW_LIMIT_EXCEEDED.
  enum class Stop : uint8_t { none, at_checkpoint, at_limit };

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

  // Makes `reserve` fail before the sum passes this.
  void set_checkpoint(uint64_t bytes) { checkpoint_ = bytes; }
  uint64_t checkpoint() const { return checkpoint_; }
  // The sum that would have passed it.
  uint64_t wanted() const { return wanted_; }
  Stop take_stop() { return std::exchange(stop_, Stop::none); }

  // Empties every buffer that overlaps nothing in `kept`.
  void release(const AddressSet& kept);

 private:
  void grow(std::span<std::byte>& memory, uint64_t size);

  Vector<std::span<std::byte>> buffers_;
  uint64_t limit_;
  uint64_t total_ = 0;
  uint64_t checkpoint_ = UINT64_MAX;
  uint64_t wanted_ = 0;
  Stop stop_ = Stop::none;
};

}  // namespace winnow::internal
