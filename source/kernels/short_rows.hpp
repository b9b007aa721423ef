// Finds the largest key of many short rows at once: it transposes them as it reads them, so that
// each has a lane.
#pragma once

#include "kernels/lines.hpp"
#include "kernels/order.hpp"

namespace winnow::internal {

// For bytes it is 256, since a lane must hold a position.
inline constexpr int64_t kLongestShortRow = 448;

// Writes each row's largest key and its first position, both as wide as the elements.
using ShortRowSearch = void (*)(const Rows& rows, int64_t count, int64_t length, const Order& order,
                                std::byte* keys, std::byte* positions);

ShortRowSearch short_row_search_for(const Order& order);

}  // namespace winnow::internal
