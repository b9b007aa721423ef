// Keys, a vector at a time, and the searches for them that several operators share.
#if defined(WINNOW_KERNELS_KEYS_KEYS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_KEYS_KEYS_INL
#undef WINNOW_KERNELS_KEYS_KEYS_INL
#else
#define WINNOW_KERNELS_KEYS_KEYS_INL
#endif

#include "kernels/keys/key_order.hpp"
#include "kernels/simd/vector-inl.hpp"
#include "parallel/polling.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

// Keys, except that a NaN that loses may be below the floor. That saves an instruction where they
// are only compared with keys that are at the floor or above.
template <class K, class V>
HWY_INLINE V rough_keys_of(const K& keys, V bits) {
  using Key = typename K::Key;
  const hn::DFromV<V> tag;
  if constexpr (K::kIsBool) {
    bits = hn::IfThenZeroElse(hn::Eq(bits, hn::Zero(tag)), hn::Set(tag, Key{1}));
  }
  const V flipped = hn::Xor(bits, hn::Set(tag, keys.flip));
  if constexpr (K::kIsFloat) {
    const V positive = hn::Add(flipped, hn::Set(tag, keys.zero_key));
    const V negative = hn::Sub(hn::Set(tag, static_cast<Key>(keys.zero_key ^ K::kSign)), flipped);
    return hn::Min(hn::IfNegativeThenElse(flipped, negative, positive), hn::Set(tag, keys.top));
  } else {
    return flipped;
  }
}

template <class K, class V>
HWY_INLINE V keys_of(const K& keys, V bits) {
  const V rough = rough_keys_of(keys, bits);
  return K::kIsFloat ? hn::Max(rough, hn::Set(hn::DFromV<V>(), keys.floor)) : rough;
}

template <class K, class Key = typename K::Key>
HWY_INLINE Vec<Key> load_rough_keys(const K& keys, const void* elements, int64_t index) {
  return rough_keys_of(keys, load_vector<Key>(elements, index));
}

template <class K, class Key = typename K::Key>
HWY_INLINE Vec<Key> load_keys(const K& keys, const void* elements, int64_t index = 0) {
  return keys_of(keys, load_vector<Key>(elements, index));
}

// Writes the keys of `count` elements.
template <class K, class Key = typename K::Key>
HWY_INLINE void store_keys(const K& keys, const void* elements, int64_t count, void* target) {
  const int64_t lanes = lane_count<Key>();
  if (count < lanes) {
    for (int64_t i = 0; i < count; ++i) store(keys.at(elements, i), target, i);
    return;
  }
  for (int64_t i = 0; i < count - lanes; i += lanes) {
    store_vector<Key>(load_keys(keys, elements, i), target, i);
  }
  store_vector<Key>(load_keys(keys, elements, count - lanes), target, count - lanes);
}

// The overloads that take an executor are for counts of any size: they look for a cancellation.
template <class K, class Key = typename K::Key>
HWY_INLINE void store_keys(const K& keys, const void* elements, int64_t count, void* target,
                           const Executor& executor) {
  for (const auto [begin, end] : Stretches(count, executor)) {
    store_keys(keys, static_cast<const Key*>(elements) + begin, end - begin,
               static_cast<Key*>(target) + begin);
  }
}

template <class Key>
struct KeyRange {
  Key low;
  Key high;

  uint64_t width() const { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }
};

// `keys` has room for a vector past its `count` keys, which are at least one.
template <class Key>
HWY_INLINE KeyRange<Key> key_range(const Key* keys, int64_t count) {
  const int64_t lanes = lane_count<Key>();
  const int64_t whole = (count - 1) & -lanes;
  auto low = hn::IfThenElse(hn::FirstN(Tag<Key>(), static_cast<size_t>(count - whole)),
                            load_vector<Key>(keys, whole), splat(keys[0]));
  auto high = low;
  for (int64_t i = 0; i < whole; i += lanes) {
    low = hn::Min(low, load_vector<Key>(keys, i));
    high = hn::Max(high, load_vector<Key>(keys, i));
  }
  return {smallest_lane<Key>(low), largest_lane<Key>(high)};
}

template <class Key>
HWY_INLINE KeyRange<Key> key_range(const Key* keys, int64_t count, const Executor& executor) {
  KeyRange<Key> range{keys[0], keys[0]};
  for (const auto [begin, end] : Stretches(count, executor)) {
    const KeyRange<Key> part = key_range(keys + begin, end - begin);
    range = {std::min(range.low, part.low), std::max(range.high, part.high)};
  }
  return range;
}

// Fills the rest of the last vector.
template <class Key>
HWY_INLINE void pad_with_lowest(Key* keys, int64_t count) {
  const int64_t last = (count - 1) & -lane_count<Key>();
  store_vector<Key>(
      hn::IfThenElse(hn::FirstN(Tag<Key>(), static_cast<size_t>(count - last)),
                     load_vector<Key>(keys, last), splat(std::numeric_limits<Key>::min())),
      keys, last);
}

// `keys` is padded to whole vectors with the lowest key.
template <class Key>
HWY_INLINE int64_t count_above(const Key* keys, int64_t count, Key threshold) {
  const int64_t lanes = lane_count<Key>();
  int64_t total = 0;
  for (int64_t i = 0; i < count;) {
    const int64_t end = std::min(count, i + 127 * lanes);
    auto counts = splat(Key{0});
    WINNOW_UNROLL(4)
    for (; i < end; i += lanes) {
      counts = count_where<Key>(hn::Gt(load_vector<Key>(keys, i), splat(threshold)), counts);
    }
    total += sum_of_small_lanes<Key>(counts);
  }
  return total;
}

template <class Key>
HWY_INLINE int64_t count_above(const Key* keys, int64_t count, Key threshold,
                               const Executor& executor) {
  int64_t total = 0;
  for (const auto [begin, end] : Stretches(count, executor))
    total += count_above(keys + begin, end - begin, threshold);
  return total;
}

// How many elements lie before the first address at which a vector is aligned.
template <class Key>
HWY_INLINE int64_t elements_to_alignment(const void* elements) {
  const auto index = static_cast<int64_t>(reinterpret_cast<uintptr_t>(elements) / sizeof(Key));
  return -index & (lane_count<Key>() - 1);
}

// The vectors at 0, at `second`, `second` + lanes and so on below `last`, and at `last`.
struct VectorSpan {
  const void* elements;
  int64_t second;
  int64_t last;
};

template <class K, class Key = typename K::Key>
HWY_INLINE Vec<Key> best_by_keys(const K& keys, const VectorSpan& span) {
  auto best = load_keys(keys, span.elements);
  auto other = load_rough_keys(keys, span.elements, span.last);
  const int64_t lanes = lane_count<Key>();
  int64_t i = span.second;
  for (; i + 3 * lanes < span.last; i += 4 * lanes) {
    best = hn::Max(best, hn::Max(load_rough_keys(keys, span.elements, i),
                                 load_rough_keys(keys, span.elements, i + lanes)));
    other = hn::Max(other, hn::Max(load_rough_keys(keys, span.elements, i + 2 * lanes),
                                   load_rough_keys(keys, span.elements, i + 3 * lanes)));
  }
  for (; i < span.last; i += lanes) best = hn::Max(best, load_rough_keys(keys, span.elements, i));
  return hn::Max(best, other);
}

// Whichever way floats are ordered, the best is the one whose bits are the signed maximum, the
// unsigned maximum or the unsigned minimum. That takes three instructions a vector, not seven.
template <class K, class Key = typename K::Key>
HWY_INLINE Vec<Key> best_by_bits(const K& keys, const VectorSpan& span) {
  const Tag<Key> tag;
  const hn::RebindToUnsigned<Tag<Key>> unsigned_tag;
  auto positive = load_vector<Key>(span.elements);
  auto negative = hn::BitCast(unsigned_tag, positive);
  auto nearest_zero = negative;
  const auto take = [&](int64_t index) HWY_ATTR {
    const auto bits = load_vector<Key>(span.elements, index);
    positive = hn::Max(positive, bits);
    negative = hn::Max(negative, hn::BitCast(unsigned_tag, bits));
    nearest_zero = hn::Min(nearest_zero, hn::BitCast(unsigned_tag, bits));
  };
  const int64_t lanes = lane_count<Key>();
  int64_t i = span.second;
  for (; i + 3 * lanes < span.last; i += 4 * lanes) {
    WINNOW_UNROLL(4)
    for (int64_t vector = 0; vector < 4; ++vector) take(i + vector * lanes);
  }
  for (; i < span.last; i += lanes) take(i);
  take(span.last);

  const auto first = keys_of(keys, positive);
  const auto second = keys_of(keys, hn::BitCast(tag, negative));
  // A NaN that loses has hidden the number that would have won.
  if (keys.nan_key < 0 && !hn::AllFalse(tag, hn::Eq(hn::Min(first, second), splat(keys.nan_key)))) {
    return best_by_keys(keys, span);
  }
  return hn::Max(hn::Max(first, second), keys_of(keys, hn::BitCast(tag, nearest_zero)));
}

// The largest key in each lane.
template <class K, class Key = typename K::Key>
HWY_INLINE Vec<Key> best_by_lane(const K& keys, const VectorSpan& span) {
  constexpr bool kHasMaximum = sizeof(Key) < 8 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3);
  if constexpr (K::kIsFloat && kHasMaximum) {
    return best_by_bits(keys, span);
  } else {
    return best_by_keys(keys, span);
  }
}

template <class K>
HWY_INLINE Best best_one_by_one(const K& keys, const std::byte* row, int64_t length,
                                bool backward) {
  const int64_t step = backward ? -1 : 1;
  int64_t index = backward ? length - 1 : 0;
  Best best{keys.at(row, index), index};
  while (--length > 0) {
    index += step;
    const int64_t key = keys.at(row, index);
    best.index = key > best.key ? index : best.index;
    best.key = std::max(key, best.key);
  }
  return best;
}

template <class K, class Key = typename K::Key>
HWY_INLINE int64_t scan_for(const K& keys, const void* elements, int64_t count, Key key,
                            bool backward) {
  const Tag<Key> tag;
  const int64_t lanes = lane_count<Key>();
  const auto matches = [&](int64_t index) HWY_ATTR {
    return hn::Eq(load_keys(keys, elements, index), splat(key));
  };
  if (backward) {
    while (count > lanes && hn::AllFalse(tag, matches(count - lanes))) count -= lanes;
    while (keys.at(elements, --count) != key) continue;
    return count;
  }
  int64_t index = 0;
  if (count < lanes) {
    while (keys.at(elements, index) != key) ++index;
    return index;
  }
  while (
      index < count - 4 * lanes &&
      hn::AllFalse(tag, hn::Or(hn::Or(matches(index), matches(index + lanes)),
                               hn::Or(matches(index + 2 * lanes), matches(index + 3 * lanes))))) {
    index += 4 * lanes;
  }
  // The match is in one of the next four vectors, and which can't be predicted.
  uint64_t first = UINT64_MAX;
  WINNOW_UNROLL(4)
  for (int64_t vector = 0; vector < 4; ++vector) {
    const int64_t begin = std::min(index + vector * lanes, count - lanes);
    first = std::min(first,
                     static_cast<uint64_t>(begin - index + lanes) + first_set<Key>(matches(begin)));
  }
  return index - lanes + static_cast<int64_t>(first);
}

template <class K, class Key = typename K::Key>
HWY_NOINLINE int64_t scan_for_merged(const K keys, const void* elements, int64_t count, Key key,
                                     bool backward) {
  return scan_for(keys, elements, count, key, backward);
}

// The index of the first element with `key`, or the last. There must be one.
template <class K, class Key = typename K::Key>
HWY_INLINE int64_t find_key(const K& keys, const void* elements, int64_t count, Key key,
                            bool backward) {
  if (!keys.is_unique(key)) return scan_for_merged(keys, elements, count, key, backward);
  return scan_for(PlainKeys<Key>(), elements, count, keys.bits_of(key), backward);
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
