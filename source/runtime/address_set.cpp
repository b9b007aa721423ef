#include "runtime/address_set.hpp"

namespace winnow::internal {

// Raising each end to the furthest so far sorts the ends too, and covers no new address.
void AddressSet::sort_last_run() {
  const size_t length = count_ & (0 - count_);
  const std::span run(ranges_ + count_ - length, length);
  std::ranges::make_heap(run, {}, &AddressRange::begin);
  std::ranges::sort_heap(run, {}, &AddressRange::begin);
  for (size_t i = 1; i < length; ++i) run[i].end = std::max(run[i].end, run[i - 1].end);
}

bool AddressSet::overlaps_a_run(AddressRange range) const {
  for (size_t end = count_ / kShortestRun * kShortestRun; end != 0; end &= end - 1) {
    const std::span run(ranges_ + (end & (end - 1)), ranges_ + end);
    const auto next = std::ranges::upper_bound(run, range.begin, {}, &AddressRange::end);
    if (next != run.end() && next->overlaps(range)) return true;
  }
  return false;
}

}  // namespace winnow::internal
