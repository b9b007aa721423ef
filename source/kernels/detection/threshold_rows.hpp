// Finds the few rows that have a large key, at less cost than finding every row's largest.
#pragma once

#include "kernels/keys/key_order.hpp"
#include "kernels/layout/axis_lines.hpp"

namespace winnow::internal {

struct RowFilter {
  // For elements of at most 4 bytes.
  explicit RowFilter(const Order& order);

  int64_t lanes;
  // The first row from `row` on with a key of `least` or more, or else `end`. Rows are at least a
  // vector long.
  int64_t (*next)(const Rows& rows, int64_t row, int64_t end, int64_t length, const Order& order,
                  int64_t least);
};

}  // namespace winnow::internal
