#include "kernels/keys/key_sort.hpp"

#include <bit>
#include <utility>

#include "kernels/simd/without_sve.hpp"
#include "parallel/polling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/keys/key_sort.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys/keys-inl.hpp"
#include "kernels/keys/sorting_network-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

constexpr uint64_t kPositionMask = UINT32_MAX;

// A key's rank is the number of keys that go before it. Counting them takes n^2 / lanes steps but
// no branch, which beats any other sort on a few vectors. `count` is at most 256.
template <class Key>
void sort_by_counting_ranks(const Key* keys, int64_t count, uint64_t* order) {
  const Tag<Key> tag;
  const int64_t lanes = lane_count<Key>();
  const auto lane_numbers = hn::Iota(tag, 0);
  for (int64_t first = 0; first < count; first += lanes) {
    const int64_t end = std::min(first + lanes, count);
    const auto own = load_vector<Key>(keys, first);
    auto larger_after = hn::Zero(tag);
    auto smaller_before = hn::Zero(tag);
    WINNOW_UNROLL(4)
    for (int64_t other = 0; other < first; ++other) {
      smaller_before = count_where<Key>(hn::Lt(splat(keys[other]), own), smaller_before);
    }
    WINNOW_UNROLL(4)
    for (int64_t other = first; other < count; ++other) {
      larger_after = count_where<Key>(hn::Gt(splat(keys[other]), own), larger_after);
    }
    auto ranks = hn::Add(splat(static_cast<Key>(first)), hn::Sub(larger_after, smaller_before));
    auto distance = lane_numbers;
    for (int64_t other = first; other < end; ++other) {
      const auto is_before = hn::Gt(distance, hn::Zero(tag));
      ranks = count_where<Key>(hn::And(hn::Eq(splat(keys[other]), own), is_before), ranks);
      distance = hn::Sub(distance, splat(Key{1}));
    }
    HWY_ALIGN std::make_unsigned_t<Key> found[kMaxVectorBytes / sizeof(Key)];
    store_vector<Key>(ranks, found);
    for (int64_t i = first; i < end; ++i) order[found[i - first]] = static_cast<uint64_t>(i);
  }
}

// Turns each digit's count into the rank of its first key.
void accumulate_counts(uint32_t* counts, uint64_t digits) {
  uint32_t total = 0;
  WINNOW_UNROLL(4)
  for (uint64_t digit = 0; digit < digits; ++digit) total += std::exchange(counts[digit], total);
}

// Sorts items by the `bits` bits above their positions, lowest digit first. Returns whichever of
// the two buffers then holds them.
template <int kPasses>
uint64_t* sort_by_digits(uint64_t* items, uint64_t* spare, int64_t count, int bits,
                         uint32_t* counts, const Executor& executor) {
  const int digit_bits = (bits + kPasses - 1) / kPasses;
  const uint64_t digits = uint64_t{1} << digit_bits;
  std::fill_n(counts, kPasses * digits, 0);
  for (const auto [first, stop] : Stretches(count, executor)) {
    for (int64_t i = first; i < stop; ++i) {
      uint64_t rest = items[i] >> 32;
      WINNOW_UNROLL(4)
      for (int pass = 0; pass < kPasses; ++pass, rest >>= digit_bits) {
        ++counts[pass * digits + (rest & (digits - 1))];
      }
    }
  }
  for (int pass = 0; pass < kPasses; ++pass, counts += digits) {
    const int shift = 32 + pass * digit_bits;
    if (counts[items[0] >> shift & (digits - 1)] == count) continue;
    accumulate_counts(counts, digits);
    for (const auto [first, stop] : Stretches(count, executor)) {
      WINNOW_UNROLL(4)
      for (int64_t i = first; i < stop; ++i) {
        const uint64_t item = items[i];
        spare[counts[item >> shift & (digits - 1)]++] = item;
      }
    }
    std::swap(items, spare);
  }
  return items;
}

uint64_t* sort_items(uint64_t* items, uint64_t* spare, int64_t count, int bits, uint32_t* counts,
                     const Executor& executor) {
  const int digit_bits = KeySort::digit_bits(count);
  switch ((bits + digit_bits - 1) / digit_bits) {
    case 0:
      return items;
    case 1:
      return sort_by_digits<1>(items, spare, count, bits, counts, executor);
    case 2:
      return sort_by_digits<2>(items, spare, count, bits, counts, executor);
    case 3:
      return sort_by_digits<3>(items, spare, count, bits, counts, executor);
    default:
      return sort_by_digits<4>(items, spare, count, bits, counts, executor);
  }
}

// Orders items whose 64-bit keys differ only in the last `bits` bits of their distance from `high`.
void finish_group(const int64_t* keys, uint64_t high, int bits, uint64_t* items, uint64_t* spare,
                  int64_t count, uint32_t* counts, const Executor& executor) {
  for (const auto [first, stop] : Stretches(count, executor)) {
    for (int64_t i = first; i < stop; ++i) {
      const uint64_t position = items[i] & kPositionMask;
      items[i] =
          (high - static_cast<uint64_t>(keys[position])) << (64 - bits) >> (32 - bits) | position;
    }
  }
  if (std::is_sorted(items, items + count)) return;
  if (count > 64) {
    const uint64_t* sorted = sort_items(items, spare, count, bits, counts, executor);
    if (sorted != items) std::copy_n(sorted, count, items);
    return;
  }
  for (int64_t i = 1; i < count; ++i) {
    const uint64_t item = items[i];
    int64_t hole = i;
    for (; hole > 0 && items[hole - 1] > item; --hole) items[hole] = items[hole - 1];
    items[hole] = item;
  }
}

// A counting sort, for keys whose whole range fits one digit.
template <class Key>
void sort_by_counting_keys(const Key* keys, int64_t count, KeyRange<Key> range, uint32_t* counts,
                           uint64_t* order, const Executor& executor) {
  const auto high = static_cast<uint64_t>(int64_t{range.high});
  const auto cursor = [&](int64_t i) -> uint32_t& {
    return counts[high - static_cast<uint64_t>(int64_t{keys[i]})];
  };
  std::fill_n(counts, range.width() + 1, 0);
  for (const auto [first, stop] : Stretches(count, executor)) {
    WINNOW_UNROLL(4)
    for (int64_t i = first; i < stop; ++i) ++cursor(i);
  }
  accumulate_counts(counts, range.width() + 1);
  for (const auto [first, stop] : Stretches(count, executor)) {
    WINNOW_UNROLL(4)
    for (int64_t i = first; i < stop; ++i) order[cursor(i)++] = static_cast<uint64_t>(i);
  }
}

// The same for two digits: the first pass makes the items, and the second leaves their positions.
template <class Key>
void sort_by_two_digits(const Key* keys, int64_t count, KeyRange<Key> range,
                        const KeySort::Buffers buffers, const Executor& executor) {
  const auto distance = [keys, high = static_cast<uint64_t>(int64_t{range.high})](int64_t i) {
    return high - static_cast<uint64_t>(int64_t{keys[i]});
  };
  const int digit_bits = (static_cast<int>(std::bit_width(range.width())) + 1) / 2;
  const uint64_t digits = uint64_t{1} << digit_bits;
  uint32_t* const low = buffers.counts;
  uint32_t* const high = low + digits;
  std::fill_n(low, 2 * digits, 0);
  for (const auto [first, stop] : Stretches(count, executor)) {
    WINNOW_UNROLL(2)
    for (int64_t i = first; i < stop; ++i) {
      const uint64_t both = distance(i);
      ++low[both & (digits - 1)];
      ++high[both >> digit_bits];
    }
  }
  accumulate_counts(low, digits);
  accumulate_counts(high, digits);
  for (const auto [first, stop] : Stretches(count, executor)) {
    WINNOW_UNROLL(2)
    for (int64_t i = first; i < stop; ++i) {
      const uint64_t both = distance(i);
      buffers.spare[low[both & (digits - 1)]++] =
          both >> digit_bits << 32 | static_cast<uint64_t>(i);
    }
  }
  for (const auto [first, stop] : Stretches(count, executor)) {
    WINNOW_UNROLL(2)
    for (int64_t i = first; i < stop; ++i) {
      const uint64_t item = buffers.spare[i];
      buffers.items[high[item >> 32]++] = item & kPositionMask;
    }
  }
}

// An item is the leading 32 bits of a key's distance from the largest, and then its position.
template <class Key>
uint64_t* sort_by_radix(const Key* keys, int64_t count, KeyRange<Key> range,
                        const KeySort::Buffers& buffers, const Executor& executor) {
  const auto high = static_cast<uint64_t>(int64_t{range.high});
  const int bits = static_cast<int>(std::bit_width(range.width()));
  const int dropped = sizeof(Key) == 8 ? std::max(bits - 32, 0) : 0;
  uint64_t* items = buffers.items;
  for (const auto [first, stop] : Stretches(count, executor)) {
    for (int64_t i = first; i < stop; ++i) {
      const uint64_t distance = high - static_cast<uint64_t>(int64_t{keys[i]});
      items[i] = distance >> dropped << 32 | static_cast<uint64_t>(i);
    }
  }
  items = sort_items(items, buffers.spare, count, bits - dropped, buffers.counts, executor);
  if constexpr (sizeof(Key) == 8) {
    uint64_t* spare = items == buffers.items ? buffers.spare : buffers.items;
    Progress progress(executor);
    for (int64_t begin = 0, end = 1; dropped > 0 && end < count; begin = end++) {
      while (end < count && items[end] >> 32 == items[begin] >> 32) ++end;
      progress.advance(end - begin);
      if (end - begin == 1) continue;
      finish_group(keys, high, dropped, items + begin, spare, end - begin, buffers.counts,
                   executor);
    }
  }
  for (const auto [first, stop] : Stretches(count, executor)) {
    for (int64_t i = first; i < stop; i += lane_count<uint64_t>()) {
      store_vector<uint64_t>(hn::And(load_vector<uint64_t>(items, i), splat(kPositionMask)), items,
                             i);
    }
  }
  return items;
}

// Sorts the items, which have room for a vector more, and writes their positions.
HWY_NOINLINE void sort_short_items(int32_t* items, int64_t count, int32_t position_mask,
                                   uint64_t* order) {
  store_vector<int32_t>(splat(INT32_MAX), items, count);
  sort_by_network(items, (count + lane_count<int32_t>() - 1) & -lane_count<int32_t>());
  const hn::Rebind<int32_t, Tag<int64_t>> half;
  for (int64_t i = 0; i < count; i += lane_count<int64_t>()) {
    const auto positions = hn::And(hn::LoadU(half, items + i), hn::Set(half, position_mask));
    store_vector<int64_t>(hn::PromoteTo(Tag<int64_t>(), positions), order, i);
  }
}

// Orders neighbours whose items have the same leading bits by their whole keys. Gives up after a
// number of moves that keeps its time linear.
template <class Key>
bool settle_near_ties(const Key* keys, const int32_t* items, int64_t count, int32_t position_mask,
                      uint64_t* order) {
  int64_t moves_left = 4 * count;
  for (int64_t first = 0; first < count - 1; first += lane_count<int32_t>()) {
    const auto ties = hn::Eq(hn::Or(load_vector<int32_t>(items, first), splat(position_mask)),
                             hn::Or(load_vector<int32_t>(items, first + 1), splat(position_mask)));
    if (hn::AllFalse(Tag<int32_t>(), ties)) continue;
    for (uint64_t rest = mask_bits<int32_t>(ties); rest != 0; rest &= rest - 1) {
      int64_t hole = first + 1 + std::countr_zero(rest);
      if (hole >= count) break;
      const uint64_t position = order[hole];
      for (; hole > 0 && keys[order[hole - 1]] < keys[position]; --hole, --moves_left) {
        order[hole] = order[hole - 1];
      }
      order[hole] = position;
      if (moves_left < 0) return false;
    }
  }
  return true;
}

// A short item is as many leading bits of a key's distance from the largest as fit 32 bits beside
// its position. False if those bits tell too few keys apart.
template <class Key>
bool sort_by_leading_bits(const Key* keys, int64_t count, KeyRange<Key> range,
                          const KeySort::Buffers& buffers) {
  using Distance = std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t>;
  const auto position_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count - 1)));
  const int32_t position_mask = (1 << position_bits) - 1;
  const int dropped =
      std::max(static_cast<int>(std::bit_width(range.width())) + position_bits - 32, 0);
  auto* items = reinterpret_cast<int32_t*>(buffers.spare);
  // A fixed length lets the compiler vectorise each width in its best way.
  constexpr uint32_t kGroup = kMaxVectorBytes / sizeof(Key);
  for (uint32_t first = 0; first < count; first += kGroup) {
    const Key* source = keys + first;
    int32_t* target = items + first;
    WINNOW_INDEPENDENT_ITERATIONS
    for (uint32_t i = 0; i < kGroup; ++i) {
      const Distance distance =
          static_cast<Distance>(range.high) - static_cast<Distance>(source[i]);
      const uint32_t item =
          static_cast<uint32_t>(distance >> dropped) << position_bits | (first + i);
      target[i] = static_cast<int32_t>(item) ^ INT32_MIN;
    }
  }
  sort_short_items(items, count, position_mask, buffers.items);
  return dropped == 0 || settle_near_ties(keys, items, count, position_mask, buffers.items);
}

template <class Key>
uint64_t* sort_keys(const std::byte* bytes, int64_t count, const KeySort::Buffers& buffers,
                    const Executor& executor) {
  const Key* keys = reinterpret_cast<const Key*>(bytes);
  if (count <= std::max<int64_t>(32, 2 * lane_count<Key>())) {
    sort_by_counting_ranks(keys, count, buffers.items);
    return buffers.items;
  }
  const KeyRange<Key> range = key_range(keys, count, executor);
  if constexpr (hn::MaxLanes(Tag<int32_t>()) >= 4) {
    // Beyond this, the radix passes that the range needs cost less than the network.
    const int64_t wide = lane_count<int32_t>() >= 8 ? 8192 : 512;
    const int64_t most = range.width() < 2048 ? 256 : wide;
    if (count <= most && sort_by_leading_bits(keys, count, range, buffers)) return buffers.items;
  }
  const int digit_bits = KeySort::digit_bits(count);
  if (sizeof(Key) == 1 || range.width() >> digit_bits == 0) {
    sort_by_counting_keys(keys, count, range, buffers.counts, buffers.items, executor);
  } else if (sizeof(Key) == 2 || range.width() >> 2 * digit_bits == 0) {
    sort_by_two_digits(keys, count, range, buffers, executor);
  } else {
    return sort_by_radix(keys, count, range, buffers, executor);
  }
  return buffers.items;
}

KeySort::Kernel choose_sort(int key_size) {
  return with_width(key_size, []<class Key>(Key) -> KeySort::Kernel { return sort_keys<Key>; });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_sort);

KeySort::KeySort(int key_size, int64_t capacity)
    : kernel_(HWY_DYNAMIC_DISPATCH(choose_sort)(key_size)) {
  if (capacity > UINT32_MAX) {
    fail(WINNOW_LIMIT_EXCEEDED, "%" PRId64 " elements exceed the sorting limit of 2^32 - 1 a line",
         capacity);
  }
  ScratchLayout layout;
  items_ = layout.add<uint64_t>(capacity);
  spare_ = layout.add<uint64_t>(capacity);
  const int bits = digit_bits(capacity);
  counts_ = layout.add<uint32_t>(divide_up(32, bits) << bits);
  scratch_size_ = layout.size();
}

int64_t* KeySort::run(const std::byte* keys, int64_t count, std::byte* scratch,
                      const Executor& executor) const {
  const Buffers buffers{items_.in(scratch), spare_.in(scratch), counts_.in(scratch)};
  return run(keys, count, buffers, executor);
}

}  // namespace winnow::internal
#endif
