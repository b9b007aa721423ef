#include "kernels/detection/threshold_rows.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/detection/threshold_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

template <class K, class Key = typename K::Key>
int64_t next_reaching(const Rows& batch, int64_t row, int64_t end, int64_t length,
                      const Order& order, int64_t least) {
  const K keys(order);
  const Rows rows = batch;
  const int64_t last = length - lane_count<Key>();
  for (; row < end; ++row) {
    const std::byte* elements = rows.data + row * rows.stride;
    auto best = load_rough_keys(keys, elements, last);
    for (int64_t i = 0; i < last; i += lane_count<Key>())
      best = hn::Max(best, load_rough_keys(keys, elements, i));
    if (!hn::AllTrue(Tag<Key>(), hn::Lt(best, splat(static_cast<Key>(least))))) break;
  }
  return row;
}

void choose_row_filter(const Order& order, RowFilter* filter) {
  with_keys(order, [&]<class K>(K) HWY_ATTR {
    filter->lanes = lane_count<typename K::Key>();
    if constexpr (sizeof(typename K::Key) <= 4) filter->next = next_reaching<K>;
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_row_filter);

RowFilter::RowFilter(const Order& order) { HWY_DYNAMIC_DISPATCH(choose_row_filter)(order, this); }

}  // namespace winnow::internal
#endif
