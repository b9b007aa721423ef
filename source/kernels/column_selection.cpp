#include "kernels/column_selection.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/column_selection.cpp"
#include <hwy/foreach_target.h>

#include "kernels/keys-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

// Passes an element through one place of the lists. `moving` is the element until it finds its
// place, and from then on whatever it has pushed down. Comparing with the element's own key, not
// the moving one, keeps equal keys in order.
template <class V>
HWY_INLINE void pass_place(V key, V& moving_key, V& moving_position, V& held_key,
                           V& held_position) {
  const auto stays = hn::Gt(held_key, key);
  const V position = hn::IfThenElse(stays, held_position, moving_position);
  moving_position = hn::IfThenElse(stays, moving_position, held_position);
  held_position = position;
  const V larger = hn::Max(held_key, moving_key);
  moving_key = hn::Min(held_key, moving_key);
  held_key = larger;
}

template <class Key>
HWY_INLINE void insert_two(Vec<Key> first, Vec<Key> second, int64_t first_position, bool has_second,
                           const ColumnSelection::Lists& lists, int64_t places, int64_t slot) {
  auto first_key = first;
  auto second_key = second;
  auto first_at = splat(static_cast<Key>(first_position));
  auto second_at = splat(static_cast<Key>(first_position - 1));
  for (int64_t offset = 0; offset < places * lists.pitch; offset += lists.pitch) {
    auto key = load_vector<Key>(lists.keys + offset, slot);
    auto position = load_vector<Key>(lists.positions + offset, slot);
    pass_place(first, first_key, first_at, key, position);
    if (has_second) pass_place(second, second_key, second_at, key, position);
    store_vector<Key>(key, lists.keys + offset, slot);
    store_vector<Key>(position, lists.positions + offset, slot);
  }
}

// Goes from the last plane to the first, and lets an element pass its equals. So the lowest index
// wins, and even the lowest key displaces what the lists start with.
template <class K, class Key = typename K::Key>
void select_in_columns(const Columns& batch, const Order& order,
                       const ColumnSelection::Lists& target) {
  const K keys(order);
  const Columns columns = batch;
  const ColumnSelection::Lists lists = target;
  const int64_t lanes = lane_count<Key>();
  // The last vector overlaps the one before in the input, but has a slot of its own in the lists.
  const int64_t last_line = columns.count - lanes;
  const int64_t last_slot = (columns.count - 1) & -lanes;

  for (int64_t place = 0; place < lists.k; ++place) {
    for (int64_t slot = 0; slot <= last_slot; slot += lanes) {
      store_vector<Key>(splat(std::numeric_limits<Key>::min()), lists.keys + place * lists.pitch,
                        slot);
    }
  }
  int64_t position = columns.length - 1;
  if (columns.length % 2 != 0) {
    for (int64_t slot = 0; slot <= last_slot; slot += lanes) {
      const auto key =
          load_keys(keys, columns.data + position * columns.step, std::min(slot, last_line));
      insert_two<Key>(key, key, position, false, lists, 1, slot);
    }
    --position;
  }
  const std::byte* worst = lists.keys + (lists.k - 1) * lists.pitch;
  for (; position > 0; position -= 2) {
    const std::byte* plane = columns.data + position * columns.step;
    const int64_t seen = columns.length - 1 - position;
    const int64_t places = std::min(lists.k, seen + 2);
    // By now so few elements enter a list that the test for one is well predicted.
    const bool skips = seen > 8 * lists.k * lanes;
    for (int64_t slot = 0; slot <= last_slot; slot += lanes) {
      const int64_t line = std::min(slot, last_line);
      const auto first = load_keys(keys, plane, line);
      const auto second = load_keys(keys, plane - columns.step, line);
      if (skips &&
          hn::AllTrue(Tag<Key>(), hn::Gt(load_vector<Key>(worst, slot), hn::Max(first, second)))) {
        continue;
      }
      insert_two<Key>(first, second, position, true, lists, places, slot);
    }
  }
  for (int64_t place = 0; place < lists.k; ++place) {
    std::byte* positions = lists.positions + place * lists.pitch;
    store_vector<Key>(load_vector<Key>(positions, last_slot), positions, last_line);
  }
}

void choose_column_selection(const Order& order, ColumnSelection* selection) {
  with_keys(order, [&]<class K>(K) HWY_ATTR {
    selection->lanes = lane_count<typename K::Key>();
    selection->run = select_in_columns<K>;
  });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_column_selection);

ColumnSelection::ColumnSelection(const Order& order) {
  HWY_DYNAMIC_DISPATCH(choose_column_selection)(order, this);
}

}  // namespace winnow::internal
#endif
