// A sorting network for 32-bit integers. It takes n log^2 n / lanes steps, but no branch that
// depends on the data.
#if defined(WINNOW_KERNELS_KEYS_SORTING_NETWORK_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_KEYS_SORTING_NETWORK_INL
#undef WINNOW_KERNELS_KEYS_SORTING_NETWORK_INL
#else
#define WINNOW_KERNELS_KEYS_SORTING_NETWORK_INL
#endif

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

// Orders each lane and the one whose number differs in the bits of `kPartner`.
template <int32_t kPartner>
HWY_INLINE Vec<int32_t> order_lanes(Vec<int32_t> own) {
  const Tag<int32_t> tag;
  if (kPartner >= lane_count<int32_t>()) return own;
  const auto lanes = hn::Iota(tag, 0);
  const auto partners = hn::Xor(lanes, splat(kPartner));
  const auto other = hn::TableLookupLanes(own, hn::IndicesFromVec(tag, partners));
  return hn::IfThenElse(hn::Gt(lanes, partners), hn::Max(own, other), hn::Min(own, other));
}

// Sorts lanes that rise and then fall, or the reverse.
HWY_INLINE Vec<int32_t> finish_lanes(Vec<int32_t> items) {
  return order_lanes<1>(order_lanes<2>(order_lanes<4>(order_lanes<8>(items))));
}

HWY_INLINE Vec<int32_t> sort_lanes(Vec<int32_t> items) {
  items = order_lanes<1>(order_lanes<3>(order_lanes<1>(items)));
  if (lane_count<int32_t>() < 8) return items;
  items = order_lanes<1>(order_lanes<2>(order_lanes<7>(items)));
  if (lane_count<int32_t>() < 16) return items;
  return order_lanes<1>(order_lanes<2>(order_lanes<4>(order_lanes<15>(items))));
}

// Sorts whole vectors in rising order. Every step puts the larger item later, so any count works:
// the steps that would reach past the end are left out.
HWY_INLINE void sort_by_network(int32_t* items, int64_t count) {
  const int64_t lanes = lane_count<int32_t>();
  const auto at = [&](int64_t i) HWY_ATTR { return load_vector<int32_t>(items, i); };
  for (int64_t i = 0; i < count; i += lanes) store_vector<int32_t>(sort_lanes(at(i)), items, i);
  for (int64_t sorted_length = lanes; sorted_length < count; sorted_length *= 2) {
    // The indices that have the bit `sorted_length` set, each against its mirror image.
    for (int64_t high = sorted_length; high < count; high = (high + lanes) | sorted_length) {
      const int64_t low = high ^ (2 * sorted_length - lanes);
      const auto first = at(low);
      const auto second = hn::Reverse(Tag<int32_t>(), at(high));
      store_vector<int32_t>(hn::Min(first, second), items, low);
      store_vector<int32_t>(hn::Reverse(Tag<int32_t>(), hn::Max(first, second)), items, high);
    }
    for (int64_t gap = sorted_length / 2; gap > lanes; gap /= 2) {
      for (int64_t high = gap; high < count; high = (high + lanes) | gap) {
        const auto first = at(high - gap);
        const auto second = at(high);
        store_vector<int32_t>(hn::Min(first, second), items, high - gap);
        store_vector<int32_t>(hn::Max(first, second), items, high);
      }
    }
    // The last gap between vectors. When single vectors are merged, the mirror step has already put
    // it in order.
    int64_t i = 0;
    for (; i + lanes < count; i += 2 * lanes) {
      const auto first = at(i);
      const auto second = at(i + lanes);
      store_vector<int32_t>(finish_lanes(hn::Min(first, second)), items, i);
      store_vector<int32_t>(finish_lanes(hn::Max(first, second)), items, i + lanes);
    }
    if (i < count) store_vector<int32_t>(finish_lanes(at(i)), items, i);
  }
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
