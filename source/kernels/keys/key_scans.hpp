// Single passes over keys, for plans that are written once for all types.
//
// A buffer of keys has room for a vector past its end, which a scan may overwrite. A count is at
// least 1, and a rank counts from 0 in the stable order that has the largest key first.
#pragma once

#include "kernels/keys/key_order.hpp"
#include "kernels/layout/axis_lines.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {

// Both ends are included.
struct KeyBounds {
  int64_t low = INT64_MAX;
  int64_t high = INT64_MIN;

  void include(const KeyBounds& other) {
    low = std::min(low, other.low);
    high = std::max(high, other.high);
  }
  uint64_t below_high(int64_t key) const {
    return static_cast<uint64_t>(high) - static_cast<uint64_t>(key);
  }
  uint64_t width() const { return below_high(low); }
};

struct RankedKey {
  int64_t key;
  int64_t equals_before;
};

struct KeyScans {
  explicit KeyScans(const Order& order);

  // A lane of the narrowest type must be able to count a line.
  static constexpr int64_t kMostInLane = 127;
  // The keys that fit a buffer on the stack.
  static constexpr int64_t kTile = 512;
  struct Tile {
    alignas(64) std::byte keys[kTile * sizeof(int64_t) + 64];
  };

  int key_size;
  int64_t lanes = 0;

  // Writes nothing past the keys.
  void (*store)(const Order& order, const std::byte* elements, int64_t count, std::byte* keys);
  KeyBounds (*bounds)(const std::byte* keys, int64_t count);
  int64_t (*count_above)(std::byte* keys, int64_t count, int64_t threshold);
  // Returns how many were kept. `kept` may be `keys`.
  int64_t (*keep_within)(const std::byte* keys, int64_t count, KeyBounds bounds, std::byte* kept);
  // Bisects `bounds`, which are the keys'. `spare` has room for them, and may be `keys`.
  RankedKey (*at_rank)(std::byte* keys, int64_t count, KeyBounds bounds, int64_t rank,
                       std::byte* spare, const Executor& executor);
  // The index of the wanted key. If it lies further on, -1, and `wanted` counts from there.
  int64_t (*find)(const std::byte* keys, int64_t count, RankedKey& wanted);

  // For each line, the position of the element at `rank`, or with `nan_wins` of the first NaN.
  // Lines have at most kMostInLane elements, and positions are as wide as those.
  void (*rank_in_columns)(const Columns& columns, const Order& order, int64_t rank, bool nan_wins,
                          std::byte* positions);
  // For each key, how many of the table's at most kMostInLane are smaller, or with `rest` are not.
  void (*count_smaller)(const std::byte* table, int64_t length, const std::byte* keys,
                        int64_t count, bool rest, std::byte* counts);

  // As `store` and `bounds`, for counts of any size: these look for a cancellation.
  void store_long(const Order& order, const std::byte* elements, int64_t count, std::byte* keys,
                  const Executor& executor) const {
    for (const auto [begin, end] : Stretches(count, executor))
      store(order, elements + begin * key_size, end - begin, keys + begin * key_size);
  }
  KeyBounds bounds_long(const std::byte* keys, int64_t count, const Executor& executor) const {
    KeyBounds all;
    for (const auto [begin, end] : Stretches(count, executor))
      all.include(bounds(keys + begin * key_size, end - begin));
    return all;
  }
};

}  // namespace winnow::internal
