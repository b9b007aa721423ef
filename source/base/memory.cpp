#include "base/memory.hpp"

#include <new>

#include "base/error.hpp"

namespace winnow::internal {
namespace {

// `release` is not told the alignment, so the heap always gets the largest.
constexpr std::align_val_t kHeapAlignment{kCacheLine};

void* heap_allocate(void* /*user_data*/, size_t size, size_t /*alignment*/) {
  return operator new(size, kHeapAlignment, std::nothrow);
}

void heap_release(void* /*user_data*/, void* memory, size_t /*size*/) {
  operator delete(memory, kHeapAlignment);
}

}  // namespace

Allocator::Allocator() : host_{heap_allocate, heap_release, nullptr} {}

Allocator::Allocator(const winnow_allocator& host) : Allocator() {
  if ((host.allocate == nullptr) != (host.release == nullptr)) {
    reject("an allocator needs both allocate and release");
  }
  if (host.allocate != nullptr) host_ = host;
}

void* Allocator::allocate(size_t size, size_t alignment) const {
  void* memory = host_.allocate(host_.user_data, size, alignment);
  if (memory == nullptr) fail(WINNOW_OUT_OF_MEMORY, "out of memory allocating %zu bytes", size);
  return memory;
}

void Allocator::release(void* memory, size_t size) const noexcept {
  if (memory != nullptr) host_.release(host_.user_data, memory, size);
}

Pool::~Pool() {
  while (blocks_ != nullptr) {
    Block* block = std::exchange(blocks_, blocks_->next);
    allocator_.release(block, block->size);
  }
}

size_t Pool::checked_size(size_t count, size_t item_size) {
  if (count > SIZE_MAX / 2 / item_size) {
    fail(WINNOW_LIMIT_EXCEEDED, "a list of %zu items is too long to store", count);
  }
  return count * item_size;
}

void* Pool::bytes(size_t size) {
  constexpr size_t kBlockSize = 2048;
  size = (checked_size(size, 1) / sizeof(Block) + 1) * sizeof(Block);
  if (size > unused_.size()) {
    const size_t block_size = sizeof(Block) + std::max(size, kBlockSize);
    blocks_ = new (allocator_.allocate(block_size, alignof(Block))) Block{blocks_, block_size};
    unused_ = {reinterpret_cast<std::byte*>(blocks_ + 1), block_size - sizeof(Block)};
  }
  return std::exchange(unused_, unused_.subspan(size)).data();
}

const char* Pool::text(std::string_view text) {
  char* result = array<char>(text.size() + 1).data();
  std::copy(text.begin(), text.end(), result);
  return result;
}

}  // namespace winnow::internal
