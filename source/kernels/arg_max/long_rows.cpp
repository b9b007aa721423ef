#include "kernels/arg_max/long_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/arg_max/long_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys/native_compare-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

constexpr int64_t kGroupVectors = 4;
constexpr int64_t kGroupsBetweenNanChecks = 128;

template <class C, class T = typename C::T>
HWY_INLINE Vec<T> best_of_group(const C& comparison, const T* group, Vec<T>& sum) {
  const Vec<T> a = comparison.load(group);
  const Vec<T> b = comparison.load(group + lane_count<T>());
  const Vec<T> c = comparison.load(group + 2 * lane_count<T>());
  const Vec<T> d = comparison.load(group + 3 * lane_count<T>());
  C::add(a, b, c, d, sum);
  return C::better(C::better(a, b), C::better(c, d));
}

template <class C, class T = typename C::T>
HWY_INLINE int64_t find_in_group(const C& comparison, const T* group, Vec<T> wanted) {
  uint64_t first = UINT64_MAX;
  WINNOW_UNROLL(4)
  for (int64_t vector = 0; vector < kGroupVectors; ++vector) {
    const int64_t begin = vector * lane_count<T>();
    const uint64_t lane = first_set<T>(hn::Eq(comparison.load(group + begin), wanted));
    first = std::min(first, static_cast<uint64_t>(begin) + lane);
  }
  return static_cast<int64_t>(first);
}

// The row is read as groups of vectors, which are aligned but for the first and the last, and these
// overlap their neighbours. Each lane keeps its best and the first group that had it. The result is
// negative if there may be a NaN.
template <class C, class T = typename C::T, class Key = typename C::Key>
HWY_INLINE int64_t position_of_best(const C& comparison, const T* row, int64_t length) {
  const int64_t size = kGroupVectors * lane_count<T>();
  const int64_t last = length - size;
  const int64_t skew =
      static_cast<int64_t>(reinterpret_cast<uintptr_t>(row) / sizeof(T)) & (lane_count<T>() - 1);
  auto sum = hn::Zero(Tag<T>());
  auto best = best_of_group(comparison, row, sum);
  auto best_group = splat(Key{0});
  auto number = splat(Key{0});
  const auto take = [&](int64_t begin) WINNOW_INLINE_LAMBDA {
    const auto found = best_of_group(comparison, row + begin, sum);
    number = hn::Add(number, splat(Key{1}));
    best_group = hn::IfThenElse(C::beats(found, best), number, best_group);
    best = C::better(best, found);
  };
  for (int64_t next = size - skew; next < last;) {
    if (C::has_nan(sum)) return -1;
    const int64_t end = std::min(next + kGroupsBetweenNanChecks * size, last);
    for (; next < end; next += size) take(next);
  }
  take(last);
  if (C::has_nan(sum)) return -1;

  const auto winner = C::best_in_all_lanes(best);
  const auto has_winner = hn::RebindMask(Tag<Key>(), hn::Eq(best, winner));
  const int64_t first =
      hn::GetLane(hn::MinOfLanes(Tag<Key>(), hn::IfThenElse(has_winner, best_group, number)));
  const int64_t begin = std::clamp<int64_t>(first * size - skew, 0, last);
  return begin + find_in_group(comparison, row + begin, winner);
}

template <class K, class C, class T = typename C::T>
int64_t search_long_rows(const Rows& batch, int64_t count, int64_t length, const Order& order,
                         std::byte* best_keys, std::byte* positions) {
  // A lane must hold a group's number.
  if (length < kGroupVectors * lane_count<T>() || length > INT32_MAX) return 0;
  const Rows rows = batch;
  const K keys(order);
  const C comparison(order);
  for (int64_t line = 0; line < count; ++line) {
    const auto* row = reinterpret_cast<const T*>(rows.data + line * rows.stride);
    const int64_t position = position_of_best(comparison, row, length);
    if (position < 0) return line;
    store(int64_t{keys.at(row, position)}, best_keys, line);
    store(position, positions, line);
  }
  return count;
}

LongRowSearch choose_long_row_search(const Order& order) {
  return with_keys(order, [&]<class K>(K) HWY_ATTR -> LongRowSearch {
    if constexpr (sizeof(typename K::Key) >= 4) {
      return with_comparison<K>(order,
                                []<class C>(C) -> LongRowSearch { return search_long_rows<K, C>; });
    } else {
      return nullptr;
    }
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_long_row_search);

LongRowSearch long_row_search_for(const Order& order) {
  return HWY_DYNAMIC_DISPATCH(choose_long_row_search)(order);
}

}  // namespace winnow::internal
#endif
