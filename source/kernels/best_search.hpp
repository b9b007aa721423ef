// The vector loops that find the largest key of a line.
#pragma once

#include "kernels/lines.hpp"
#include "kernels/order.hpp"

namespace winnow::internal {

struct BestSearch {
  explicit BestSearch(const Order& order);

  int64_t lanes;

  // Of equal keys the first wins, or with `backward` the last.
  Best (*in_row)(const std::byte* row, int64_t length, const Order& order, bool backward);

  // The same for `count` rows, as arrays of keys and of indices.
  void (*in_rows)(const Rows& rows, int64_t count, int64_t length, const Order& order,
                  bool backward, int64_t* keys, int64_t* indices);

  // Writes each line's largest key and its first position, both as wide as the elements.
  void (*in_columns)(const Columns& columns, const Order& order, std::byte* keys,
                     std::byte* positions);
};

}  // namespace winnow::internal
