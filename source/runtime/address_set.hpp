// The memory that a run's inputs and outputs take, for telling whether another output overlaps it.
#pragma once

#include <span>

#include "base/tensor.hpp"

namespace winnow::internal {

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

inline AddressRange address_range(std::span<const std::byte> memory) {
  return address_range(memory.data(), {0, std::ssize(memory)});
}

// The ranges lie in sorted runs, one for each bit of their count, and a few after those. So a graph
// with many inputs and outputs takes n log^2 n steps, and no allocation.
class AddressSet {
 public:
  AddressSet() = default;
  explicit AddressSet(std::span<AddressRange> room) : ranges_(room.data()) {}

  void clear() { count_ = 0; }

  void add(AddressRange range) {
    if (range.begin >= range.end) return;
    ranges_[count_++] = range;
    if (count_ % kShortestRun == 0) sort_last_run();
  }

  bool overlaps(AddressRange range) const {
    for (size_t i = count_ / kShortestRun * kShortestRun; i < count_; ++i) {
      if (ranges_[i].overlaps(range)) return true;
    }
    return count_ >= kShortestRun && overlaps_a_run(range);
  }

 private:
  static constexpr size_t kShortestRun = 16;

  void sort_last_run();
  bool overlaps_a_run(AddressRange range) const;

  AddressRange* ranges_ = nullptr;
  size_t count_ = 0;
};

}  // namespace winnow::internal
