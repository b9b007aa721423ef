// Memory in which a stray access shows.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "winnow/winnow.h"

namespace winnow::test {

// Bytes between two guard bands. All start as noise that holds the extremes of every type, so a
// kernel that reads too far is likely to choose what it finds. Under AddressSanitizer the bands are
// poisoned as well.
class GuardedBuffer {
 public:
  // The data lies `misalignment` bytes past a multiple of 64.
  explicit GuardedBuffer(size_t size, size_t misalignment = 0);
  GuardedBuffer(GuardedBuffer&& other) noexcept;
  ~GuardedBuffer();

  uint8_t* data() const { return data_; }
  size_t size() const { return size_; }
  bool guards_intact() const;

 private:
  uint8_t* block_;
  uint8_t* data_;
  size_t size_;
};

// These do nothing without AddressSanitizer, which can only forbid the end of 8 aligned bytes.
void forbid_access(const void* memory, size_t size);
void allow_access(const void* memory, size_t size);

// A host allocator that hands out guarded buffers and keeps accounts. Any thread.
struct GuardedAllocator {
  winnow_allocator hooks();

  // Calls that succeed before all further ones fail.
  std::atomic<int64_t> calls_left{INT64_MAX};
  std::atomic<int64_t> calls{0};
  std::atomic<int64_t> bytes_held{0};
  // Damaged guards, and calls that break the contract of winnow_allocator.
  std::atomic<int64_t> faults{0};
};

}  // namespace winnow::test
