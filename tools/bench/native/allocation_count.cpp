// The array and nothrow forms of operator new call the two that are replaced here.
#include "allocation_count.hpp"

#include <algorithm>
#include <cstdlib>
#include <new>

namespace {
std::size_t count = 0;
}  // namespace

std::size_t winnow::bench::allocation_count() { return count; }

void* operator new(std::size_t size, std::align_val_t alignment) {
  ++count;
  void* memory = nullptr;
  const std::size_t boundary = std::max(static_cast<std::size_t>(alignment), sizeof memory);
  if (posix_memalign(&memory, boundary, size + 1) != 0) throw std::bad_alloc();
  return memory;
}

void* operator new(std::size_t size) {
  return operator new (size, std::align_val_t{alignof(std::max_align_t)});
}

void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept { std::free(memory); }
