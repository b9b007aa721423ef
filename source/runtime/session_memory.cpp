#include "runtime/session_memory.hpp"

namespace winnow::internal {

Buffers::~Buffers() {
  const Allocator& allocator = buffers_.get_allocator().base();
  for (const std::span<std::byte> memory : buffers_)
    allocator.release(memory.data(), memory.size());
}

int Buffers::add() {
  buffers_.emplace_back();
  return static_cast<int>(buffers_.size() - 1);
}

void Buffers::grow(std::span<std::byte>& memory, uint64_t size) {
  const uint64_t others = total_ - memory.size();
  if (size > limit_ - others || size > PTRDIFF_MAX) {
    fail(WINNOW_LIMIT_EXCEEDED,
         "%" PRIu64 " bytes, beside the %" PRIu64
         " in use, exceed the session's memory limit of %" PRIu64 " bytes",
         size, others, limit_);
  }
  const Allocator& allocator = buffers_.get_allocator().base();
  allocator.release(memory.data(), memory.size());
  memory = {};
  total_ = others;
  memory = {static_cast<std::byte*>(allocator.allocate(size, kCacheLine)), size};
  total_ += size;
}

}  // namespace winnow::internal
