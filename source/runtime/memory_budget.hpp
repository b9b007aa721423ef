// The memory that a session owns, and its limit.
#pragma once

#include "base/error.hpp"
#include "base/memory.hpp"

namespace winnow::internal {

// Its owner gives it back to the budget that it came from.
using Buffer = std::span<std::byte>;

class MemoryBudget {
 public:
  MemoryBudget(const Allocator& allocator, uint64_t limit) : allocator_(allocator), limit_(limit) {}

  uint64_t limit() const { return limit_; }
  uint64_t total() const { return total_; }
  // Whether `buffer` could grow to `size` bytes.
  bool has_room(const Buffer& buffer, int64_t size) const {
    return static_cast<uint64_t>(size) <= limit_ - (total_ - buffer.size()) && size <= PTRDIFF_MAX;
  }

  // Makes `buffer` at least `size` bytes long, aligned to a cache line. Growing loses the contents.
  std::byte* reserve(Buffer& buffer, int64_t size) {
    if (std::ssize(buffer) < size) grow(buffer, size);
    return buffer.data();
  }
  void release(Buffer& buffer) noexcept;

  // Fails with WINNOW_LIMIT_EXCEEDED. `need` says what does not fit.
  [[noreturn]] void refuse(const Message& need);
  // Whether it has refused since this was last asked.
  bool take_refusal() { return std::exchange(has_refused_, false); }
  bool has_refused() const { return has_refused_; }

 private:
  void grow(Buffer& buffer, int64_t size);

  const Allocator& allocator_;
  uint64_t limit_;
  uint64_t total_ = 0;
  bool has_refused_ = false;
};

}  // namespace winnow::internal
