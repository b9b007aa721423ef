#include "kernels/keys/key_scans.hpp"

#include <array>
#include <bit>

#include "kernels/simd/without_sve.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/keys/key_scans.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

template <class K>
void convert_to_keys(const Order& order, const std::byte* elements, int64_t count,
                     std::byte* keys) {
  store_keys(K(order), elements, count, keys);
}

template <class Key>
HWY_NOINLINE KeyBounds bounds_of(const std::byte* keys, int64_t count) {
  const KeyRange<Key> range = key_range(reinterpret_cast<const Key*>(keys), count);
  return {range.low, range.high};
}

template <class Key>
int64_t pad_and_count_above(std::byte* keys, int64_t count, int64_t threshold) {
  pad_with_lowest(reinterpret_cast<Key*>(keys), count);
  return count_above(reinterpret_cast<Key*>(keys), count, static_cast<Key>(threshold));
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
// For each mask of eight lanes, the numbers of those that are set, four bits each.
constexpr auto kSetLanes = [] {
  std::array<uint32_t, 256> table{};
  for (uint32_t mask = 0; mask < table.size(); ++mask) {
    for (uint32_t lane = 8; lane-- > 0;) {
      if ((mask >> lane & 1) != 0) table[mask] = table[mask] << 4 | lane;
    }
  }
  return table;
}();

// Moves the lanes that are set to the front. Where Highway 1.0's Compress needs a table, GCC copies
// that to the stack for every vector.
template <class Key, class Mask>
HWY_INLINE Vec<Key> compress(Vec<Key> vector, Mask mask) {
  const Tag<uint32_t> tag;
  const auto words = hn::BitCast(tag, vector);
  const auto is_set = hn::MaskFromVec(hn::BitCast(tag, hn::VecFromMask(Tag<Key>(), mask)));
  if constexpr (HWY_TARGET == HWY_AVX2) {
    const auto numbers =
        hn::Shr(splat(kSetLanes[mask_bits<uint32_t>(is_set)]), hn::ShiftLeft<2>(hn::Iota(tag, 0)));
    const auto lanes = hn::IndicesFromVec(tag, hn::And(numbers, splat(7U)));
    return hn::BitCast(Tag<Key>(), hn::TableLookupLanes(words, lanes));
  } else {
    return hn::BitCast(Tag<Key>(), hn::Compress(words, is_set));
  }
}
#endif

template <class Key>
HWY_NOINLINE int64_t keep_within(const std::byte* keys, int64_t count, KeyBounds bounds,
                                 std::byte* kept) {
  const Tag<Key> tag;
  const int64_t lanes = lane_count<Key>();
  // Moving the low bound to the lowest key leaves one comparison.
  const auto shift = splat(static_cast<Key>(bounds.low ^ PlainKeys<Key>::kSign));
  const auto limit = hn::Sub(splat(static_cast<Key>(bounds.high)), shift);
  int64_t total = 0;
  for (int64_t i = 0; i < count; i += lanes) {
    const auto vector = load_vector<Key>(keys, i);
    auto inside = hn::Not(hn::Gt(hn::Sub(vector, shift), limit));
    if (HWY_UNLIKELY(i + lanes > count)) {
      inside = hn::And(inside, hn::FirstN(tag, static_cast<size_t>(count - i)));
    }
    // On Arm, compressing goes through mask bits for every vector.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    if constexpr (sizeof(Key) >= 4) {
      // Not CompressStore, which is microcoded on Zen 4.
      store_vector<Key>(compress<Key>(vector, inside), kept, total);
      total += std::popcount(mask_bits<Key>(inside));
      continue;
    }
#endif
    if (HWY_ARCH_X86 || !hn::AllFalse(tag, inside)) {
      for (uint64_t rest = mask_bits<Key>(inside); rest != 0; rest &= rest - 1) {
        store(load<Key>(keys, i + std::countr_zero(rest)), kept, total++);
      }
    }
  }
  return total;
}

// Each step halves the bounds, so there are at most as many steps as a key has bits. The keys that
// are out of bounds are dropped once they are most of them, or after a fixed number of steps, since
// ties may keep most keys in bounds.
template <class Key>
RankedKey key_at_rank(std::byte* keys, int64_t count, KeyBounds bounds, int64_t rank,
                      std::byte* spare, const Executor& executor) {
  constexpr int kStepsBetweenDrops = sizeof(Key) < 4 ? 16 : 12;
  constexpr int64_t kDropFactor = sizeof(Key) < 4 ? 64 : 8;
  while (bounds.low != bounds.high) {
    pad_with_lowest(reinterpret_cast<Key*>(keys), count);
    const int64_t few = sizeof(Key) == 1 ? 0 : std::max<int64_t>(count / kDropFactor, 1);
    int64_t reaching = count;
    int64_t above = 0;
    for (int step = 0; step < kStepsBetweenDrops && reaching - above > few; ++step) {
      const int64_t middle = bounds.low + static_cast<int64_t>(bounds.width() / 2);
      const int64_t found =
          count_above(reinterpret_cast<Key*>(keys), count, static_cast<Key>(middle), executor);
      const int64_t is_higher = (rank - found) >> 63;
      bounds.low ^= (bounds.low ^ (middle + 1)) & is_higher;
      reaching ^= (reaching ^ found) & is_higher;
      bounds.high ^= (bounds.high ^ middle) & ~is_higher;
      above ^= (above ^ found) & ~is_higher;
      if (bounds.low == bounds.high) return {bounds.low, rank - above};
    }
    int64_t kept = 0;
    KeyBounds kept_bounds;
    for (const auto [begin, end] : Stretches(count, executor)) {
      std::byte* target = spare + kept * int64_t{sizeof(Key)};
      const int64_t added =
          keep_within<Key>(keys + begin * int64_t{sizeof(Key)}, end - begin, bounds, target);
      if (added > 0) kept_bounds.include(bounds_of<Key>(target, added));
      kept += added;
    }
    keys = spare;
    count = kept;
    rank -= above;
    bounds = kept_bounds;
  }
  return {bounds.low, rank};
}

template <class Key>
int64_t find_ranked(const std::byte* keys, int64_t count, RankedKey& wanted) {
  const Tag<Key> tag;
  const int64_t lanes = lane_count<Key>();
  const auto key = splat(static_cast<Key>(wanted.key));
  int64_t skipped = wanted.equals_before;
  for (int64_t i = 0; i < count; i += lanes) {
    const auto equal = hn::Eq(load_vector<Key>(keys, i), key);
    if (hn::AllFalse(tag, equal)) continue;
    uint64_t matches = mask_bits<Key>(equal) & UINT64_MAX >> (64 - std::min(count - i, lanes));
    if (skipped < std::popcount(matches)) {
      for (; skipped > 0; --skipped) matches &= matches - 1;
      return i + std::countr_zero(matches);
    }
    skipped -= std::popcount(matches);
  }
  wanted.equals_before = skipped;
  return -1;
}

// `keys` holds a vector for each position. An element's rank is its position, less the smaller
// keys before it, plus the larger ones after it.
template <class Key>
HWY_NOINLINE void rank_in_lanes(const Key* keys, int64_t length, int64_t rank, const Key* nan_key,
                                Key* positions) {
  const int64_t lanes = lane_count<Key>();
  const auto key_at = [&](int64_t position)
                          HWY_ATTR { return load_vector<Key>(keys, position * lanes); };
  // Elements are ranked two at a time. With an odd length the last one is never ranked: it is the
  // result if no other has the wanted rank.
  auto found = splat(static_cast<Key>(length - 1));
  for (int64_t position = 0; position + 1 < length; position += 2) {
    const auto first = key_at(position);
    const auto second = key_at(position + 1);
    auto first_gain = count_where<Key>(hn::Gt(second, first), splat(Key{0}));
    auto second_gain = splat(Key{0});
    auto first_loss = splat(Key{0});
    auto second_loss = first_gain;
    for (int64_t other = 0; other < position; ++other) {
      const auto key = key_at(other);
      first_loss = count_where<Key>(hn::Gt(first, key), first_loss);
      second_loss = count_where<Key>(hn::Gt(second, key), second_loss);
    }
    for (int64_t other = position + 2; other < length; ++other) {
      const auto key = key_at(other);
      first_gain = count_where<Key>(hn::Gt(key, first), first_gain);
      second_gain = count_where<Key>(hn::Gt(key, second), second_gain);
    }
    const auto offer = [&](int64_t own, Vec<Key> shift) HWY_ATTR {
      found = hn::IfThenElse(hn::Eq(shift, splat(static_cast<Key>(rank - own))),
                             splat(static_cast<Key>(own)), found);
    };
    offer(position, hn::Sub(first_gain, first_loss));
    offer(position + 1, hn::Sub(second_gain, second_loss));
  }
  for (int64_t position = length - 1; nan_key != nullptr && position >= 0; --position) {
    found = hn::IfThenElse(hn::Eq(key_at(position), splat(*nan_key)),
                           splat(static_cast<Key>(position)), found);
  }
  store_vector<Key>(found, positions);
}

template <class K, class Key = typename K::Key>
void rank_in_columns(const Columns& batch, const Order& order, int64_t rank, bool nan_wins,
                     std::byte* positions) {
  const K keys(order);
  const Columns columns = batch;
  const auto nan_key = static_cast<Key>(order.nan_key);
  const int64_t lanes = lane_count<Key>();
  HWY_ALIGN Key lines[KeyScans::kMostInLane * hn::MaxLanes(Tag<Key>())];
  for (int64_t next = 0; next < columns.count; next += lanes) {
    const int64_t line = std::min(next, columns.count - lanes);
    const std::byte* plane = columns.data + line * int64_t{sizeof(Key)};
    for (int64_t position = 0; position < columns.length; ++position) {
      prefetch(plane + position * columns.step, 4 * kMaxVectorBytes);
      store_vector<Key>(load_keys(keys, plane + position * columns.step), lines, position * lanes);
    }
    rank_in_lanes(lines, columns.length, rank, K::kIsFloat && nan_wins ? &nan_key : nullptr,
                  reinterpret_cast<Key*>(positions) + line);
  }
}

template <class Key>
void count_smaller(const std::byte* table, int64_t length, const std::byte* keys, int64_t count,
                   bool rest, std::byte* counts) {
  for (int64_t i = 0; i < count; i += lane_count<Key>()) {
    const auto own = load_vector<Key>(keys, i);
    auto smaller = splat(Key{0});
    WINNOW_UNROLL(2)
    for (int64_t entry = 0; entry < length; ++entry) {
      smaller = count_where<Key>(hn::Gt(own, splat(load<Key>(table, entry))), smaller);
    }
    if (rest) smaller = hn::Sub(splat(static_cast<Key>(length)), smaller);
    store_vector<Key>(smaller, counts, i);
  }
}

void choose_key_scans(const Order& order, KeyScans* scans) {
  with_keys(order, [&]<class K>(K) HWY_ATTR {
    using Key = typename K::Key;
    scans->lanes = lane_count<Key>();
    scans->store = convert_to_keys<K>;
    scans->bounds = bounds_of<Key>;
    scans->count_above = pad_and_count_above<Key>;
    scans->keep_within = keep_within<Key>;
    scans->at_rank = key_at_rank<Key>;
    scans->find = find_ranked<Key>;
    scans->rank_in_columns = rank_in_columns<K>;
    scans->count_smaller = count_smaller<Key>;
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_key_scans);

KeyScans::KeyScans(const Order& order) : key_size(order.size) {
  HWY_DYNAMIC_DISPATCH(choose_key_scans)(order, this);
}

}  // namespace winnow::internal
#endif
