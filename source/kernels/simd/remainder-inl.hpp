// Loops over arrays whose length need not be a multiple of a vector's.
#if defined(WINNOW_KERNELS_SIMD_REMAINDER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_SIMD_REMAINDER_INL
#undef WINNOW_KERNELS_SIMD_REMAINDER_INL
#else
#define WINNOW_KERNELS_SIMD_REMAINDER_INL
#endif

#include "kernels/simd/vector-inl.hpp"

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

// Calls `visit` with a WholeVector or a PartialVector for each chunk of [first, end).
template <class T, class Visit>
HWY_INLINE void for_vectors(int64_t first, int64_t end, const Visit& visit) {
  int64_t index = first;
  for (; index + lane_count<T>() <= end; index += lane_count<T>()) visit(WholeVector<T>{index});
  if (index < end) visit(PartialVector<T>{index, end - index});
}

// Stores `function` of each vector, unless `target` is null. `ahead` is the distance in bytes at
// which to prefetch.
//
// A load waits for an earlier store to the same offset in another page, and large arrays tend to
// start at about the same offset. So the loads are issued several vectors before the stores.
template <class Target, class Function>
HWY_INLINE void transform_floats(const float* source, Target target, int64_t count, float filler,
                                 int64_t ahead, const Function& function) {
  const auto store = [&](auto chunk, [[maybe_unused]] Vec<float> vector) WINNOW_INLINE_LAMBDA {
    if constexpr (!std::is_null_pointer_v<Target>) chunk.store(vector, target);
  };
  const int64_t lanes = lane_count<float>();
  int64_t i = 0;
  if (HWY_TARGET != HWY_SCALAR && count >= 16 * lanes) {
    auto a = load_vector<float>(source);
    auto b = load_vector<float>(source, lanes);
    auto c = load_vector<float>(source, 2 * lanes);
    auto d = load_vector<float>(source, 3 * lanes);
    for (; i + 6 * lanes <= count; i += 2 * lanes) {
      prefetch(source + i, ahead);
      if (lanes == 16) prefetch(source + i + lanes, ahead);
      const auto first = function(a);
      const auto second = function(b);
      a = c;
      b = d;
      c = load_vector<float>(source, i + 4 * lanes);
      d = load_vector<float>(source, i + 5 * lanes);
      store(WholeVector<float>{i}, first);
      store(WholeVector<float>{i + lanes}, second);
    }
  }
  for_vectors<float>(i, count, [&](auto chunk) WINNOW_INLINE_LAMBDA {
    prefetch(source + chunk.index, ahead);
    store(chunk, function(chunk.load(source, filler)));
  });
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
