#include "kernels/short_rows.hpp"

#include "kernels/without_sve.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/short_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys-inl.hpp"
#include "kernels/squares-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

#if WINNOW_HAS_SQUARES
// Loading a position into all lanes takes no arithmetic unit, unlike counting it up.
template <class Key>
constexpr auto kPositions = [] {
  std::array<Key, kLongestShortRow> positions{};
  for (size_t i = 0; i < positions.size(); ++i) positions[i] = static_cast<Key>(i);
  return positions;
}();

// Returns how many rows it has done. Seeing an element twice changes nothing, so the last squares
// each way overlap those before.
template <class K, class Key = typename K::Key>
HWY_INLINE int64_t search_by_squares(const K keys, const Key* rows, int64_t stride, int64_t count,
                                     int64_t length, Key* best_keys, Key* positions) {
  const SquaresTag<Key> tag;
  count = runs_for_squares<Key>(count, length, stride);
  const int64_t last_square = std::max<int64_t>(length - kSide<Key>, 0);
  for (int64_t next = 0; next < count; next += kSquaresWidth<Key>) {
    const int64_t line = std::min(next, count - kSquaresWidth<Key>);
    const Key* row = rows + line * stride;
    auto best = hn::Set(tag, keys.floor);
    auto best_position = hn::Zero(tag);
    const auto take = [&](int64_t first, int64_t begin, int64_t end) WINNOW_INLINE_LAMBDA {
      prefetch_squares(row, first);
      visit_squares(row + first, stride, begin, end, [&](int i, auto bits) WINNOW_INLINE_LAMBDA {
        const auto key = rough_keys_of(keys, bits);
        const auto position = hn::Set(tag, kPositions<Key>[first + i]);
        best_position = hn::IfThenElse(hn::Gt(key, best), position, best_position);
        best = hn::Max(best, key);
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
    hn::StoreU(best, tag, best_keys + line);
    hn::StoreU(best_position, tag, positions + line);
  }
  return count;
}
#endif

template <class K, class Key = typename K::Key>
void search_short_rows(const Rows& rows, int64_t count, int64_t length, const Order& order,
                       std::byte* best_keys, std::byte* positions) {
  const K keys(order);
  int64_t line = 0;
#if WINNOW_HAS_SQUARES
  line = search_by_squares(keys, reinterpret_cast<const Key*>(rows.data),
                           rows.stride / int64_t{sizeof(Key)}, count, length,
                           reinterpret_cast<Key*>(best_keys), reinterpret_cast<Key*>(positions));
#endif
  for (; line < count; ++line) {
    const Best best = best_one_by_one(keys, rows.data + line * rows.stride, length, false);
    store(static_cast<Key>(best.key), best_keys, line);
    store(static_cast<Key>(best.index), positions, line);
  }
}

ShortRowSearch choose_short_row_search(const Order& order) {
  return with_keys(order, []<class K>(K) -> ShortRowSearch { return search_short_rows<K>; });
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
