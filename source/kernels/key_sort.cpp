#include "kernels/key_sort.hpp"

#include <bit>
#include <utility>

#include "kernels/scratch_layout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/key_sort.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

constexpr uint64_t kPositionMask = UINT32_MAX;

// A key's place is the number of keys that go before it. Counting them takes n^2 / lanes steps but
// no branch, which beats any other sort on a few vectors. `count` is at most 256.
template <class Key>
void sort_by_counting_places(const Key* keys, int64_t count, uint64_t* order) {
  const Tag<Key> tag;
  const int64_t lanes = lane_count<Key>();
  const auto lane_numbers = hn::Iota(tag, 0);
  for (int64_t first = 0; first < count; first += lanes) {
    const int64_t end = std::min(first + lanes, count);
    const auto own = load_vector<Key>(keys, first);
    auto larger_after = hn::Zero(tag);
    auto smaller_before = hn::Zero(tag);
#pragma GCC unroll 4
    for (int64_t other = 0; other < first; ++other) {
      smaller_before = count_where<Key>(hn::Lt(splat(keys[other]), own), smaller_before);
    }
#pragma GCC unroll 4
    for (int64_t other = first; other < count; ++other) {
      larger_after = count_where<Key>(hn::Gt(splat(keys[other]), own), larger_after);
    }
    auto places = hn::Add(splat(static_cast<Key>(first)), hn::Sub(larger_after, smaller_before));
    auto distance = lane_numbers;
    for (int64_t other = first; other < end; ++other) {
      const auto is_before = hn::Gt(distance, hn::Zero(tag));
      places = count_where<Key>(hn::And(hn::Eq(splat(keys[other]), own), is_before), places);
      distance = hn::Sub(distance, splat(Key{1}));
    }
    HWY_ALIGN std::make_unsigned_t<Key> found[kMaxVectorBytes / sizeof(Key)];
    store_vector<Key>(places, found);
    for (int64_t i = first; i < end; ++i) order[found[i - first]] = static_cast<uint64_t>(i);
  }
}

// Sorts items by the `bits` bits above their positions, lowest digit first. Returns whichever of
// the two buffers then holds them.
template <int kPasses>
uint64_t* sort_by_digits(uint64_t* items, uint64_t* spare, int64_t count, int bits,
                         uint32_t* counts) {
  const int digit_bits = (bits + kPasses - 1) / kPasses;
  const uint64_t digits = uint64_t{1} << digit_bits;
  std::fill_n(counts, kPasses * digits, 0);
  for (int64_t i = 0; i < count; ++i) {
    uint64_t rest = items[i] >> 32;
#pragma GCC unroll 4
    for (int pass = 0; pass < kPasses; ++pass, rest >>= digit_bits) {
      ++counts[pass * digits + (rest & (digits - 1))];
    }
  }
  for (int pass = 0; pass < kPasses; ++pass, counts += digits) {
    const int shift = 32 + pass * digit_bits;
    if (counts[items[0] >> shift & (digits - 1)] == count) continue;
    uint32_t total = 0;
#pragma GCC unroll 4
    for (uint64_t digit = 0; digit < digits; ++digit) total += std::exchange(counts[digit], total);
#pragma GCC unroll 4
    for (int64_t i = 0; i < count; ++i) {
      const uint64_t item = items[i];
      spare[counts[item >> shift & (digits - 1)]++] = item;
    }
    std::swap(items, spare);
  }
  return items;
}

uint64_t* sort_items(uint64_t* items, uint64_t* spare, int64_t count, int bits, uint32_t* counts) {
  const int digit_bits = KeySort::digit_bits(count);
  switch ((bits + digit_bits - 1) / digit_bits) {
    case 0:
      return items;
    case 1:
      return sort_by_digits<1>(items, spare, count, bits, counts);
    case 2:
      return sort_by_digits<2>(items, spare, count, bits, counts);
    case 3:
      return sort_by_digits<3>(items, spare, count, bits, counts);
    default:
      return sort_by_digits<4>(items, spare, count, bits, counts);
  }
}

// Orders items whose 64-bit keys differ only in the last `bits` bits of their distance from `high`.
void finish_run(const int64_t* keys, uint64_t high, int bits, uint64_t* items, uint64_t* spare,
                int64_t count, uint32_t* counts) {
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t position = items[i] & kPositionMask;
    items[i] =
        (high - static_cast<uint64_t>(keys[position])) << (64 - bits) >> (32 - bits) | position;
  }
  if (std::is_sorted(items, items + count)) return;
  if (count > 64) {
    const uint64_t* sorted = sort_items(items, spare, count, bits, counts);
    if (sorted != items) std::copy_n(sorted, count, items);
    return;
  }
  for (int64_t i = 1; i < count; ++i) {
    const uint64_t item = items[i];
    int64_t place = i;
    for (; place > 0 && items[place - 1] > item; --place) items[place] = items[place - 1];
    items[place] = item;
  }
}

// An item is the leading 32 bits of a key's distance from the largest, and then its position.
template <class Key>
uint64_t* sort_by_radix(const Key* keys, int64_t count, const KeySort::Buffers& buffers) {
  const KeyRange<Key> range = key_range(keys, count);
  const auto high = static_cast<uint64_t>(int64_t{range.high});
  const int bits = static_cast<int>(std::bit_width(range.width()));
  const int dropped = sizeof(Key) == 8 ? std::max(bits - 32, 0) : 0;
  uint64_t* items = buffers.items;
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t distance = high - static_cast<uint64_t>(int64_t{keys[i]});
    items[i] = distance >> dropped << 32 | static_cast<uint64_t>(i);
  }
  items = sort_items(items, buffers.spare, count, bits - dropped, buffers.counts);
  if constexpr (sizeof(Key) == 8) {
    uint64_t* spare = items == buffers.items ? buffers.spare : buffers.items;
    for (int64_t begin = 0, end = 1; dropped > 0 && end < count; begin = end++) {
      while (end < count && items[end] >> 32 == items[begin] >> 32) ++end;
      if (end - begin == 1) continue;
      finish_run(keys, high, dropped, items + begin, spare, end - begin, buffers.counts);
    }
  }
  for (int64_t i = 0; i < count; i += lane_count<uint64_t>()) {
    store_vector<uint64_t>(hn::And(load_vector<uint64_t>(items, i), splat(kPositionMask)), items,
                           i);
  }
  return items;
}

template <class Key>
uint64_t* sort_keys(const std::byte* bytes, int64_t count, const KeySort::Buffers& buffers) {
  const Key* keys = reinterpret_cast<const Key*>(bytes);
  if (count > std::min<int64_t>(256, 48 * lane_count<Key>())) {
    return sort_by_radix(keys, count, buffers);
  }
  sort_by_counting_places(keys, count, buffers.items);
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
  layout.add(capacity, sizeof(uint64_t));
  spare_ = layout.add(capacity, sizeof(uint64_t));
  const int bits = digit_bits(capacity);
  counts_ = layout.add(divide_up(32, bits) << bits, sizeof(uint32_t));
  scratch_size_ = layout.size();
}

int64_t* KeySort::run(const std::byte* keys, int64_t count, std::byte* scratch) const {
  const Buffers buffers{buffer_at<uint64_t>(scratch, 0), buffer_at<uint64_t>(scratch, spare_),
                        buffer_at<uint32_t>(scratch, counts_)};
  return run(keys, count, buffers);
}

}  // namespace winnow::internal
#endif
