// A vector loop that touches nothing past the end of its arrays.
#if defined(WINNOW_KERNELS_SIMD_COVER_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_SIMD_COVER_INL
#undef WINNOW_KERNELS_SIMD_COVER_INL
#else
#define WINNOW_KERNELS_SIMD_COVER_INL
#endif

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

// Calls step(tag, index) for vectors that cover [0, count). The last may overlap the one before, so
// a step must be harmless to repeat. Fewer elements than fill a vector go one at a time.
template <class T, class Step>
HWY_INLINE void cover(int64_t count, const Step& step) {
  const int64_t lanes = lane_count<T>();
  if (count < lanes) {
    for (int64_t i = 0; i < count; ++i) step(hn::CappedTag<T, 1>(), i);
    return;
  }
  for (int64_t i = 0; i < count - lanes; i += lanes) step(Tag<T>(), i);
  step(Tag<T>(), count - lanes);
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
