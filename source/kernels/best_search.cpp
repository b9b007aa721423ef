#include "kernels/best_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/best_search.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

template <class K>
HWY_INLINE Best best_in_short_row(const K& keys, const std::byte* row, int64_t length,
                                  bool backward) {
  const int64_t step = backward ? -1 : 1;
  int64_t index = backward ? length - 1 : 0;
  Best best{keys.at(row, index), index};
  while (--length > 0) {
    index += step;
    const int64_t key = keys.at(row, index);
    best.index = key > best.key ? index : best.index;
    best.key = std::max(key, best.key);
  }
  return best;
}

// Takes the maximum of each block, which needs no indices, and then searches the best block.
template <class K, class Key = typename K::Key>
Best best_in_row(const std::byte* row, int64_t length, const Order& order, bool backward) {
  const K keys(order);
  const int64_t lanes = lane_count<Key>();
  if (length < lanes) return best_in_short_row(keys, row, length, backward);

  constexpr int64_t kBlock = 4096 / sizeof(Key);
  Key best = 0;
  int64_t best_begin = 0;
  int64_t best_size = 0;
  for (int64_t done = 0; done < length;) {
    const int64_t size = length - done < kBlock + lanes ? length - done : kBlock;
    const int64_t begin = backward ? length - done - size : done;
    const std::byte* block = row + begin * int64_t{sizeof(Key)};
    const int64_t aligned = elements_to_alignment<Key>(block);
    const auto by_lane = best_by_lane(keys, {block, aligned == 0 ? lanes : aligned, size - lanes});
    if (done == 0 || !hn::AllFalse(Tag<Key>(), hn::Gt(by_lane, splat(best)))) {
      best = largest_lane<Key>(by_lane);
      best_begin = begin;
      best_size = size;
      if (best == order.top) break;
    }
    done += size;
  }
  const std::byte* block = row + best_begin * int64_t{sizeof(Key)};
  return {best, best_begin + find_key(keys, block, best_size, best, backward)};
}

// Reads four planes at a time, each from end to end, which is what prefetchers follow. Seeing an
// element twice changes nothing, so the last vector and the last planes just overlap.
template <class K, class Key = typename K::Key>
void best_in_columns(const Columns& batch, const Order& order, std::byte* best_keys,
                     std::byte* positions) {
  const K keys(order);
  const Columns columns = batch;
  const int64_t lanes = lane_count<Key>();
  const int64_t last_vector = columns.count - lanes;
  for (int64_t next = 0; next < columns.count; next += lanes) {
    const int64_t line = std::min(next, last_vector);
    store_vector<Key>(load_keys(keys, columns.data, line), best_keys, line);
    store_vector<Key>(splat(Key{0}), positions, line);
  }
  for (int64_t first = 1; first < columns.length; first += 4) {
    const std::byte* planes[4];
    for (int64_t i = 0; i < 4; ++i) {
      planes[i] = columns.data + std::min(first + i, columns.length - 1) * columns.step;
    }
    for (int64_t next = 0; next < columns.count; next += lanes) {
      const int64_t line = std::min(next, last_vector);
      auto best = load_vector<Key>(best_keys, line);
      auto position = load_vector<Key>(positions, line);
#pragma GCC unroll 4
      for (int64_t i = 0; i < 4; ++i) {
        const auto key = load_keys(keys, planes[i], line);
        position = hn::IfThenElse(hn::Gt(key, best), splat(static_cast<Key>(first + i)), position);
        best = hn::Max(best, key);
      }
      store_vector<Key>(best, best_keys, line);
      store_vector<Key>(position, positions, line);
    }
  }
}

void choose_best_search(const Order& order, BestSearch* search) {
  with_keys(order, [&]<class K>(K) HWY_ATTR {
    search->lanes = lane_count<typename K::Key>();
    search->in_row = best_in_row<K>;
    search->in_columns = best_in_columns<K>;
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_best_search);

BestSearch::BestSearch(const Order& order) {
  HWY_DYNAMIC_DISPATCH(choose_best_search)(order, this);
}

}  // namespace winnow::internal
#endif
