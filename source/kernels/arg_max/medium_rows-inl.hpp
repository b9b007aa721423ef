// Finds the largest key of rows that are a few vectors long. Each row is first reduced to one
// vector, and then as many of those as there are lanes are folded into one, with a lane for each
// row.
#if defined(WINNOW_KERNELS_ARG_MAX_MEDIUM_ROWS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_ARG_MAX_MEDIUM_ROWS_INL
#undef WINNOW_KERNELS_ARG_MAX_MEDIUM_ROWS_INL
#else
#define WINNOW_KERNELS_ARG_MAX_MEDIUM_ROWS_INL
#endif

#include "kernels/keys/keys-inl.hpp"
#include "kernels/keys/native_compare-inl.hpp"
#include "kernels/layout/axis_lines.hpp"

// With narrower vectors than AVX-512's, transposing squares is as fast.
#undef WINNOW_HAS_MEDIUM_ROWS
#define WINNOW_HAS_MEDIUM_ROWS (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)

#if WINNOW_HAS_MEDIUM_ROWS
HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

// Folding costs as much as a few vectors, which shorter rows don't repay.
inline constexpr int64_t kShortestMediumRow = 20;

template <class C>
struct Leaders {
  Vec<typename C::T> best;
  Vec<typename C::Key> position;
};

// Each pair of neighbouring lanes becomes one: those of `low` fill the lower half.
template <class C>
HWY_INLINE Leaders<C> fold(const Leaders<C>& low, const Leaders<C>& high) {
  const Tag<typename C::T> tag;
  const Tag<typename C::Key> position_tag;
  const auto even = hn::ConcatEven(tag, high.best, low.best);
  const auto odd = hn::ConcatOdd(tag, high.best, low.best);
  const auto even_position = hn::ConcatEven(position_tag, high.position, low.position);
  const auto odd_position = hn::ConcatOdd(position_tag, high.position, low.position);
  const auto unless_odd_wins =
      hn::IfThenElse(C::beats(even, odd), even_position, hn::Min(even_position, odd_position));
  return {C::better(even, odd), hn::IfThenElse(C::beats(odd, even), odd_position, unless_odd_wins)};
}

// Seeing an element twice changes nothing, so the last vector overlaps the one before.
template <class C, class T = typename C::T, class Key = typename C::Key>
HWY_INLINE Leaders<C> fold_four_rows(const C& comparison, const T* row, int64_t stride,
                                     int64_t length, Vec<T>& sum) {
  const int64_t last = length - lane_count<T>();
  const auto lanes = hn::Iota(Tag<Key>(), 0);
  const auto start = [&](int line) WINNOW_INLINE_LAMBDA {
    prefetch_far(row + line * stride, kPrefetchDistance);
    return Leaders<C>{comparison.load(row + line * stride), lanes};
  };
  Leaders<C> a = start(0);
  Leaders<C> b = start(1);
  Leaders<C> c = start(2);
  Leaders<C> d = start(3);
  C::add(a.best, b.best, c.best, d.best, sum);
  const auto take = [&](int64_t first, Vec<Key> position) WINNOW_INLINE_LAMBDA {
    const auto offer = [&](int line, Leaders<C>& leaders) WINNOW_INLINE_LAMBDA {
      prefetch_far(row + line * stride + first, kPrefetchDistance);
      const auto found = comparison.load(row + line * stride + first);
      leaders = {C::better(leaders.best, found),
                 hn::IfThenElse(C::beats(found, leaders.best), position, leaders.position)};
      return found;
    };
    C::add(offer(0, a), offer(1, b), offer(2, c), offer(3, d), sum);
  };
  auto position = lanes;
  for (int64_t first = lane_count<T>(); first < last; first += lane_count<T>()) {
    position = hn::Add(position, splat(static_cast<Key>(lane_count<T>())));
    take(first, position);
  }
  take(last, hn::Add(lanes, splat(static_cast<Key>(last))));
  return fold(fold(a, b), fold(c, d));
}

template <int kRows, class C, class T = typename C::T>
HWY_INLINE Leaders<C> fold_rows(const C& comparison, const T* row, int64_t stride, int64_t length,
                                Vec<T>& sum) {
  if constexpr (kRows == 4) {
    return fold_four_rows(comparison, row, stride, length, sum);
  } else {
    const auto low = fold_rows<kRows / 2>(comparison, row, stride, length, sum);
    return fold(low,
                fold_rows<kRows / 2>(comparison, row + kRows / 2 * stride, stride, length, sum));
  }
}

// As a ShortRowSearch, for at least a vector of rows. It stops where
// there may be a NaN, and returns how many rows it has done.
template <class K, class C, class Key = typename K::Key>
HWY_NOINLINE int64_t search_medium_rows(const K keys, const C comparison, const Rows rows,
                                        int64_t count, int64_t length, std::byte* best_keys,
                                        std::byte* positions) {
  using T = typename C::T;
  constexpr int kLanes = hn::MaxLanes(Tag<T>());
  const int64_t stride = rows.stride / int64_t{sizeof(T)};
  for (int64_t done = 0; done < count; done += kLanes) {
    const int64_t line = std::min(done, count - kLanes);
    auto sum = hn::Zero(Tag<T>());
    const Leaders<C> leaders = fold_rows<kLanes>(
        comparison, reinterpret_cast<const T*>(rows.data) + line * stride, stride, length, sum);
    if (C::has_nan(sum)) return done;
    const auto bits = hn::BitCast(Tag<Key>(), leaders.best);
    store_vector<Key>(K::kIsFloat ? rough_keys_of(keys, bits) : bits, best_keys, line);
    store_vector<Key>(leaders.position, positions, line);
  }
  return count;
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
