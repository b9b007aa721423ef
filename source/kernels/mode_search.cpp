#include "kernels/mode_search.hpp"

#include <bit>

#include "kernels/scratch_layout.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/mode_search.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

template <class V>
HWY_INLINE void offer_in_lanes(V key, V count, int64_t position, V& best_key, V& best_count,
                               V& best_position) {
  using Key = hn::TFromV<V>;
  const auto wins = hn::Gt(count_where<Key>(hn::Gt(key, best_key), count), best_count);
  best_key = hn::IfThenElse(wins, key, best_key);
  best_position = hn::IfThenElse(wins, splat(static_cast<Key>(position)), best_position);
  best_count = hn::Max(best_count, count);
}

// An element's count is that of its equals before it, so a key's last occurrence has its highest.
template <class K, class Key = typename K::Key>
void mode_in_columns(const Columns& batch, const Order& order, std::byte* best_keys,
                     std::byte* positions) {
  const K keys(order);
  const Columns columns = batch;
  const int64_t lanes = lane_count<Key>();
  HWY_ALIGN Key earlier[(ModeSearch::kLongestColumn + 1) * hn::MaxLanes(Tag<Key>())];
  for (int64_t next = 0; next < columns.count; next += lanes) {
    const int64_t line = std::min(next, columns.count - lanes);
    const auto take = [&](int64_t position) HWY_ATTR {
      const std::byte* address =
          columns.data + position * columns.step + line * int64_t{sizeof(Key)};
      prefetch(address, 4 * kMaxVectorBytes);
      const auto key = load_keys(keys, address);
      store_vector<Key>(key, earlier, position * lanes);
      return key;
    };
    auto best_key = take(0);
    auto best_count = splat(Key{0});
    auto best_position = splat(Key{0});
    // Two at a time. With an even length element 0 comes again, which changes nothing.
    for (int64_t position = columns.length % 2; position < columns.length; position += 2) {
      const auto first = take(position);
      const auto second = take(position + 1);
      auto first_count = splat(Key{0});
      auto second_count = count_where<Key>(hn::Eq(first, second), first_count);
      for (int64_t other = 0; other < position; ++other) {
        const auto key = load_vector<Key>(earlier, other * lanes);
        first_count = count_where<Key>(hn::Eq(first, key), first_count);
        second_count = count_where<Key>(hn::Eq(second, key), second_count);
      }
      offer_in_lanes(first, first_count, position, best_key, best_count, best_position);
      offer_in_lanes(second, second_count, position + 1, best_key, best_count, best_position);
    }
    store_vector<Key>(best_key, best_keys, line);
    store_vector<Key>(best_position, positions, line);
  }
}

template <class Key>
void add_to_table(const Key* keys, int64_t count, Key low, uint32_t* HWY_RESTRICT counts) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < count; ++i) ++counts[int64_t{keys[i]} - low];
}

template <class Key>
Key mode_of_table(const ModeSearch::Plan& plan, const uint32_t* counts, int64_t size, Key low) {
  const auto* bytes = reinterpret_cast<const std::byte*>(counts);
  return static_cast<Key>(low +
                          plan.count_search.in_row(bytes, size, plan.count_order, true).index);
}

template <class Key>
struct Leader {
  uint32_t count = 0;
  Key key = 0;

  void offer(uint32_t new_count, Key new_key) {
    if (HWY_LIKELY(new_count < count)) return;
    key = new_count > count ? new_key : std::max(key, new_key);
    count = new_count;
  }
};

// Gives up once there have been more collisions than keys, which bounds its time.
template <class Key>
std::optional<Key> mode_by_hashing(const ModeSearch::Plan& plan, std::byte* scratch) {
  const Key* HWY_RESTRICT keys = buffer_at<Key>(scratch, plan.keys);
  Key* HWY_RESTRICT slots = buffer_at<Key>(scratch, plan.slots);
  uint32_t* HWY_RESTRICT counts = buffer_at<uint32_t>(scratch, plan.counts);
  const int64_t length = plan.length;
  const int shift = 64 - plan.slot_bits;
  const uint64_t last_slot = UINT64_MAX >> shift;
  std::fill_n(counts, last_slot + 1, 0);
  Leader<Key> leader;
  int64_t collisions = 0;
  for (int64_t i = 0; i < length; ++i) {
    const Key key = keys[i];
    uint64_t slot = static_cast<uint64_t>(int64_t{key}) * 0x9E37'79B9'7F4A'7C15 >> shift;
    // One branch, since whether a key is new can't be predicted.
    while (HWY_UNLIKELY(
        std::min<uint64_t>(counts[slot], static_cast<uint64_t>(int64_t{slots[slot]} ^ key)) != 0)) {
      if (++collisions > i + 256) return std::nullopt;
      slot = (slot + 1) & last_slot;
    }
    slots[slot] = key;
    leader.offer(++counts[slot], key);
  }
  return leader.key;
}

template <class Key>
Key mode_by_sorting(const ModeSearch::Plan& plan, std::byte* scratch) {
  const Key* keys = buffer_at<Key>(scratch, plan.keys);
  const int64_t* order =
      plan.sort->run(scratch + plan.keys, plan.length, scratch + plan.sort_scratch);
  Leader<Key> leader;
  Key previous = 0;
  uint32_t run = 0;
  for (int64_t i = 0; i < plan.length; ++i) {
    const Key key = keys[order[i]];
    run = (key == previous ? run : 0) + 1;
    previous = key;
    leader.offer(run, key);
  }
  return leader.key;
}

template <class Key>
HWY_NOINLINE Key mode_of_keys(const ModeSearch::Plan& plan, std::byte* scratch) {
  const Key* keys = buffer_at<Key>(scratch, plan.keys);
  const KeyRange<Key> range = key_range(keys, plan.length);
  if (range.width() == 0) return range.low;
  if (range.width() < static_cast<uint64_t>(plan.widest_range)) {
    uint32_t* counts = buffer_at<uint32_t>(scratch, plan.counts);
    const auto size = static_cast<int64_t>(range.width() + 1);
    std::fill_n(counts, size, 0);
    add_to_table(keys, plan.length, range.low, counts);
    return mode_of_table(plan, counts, size, range.low);
  }
  const std::optional<Key> mode = mode_by_hashing<Key>(plan, scratch);
  return mode.has_value() ? *mode : mode_by_sorting<Key>(plan, scratch);
}

// For a long row of a narrow type: counts every key that the type has, a piece at a time.
template <class K, class Key = typename K::Key>
Key mode_in_pieces(const ModeSearch::Plan& plan, const std::byte* row, std::byte* scratch) {
  constexpr Key kLowest = std::numeric_limits<Key>::min();
  Key* keys = buffer_at<Key>(scratch, plan.keys);
  uint32_t* counts = buffer_at<uint32_t>(scratch, plan.counts);
  std::fill_n(counts, plan.widest_range, 0);
  for (int64_t begin = 0; begin < plan.length; begin += plan.key_capacity) {
    const int64_t count = std::min(plan.length - begin, plan.key_capacity);
    store_keys(K(plan.order), row + begin * int64_t{sizeof(Key)}, count, keys);
    add_to_table(keys, count, kLowest, counts);
  }
  return mode_of_table(plan, counts, plan.widest_range, kLowest);
}

template <class K, class Key = typename K::Key>
int64_t mode_in_row(const ModeSearch::Plan& plan, const std::byte* row, std::byte* scratch) {
  const K keys(plan.order);
  if constexpr (sizeof(Key) <= 2) {
    if (plan.key_capacity < plan.length) {
      return find_key(keys, row, plan.length, mode_in_pieces<K>(plan, row, scratch), true);
    }
  }
  store_keys(keys, row, plan.length, scratch + plan.keys);
  return scan_for(PlainKeys<Key>(), scratch + plan.keys, plan.length,
                  mode_of_keys<Key>(plan, scratch), true);
}

ModeSearch::Kernels choose_mode_kernels(const Order& order) {
  return with_keys(order, [&]<class K>(K) HWY_ATTR {
    return ModeSearch::Kernels{lane_count<typename K::Key>(), mode_in_columns<K>, mode_in_row<K>};
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_mode_kernels);

namespace {

Order count_order() { return Order::sorting(WINNOW_UINT32, Prefer::largest); }

}  // namespace

ModeSearch::ModeSearch(const Order& order)
    : plan_{order, count_order(), BestSearch(count_order())},
      kernels_(HWY_DYNAMIC_DISPATCH(choose_mode_kernels)(order)) {}

int64_t ModeSearch::plan_rows(int64_t length) {
  if (length > UINT32_MAX) {
    fail(WINNOW_LIMIT_EXCEEDED, "%" PRId64 " elements exceed the counting limit of 2^32 - 1 a line",
         length);
  }
  const int size = plan_.order.size;
  const int64_t all_keys = size <= 2 ? int64_t{1} << (8 * size) : INT64_MAX;
  const bool in_pieces = length > std::max<int64_t>(all_keys / 4, 4096);
  plan_.length = length;
  plan_.key_capacity = in_pieces ? 4096 : length;
  plan_.widest_range = std::min({all_keys, 8 * length + 256, int64_t{1} << 20});
  // Few collisions in a short row, and a table that stays in cache for a long one.
  const int64_t slots = std::clamp<int64_t>(4096, 2 * length, 16 * length);
  plan_.slot_bits =
      std::min(static_cast<int>(std::bit_width(static_cast<uint64_t>(slots - 1))), 17);

  ScratchLayout layout;
  plan_.keys = layout.add(plan_.key_capacity, size);
  const int64_t slot_count = in_pieces ? 0 : int64_t{1} << plan_.slot_bits;
  plan_.counts = layout.add(std::max(plan_.widest_range, slot_count), sizeof(uint32_t));
  plan_.slots = layout.add(slot_count, size);
  if (!in_pieces) {
    plan_.sort.emplace(size, length);
    plan_.sort_scratch = layout.add(plan_.sort->scratch_size());
  }
  return layout.size();
}

}  // namespace winnow::internal
#endif
