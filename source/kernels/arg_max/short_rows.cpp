#include "kernels/arg_max/short_rows.hpp"

#include "kernels/simd/without_sve.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arg_max/short_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/arg_max/medium_rows-inl.hpp"
#include "kernels/keys/keys-inl.hpp"
#include "kernels/simd/transpose-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

constexpr int64_t kLongestShortRow = 448;

#if WINNOW_HAS_SQUARES
// Loading a position into all lanes takes no arithmetic unit, unlike counting it up.
template <class Key>
constexpr auto kPositions = [] {
  std::array<Key, kLongestShortRow> positions{};
  for (size_t i = 0; i < positions.size(); ++i) positions[i] = static_cast<Key>(i);
  return positions;
}();

// The best element so far in each lane, by its key.
template <class K, class Key = typename K::Key>
struct ByKeys {
  using V = hn::Vec<SquaresTag<Key>>;
  explicit ByKeys(const K& order) : keys(order), best(hn::Set(SquaresTag<Key>(), keys.floor)) {}

  // Returns the lanes in which `bits` is the new best.
  HWY_INLINE auto offer(V bits, int /*step*/) {
    const V key = rough_keys_of(keys, bits);
    const auto is_better = hn::Gt(key, best);
    best = hn::Max(best, key);
    return is_better;
  }
  HWY_INLINE bool is_exact() const { return true; }
  HWY_INLINE V best_keys() const { return best; }

  K keys;
  V best;
};

// The same with the CPU's own comparison of floats, in half the instructions. That is exact
// unless there is a NaN, which would make a sum NaN too.
template <class K, Prefer kPrefer, class Key = typename K::Key>
struct ByFloats {
  using Float = std::conditional_t<sizeof(Key) == 8, double, float>;
  using V = hn::Vec<SquaresTag<Key>>;
  static constexpr SquaresTag<Float> kTag{};
  static constexpr bool kLargest = kPrefer == Prefer::largest;
  explicit ByFloats(const K& order)
      : keys(order),
        best(hn::Set(kTag, (kLargest ? -1 : 1) * std::numeric_limits<Float>::infinity())) {}

  HWY_INLINE auto offer(V bits, int step) {
    const auto number = hn::BitCast(kTag, bits);
    const auto is_better = kLargest ? hn::Gt(number, best) : hn::Lt(number, best);
    best = kLargest ? hn::Max(best, number) : hn::Min(best, number);
    sums[step % 2] = hn::Add(sums[step % 2], number);
    return hn::RebindMask(SquaresTag<Key>(), is_better);
  }
  HWY_INLINE bool is_exact() const {
    return hn::AllFalse(kTag, hn::IsNaN(hn::Add(sums[0], sums[1])));
  }
  HWY_INLINE V best_keys() const {
    return rough_keys_of(keys, hn::BitCast(SquaresTag<Key>(), best));
  }

  K keys;
  hn::Vec<SquaresTag<Float>> best;
  hn::Vec<SquaresTag<Float>> sums[2] = {hn::Zero(kTag), hn::Zero(kTag)};
};

// Does the rows from `done` up to `count`, or as far as the Leader is exact, and returns where it
// stopped. Seeing an element twice changes nothing, so the last squares each way overlap.
template <class Leader, class K, class Key = typename K::Key>
HWY_NOINLINE int64_t search_by_squares(const K keys, const Rows rows, int64_t done, int64_t count,
                                       int64_t length, std::byte* best_keys, std::byte* positions) {
  const SquaresTag<Key> tag;
  const int64_t stride = rows.stride / int64_t{sizeof(Key)};
  const int64_t last_square = std::max<int64_t>(length - kSide<Key>, 0);
  for (; done < count; done += kSquaresWidth<Key>) {
    const int64_t line = std::min(done, count - kSquaresWidth<Key>);
    const Key* row = reinterpret_cast<const Key*>(rows.data) + line * stride;
    Leader leader(keys);
    auto position = hn::Zero(tag);
    const auto take = [&](int64_t first, int64_t begin, int64_t end) WINNOW_INLINE_LAMBDA {
      prefetch_squares(row, first);
      visit_squares(row + first, stride, begin, end, [&](int i, auto bits) WINNOW_INLINE_LAMBDA {
        position = hn::IfThenElse(leader.offer(bits, i), hn::Set(tag, kPositions<Key>[first + i]),
                                  position);
      });
    };
    int64_t next_first = 0;
    // Whole squares need no tests. For narrow types that is not worth a second copy of the code.
    for (; sizeof(Key) >= 4 && next_first <= length - kSide<Key>; next_first += kSide<Key>) {
      take(next_first, 0, kSide<Key>);
    }
    for (; next_first < length; next_first += kSide<Key>) {
      const int64_t first = std::min(next_first, last_square);
      take(first, next_first - first, length);
    }
    if (!leader.is_exact()) return done;
    hn::StoreU(leader.best_keys(), tag, reinterpret_cast<Key*>(best_keys) + line);
    hn::StoreU(position, tag, reinterpret_cast<Key*>(positions) + line);
  }
  return count;
}
#endif

template <class K, class Key = typename K::Key>
void search_short_rows(const Rows& rows, int64_t count, int64_t length, const Order& order,
                       std::byte* best_keys, std::byte* positions) {
  const K keys(order);
  int64_t line = 0;
#if WINNOW_HAS_MEDIUM_ROWS
  if constexpr (sizeof(Key) >= 4) {
    if (length >= kShortestMediumRow && count >= lane_count<Key>()) {
      line = with_comparison<K>(order, [&](auto comparison) HWY_ATTR {
        return search_medium_rows(keys, comparison, rows, count, length, best_keys, positions);
      });
    }
  }
#endif
#if WINNOW_HAS_SQUARES
  const int64_t end = rows_for_squares<Key>(count, length, rows.stride / int64_t{sizeof(Key)});
  if constexpr (K::kIsFloat && sizeof(Key) >= 4) {
    const auto search = keys.flip == 0 ? search_by_squares<ByFloats<K, Prefer::largest>, K>
                                       : search_by_squares<ByFloats<K, Prefer::smallest>, K>;
    line = search(keys, rows, line, end, length, best_keys, positions);
  }
  line = search_by_squares<ByKeys<K>>(keys, rows, line, end, length, best_keys, positions);
#endif
  for (; line < count; ++line) {
    const Best best = best_one_by_one(keys, rows.data + line * rows.stride, length, false);
    store(static_cast<Key>(best.key), best_keys, line);
    store(static_cast<Key>(best.index), positions, line);
  }
}

int64_t longest_short_row(const Order& order) {
  if (order.size == 4 && (order.merges || WINNOW_HAS_MEDIUM_ROWS)) return kLongestShortRow;
  if (order.size == 8 && WINNOW_HAS_MEDIUM_ROWS) return 256;
  // A byte must hold a position.
  return std::min(256, (order.merges ? 1024 : 768) / order.size);
}

ShortRowSearch choose_short_row_search(const Order& order) {
  return with_keys(order, [&]<class K>(K) HWY_ATTR {
    return ShortRowSearch{longest_short_row(order), search_short_rows<K>};
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_short_row_search);

ShortRowSearch short_row_search_for(const Order& order) {
  return HWY_DYNAMIC_DISPATCH(choose_short_row_search)(order);
}

}  // namespace winnow::internal
#endif
