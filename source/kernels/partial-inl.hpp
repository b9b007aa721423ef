// Loops over arrays whose length need not be a multiple of a vector's.
#if defined(WINNOW_KERNELS_PARTIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_PARTIAL_INL
#undef WINNOW_KERNELS_PARTIAL_INL
#else
#define WINNOW_KERNELS_PARTIAL_INL
#endif

#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

// A whole vector of an array.
template <class T>
struct WholeVector {
  HWY_INLINE Vec<T> load(const T* array, T /*filler*/ = 0) const {
    return hn::LoadU(Tag<T>(), array + index);
  }
  HWY_INLINE void store(Vec<T> vector, T* array) const { store_vector<T>(vector, array, index); }

  int64_t index;
};

// The last elements of an array, which are fewer. The other lanes load as `filler`.
template <class T>
struct PartialVector {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  HWY_INLINE Vec<T> load(const T* array, T filler = 0) const {
    const auto mask = hn::FirstN(Tag<T>(), static_cast<size_t>(count));
    return hn::IfThenElse(mask, hn::MaskedLoad(mask, Tag<T>(), array + index), splat(filler));
  }
  HWY_INLINE void store(Vec<T> vector, T* array) const {
    const auto mask = hn::FirstN(Tag<T>(), static_cast<size_t>(count));
    hn::BlendedStore(vector, mask, Tag<T>(), array + index);
  }
#else
  HWY_INLINE Vec<T> load(const T* array, T filler = 0) const {
    T lanes[hn::MaxLanes(Tag<T>())];
    store_vector<T>(splat(filler), lanes);
    copy(array + index, lanes);
    return load_vector<T>(lanes);
  }
  HWY_INLINE void store(Vec<T> vector, T* array) const {
    T lanes[hn::MaxLanes(Tag<T>())];
    store_vector<T>(vector, lanes);
    copy(lanes, array + index);
  }
  // A call of memcpy would spill every vector register.
  HWY_INLINE void copy(const T* source, T* target) const {
    for (int64_t i = 0; i + 1 < lane_count<T>(); ++i) {
      if (i < count) target[i] = source[i];
    }
  }
#endif

  int64_t index;
  int64_t count;
};

// Calls `visit` with a WholeVector or a PartialVector for each place in [first, end).
template <class T, class Visit>
HWY_INLINE void for_vectors(int64_t first, int64_t end, const Visit& visit) {
  int64_t index = first;
  for (; index + lane_count<T>() <= end; index += lane_count<T>()) visit(WholeVector<T>{index});
  if (index < end) visit(PartialVector<T>{index, end - index});
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
