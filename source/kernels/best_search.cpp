#include "kernels/best_search.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/best_search.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

// Takes the maximum of each block, which needs no indices, and then searches the best block.
template <class K, class Key = typename K::Key>
HWY_NOINLINE Best best_in_row(const std::byte* row, int64_t length, const Order& order,
                              bool backward) {
  const K keys(order);
  const int64_t lanes = lane_count<Key>();
  if (length < lanes) return best_one_by_one(keys, row, length, backward);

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

constexpr int64_t kFewVectors = 12;

// For rows of a few vectors. With no branch on the data, the CPU works on several rows at once.
template <class K, class Key = typename K::Key>
HWY_INLINE void best_in_few_vectors(const K keys, const Rows rows, int64_t count, int64_t length,
                                    int64_t* best_keys, int64_t* indices) {
  const int64_t lanes = lane_count<Key>();
  const int64_t last = length - lanes;
  HWY_ALIGN Key kept[kFewVectors * hn::MaxLanes(Tag<Key>())];
  for (int64_t line = 0; line < count; ++line) {
    const Key* row = reinterpret_cast<const Key*>(rows.data + line * rows.stride);
    prefetch(row + last, kPrefetchDistance);
    const auto last_keys = load_keys(keys, row, last);
    auto best = last_keys;
    for (int64_t i = 0; i < last; i += lanes) {
      prefetch(row + i, kPrefetchDistance);
      const auto key = load_keys(keys, row, i);
      store_vector<Key>(key, kept, i);
      best = hn::Max(best, key);
    }
    best = largest_in_all_lanes<Key>(best);
    uint64_t index = static_cast<uint64_t>(last) + first_set<Key>(hn::Eq(last_keys, best));
    for (int64_t i = 0; i < last; i += lanes) {
      const uint64_t lane = first_set<Key>(hn::Eq(load_vector<Key>(kept, i), best));
      index = std::min(index, static_cast<uint64_t>(i) + lane);
    }
    best_keys[line] = hn::GetLane(best);
    indices[line] = static_cast<int64_t>(index);
  }
}

template <class K, class Key = typename K::Key>
void best_in_rows(const Rows& rows, int64_t count, int64_t length, const Order& order,
                  bool backward, int64_t* keys, int64_t* indices) {
  const int64_t lanes = lane_count<Key>();
  if (!backward && length >= lanes && length <= kFewVectors * lanes) {
    return best_in_few_vectors(K(order), rows, count, length, keys, indices);
  }
  for (int64_t line = 0; line < count; ++line) {
    const Best best = best_in_row<K>(rows.data + line * rows.stride, length, order, backward);
    keys[line] = best.key;
    indices[line] = best.index;
  }
}

// Seeing an element twice changes nothing, so the last vectors overlap those before.
template <class K, class Key = typename K::Key>
void best_in_columns(const Columns& batch, const Order& order, std::byte* best_keys,
                     std::byte* positions) {
  const K keys(order);
  const Columns columns = batch;
  const int64_t lanes = lane_count<Key>();
  const int64_t last_line = columns.count - lanes;
  const int64_t group = columns.planes_at_once();
  for (int64_t first = 0; first < columns.length; first += group) {
    const int64_t end = std::min(first + group, columns.length);
    for (int64_t next = 0; next < columns.count; next += 2 * lanes) {
      const int64_t left = std::min(next, last_line);
      const int64_t right = std::min(next + lanes, last_line);
      const int64_t ahead = columns.bytes_ahead(left, sizeof(Key), group * columns.step);
      auto left_best = first == 0 ? splat(keys.floor) : load_vector<Key>(best_keys, left);
      auto right_best = first == 0 ? splat(keys.floor) : load_vector<Key>(best_keys, right);
      auto left_position = first == 0 ? splat(Key{0}) : load_vector<Key>(positions, left);
      auto right_position = first == 0 ? splat(Key{0}) : load_vector<Key>(positions, right);
      auto position = splat(static_cast<Key>(first));
      for (int64_t index = first; index < end; ++index) {
        const Key* plane = reinterpret_cast<const Key*>(columns.data + index * columns.step);
        prefetch_two_vectors(plane + left, ahead);
        const auto left_key = load_rough_keys(keys, plane, left);
        const auto right_key = load_rough_keys(keys, plane, right);
        left_position = hn::IfThenElse(hn::Gt(left_key, left_best), position, left_position);
        right_position = hn::IfThenElse(hn::Gt(right_key, right_best), position, right_position);
        left_best = hn::Max(left_best, left_key);
        right_best = hn::Max(right_best, right_key);
        position = hn::Add(position, splat(Key{1}));
      }
      store_vector<Key>(left_best, best_keys, left);
      store_vector<Key>(right_best, best_keys, right);
      store_vector<Key>(left_position, positions, left);
      store_vector<Key>(right_position, positions, right);
    }
  }
}

void choose_best_search(const Order& order, BestSearch* search) {
  with_keys(order, [&]<class K>(K) HWY_ATTR {
    search->lanes = lane_count<typename K::Key>();
    search->in_row = best_in_row<K>;
    search->in_rows = best_in_rows<K>;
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
