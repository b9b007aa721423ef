// The vector loops that find the largest key of a line.
#pragma once

#include "kernels/keys/key_order.hpp"
#include "kernels/layout/axis_lines.hpp"

namespace winnow::internal {

struct MaxKeySearch {
  explicit MaxKeySearch(const Order& order);

  int64_t lanes;

  // Of equal keys the first wins, or with `backward` the last.
  Best (*in_row)(const std::byte* row, int64_t length, const Order& order, bool backward);

  // Writes each line's largest key and its first position, both as wide as the elements.
  void (*in_columns)(const Columns& columns, const Order& order, std::byte* keys,
                     std::byte* positions);
};

}  // namespace winnow::internal
