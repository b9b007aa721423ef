// Transposes small squares of elements in registers. Their vectors stand in an array, which SVE
// forbids, so a file that uses this includes without_sve.hpp first.
#if defined(WINNOW_KERNELS_SIMD_TRANSPOSE_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_SIMD_TRANSPOSE_INL
#undef WINNOW_KERNELS_SIMD_TRANSPOSE_INL
#else
#define WINNOW_KERNELS_SIMD_TRANSPOSE_INL
#endif

#include "kernels/simd/vector-inl.hpp"

#undef WINNOW_HAS_SQUARES
#define WINNOW_HAS_SQUARES (HWY_TARGET != HWY_SCALAR && !HWY_HAVE_SCALABLE)

#if WINNOW_HAS_SQUARES
HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

// Shuffles are cheap within 16 bytes, so each 16 bytes of a vector transpose a square of their own.
template <class T>
constexpr int kSide = 16 / sizeof(T);
template <class T>
using SquaresTag = hn::CappedTag<T, 2 * kSide<T>>;
template <class T>
constexpr int kSquaresWidth = hn::MaxLanes(SquaresTag<T>());

template <class D, class T>
HWY_INLINE hn::Vec<D> load_sides(D tag, const T* source, int64_t distance) {
  if constexpr (hn::MaxLanes(D()) == kSide<T>) {
    return hn::LoadU(tag, source);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, hn::LoadU(half, source + distance), hn::LoadU(half, source));
  }
}

// Interleaving splits the vectors into those of the earlier elements and those of the later. Going
// depth first needs the fewest registers, and lets unwanted halves be skipped.
template <int kFirst, int kCount, class V, class Visit>
HWY_INLINE void split(const V (&vectors)[kCount], int64_t begin, int64_t end, const Visit& visit) {
  if constexpr (kCount == 1) {
    visit(kFirst, vectors[0]);
  } else {
    constexpr int kHalf = kCount / 2;
    V earlier[kHalf];
    V later[kHalf];
    WINNOW_UNROLL(8)
    for (int i = 0; i < kHalf; ++i) {
      earlier[i] = hn::InterleaveLower(hn::DFromV<V>(), vectors[i], vectors[i + kHalf]);
      later[i] = hn::InterleaveUpper(hn::DFromV<V>(), vectors[i], vectors[i + kHalf]);
    }
    if (kHalf == 1 || begin < kFirst + kHalf) split<kFirst>(earlier, begin, end, visit);
    if (end > kFirst + kHalf) split<kFirst + kHalf>(later, begin, end, visit);
  }
}

// Reads kSide elements of each of kSquaresWidth rows, and calls visit(i, element i of every row)
// for i from `begin`, or one before, up to `end`.
template <class T, class Visit>
HWY_INLINE void visit_squares(const T* source, int64_t row_stride, int64_t begin, int64_t end,
                              const Visit& visit) {
  hn::Vec<SquaresTag<T>> vectors[kSide<T>];
  WINNOW_UNROLL(16)
  for (int i = 0; i < kSide<T>; ++i, source += row_stride) {
    vectors[i] = load_sides(SquaresTag<T>(), source, kSide<T> * row_stride);
  }
  split<0>(vectors, begin, end, visit);
}

// How many of `count` rows the squares can take. The load of a row shorter than kSide goes on into
// the next ones, so there must be no gaps between them, and enough of them left.
template <class T>
HWY_INLINE int64_t rows_for_squares(int64_t count, int64_t length, int64_t stride) {
  if (length < kSide<T>) count = stride == length ? count - (kSide<T> - 1) / length : 0;
  return count < kSquaresWidth<T> ? 0 : count;
}

// Prefetches rows that follow each other closely. One call asks for as many bytes as one call of
// visit_squares reads.
template <class T>
HWY_INLINE void prefetch_squares(const T* first_row, int64_t position) {
  constexpr int64_t kBytes = 16 * kSquaresWidth<T>;
  WINNOW_UNROLL(8)
  for (int64_t offset = 0; offset < kBytes; offset += 64) {
    prefetch(first_row,
             kPrefetchDistance + position * int64_t{sizeof(T)} * kSquaresWidth<T> + offset);
  }
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
#endif

#endif
