#include "runtime/session_memory.hpp"

namespace winnow::internal {

Buffers::~Buffers() { release({}); }

void Buffers::release(const AddressSet& kept) {
  for (std::span<std::byte>& memory : buffers_) {
    if (kept.overlaps(address_range(memory.data(), {0, std::ssize(memory)}))) continue;
    buffers_.get_allocator().base().release(memory.data(), memory.size());
    total_ -= std::exchange(memory, {}).size();
  }
}

int Buffers::add() {
  buffers_.emplace_back();
  return static_cast<int>(buffers_.size() - 1);
}

void Buffers::grow(std::span<std::byte>& memory, uint64_t size) {
  const uint64_t others = total_ - memory.size();
  if (size > limit_ - others || size > PTRDIFF_MAX) {
    stop_ = Stop::at_limit;
    fail(WINNOW_LIMIT_EXCEEDED,
         "%" PRIu64 " bytes, beside the %" PRIu64
         " in use, exceed the session's memory limit of %" PRIu64 " bytes",
         size, others, limit_);
  }
  if (others + size > checkpoint_) {
    stop_ = Stop::at_checkpoint;
    wanted_ = std::min<uint64_t>(others + size, INT64_MAX);
    fail(WINNOW_LIMIT_EXCEEDED, "the memory has reached a checkpoint");
  }
  const Allocator& allocator = buffers_.get_allocator().base();
  allocator.release(memory.data(), memory.size());
  memory = {};
  total_ = others;
  memory = {static_cast<std::byte*>(allocator.allocate(size, kCacheLine)), size};
  total_ += size;
}

}  // namespace winnow::internal
