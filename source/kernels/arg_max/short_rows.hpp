// Finds the largest key of many short rows at once: it transposes them as it reads them, so that
// each has a lane.
#pragma once

#include "kernels/keys/key_order.hpp"
#include "kernels/layout/axis_lines.hpp"

namespace winnow::internal {

struct ShortRowSearch {
  // Up to here, giving a row a lane costs less than reducing across lanes and searching it.
  int64_t longest;
  // Writes each row's largest key and its first position, both as wide as the elements.
  void (*run)(const Rows& rows, int64_t count, int64_t length, const Order& order, std::byte* keys,
              std::byte* positions);
};

ShortRowSearch short_row_search_for(const Order& order);

}  // namespace winnow::internal
