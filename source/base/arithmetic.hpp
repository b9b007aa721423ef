// Arithmetic on sizes that come from outside.
#pragma once

#include <algorithm>
#include <cstdint>

#include "base/error.hpp"

namespace winnow::internal {

inline int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  if (add_overflows(a, b, sum)) {
    fail(WINNOW_LIMIT_EXCEEDED, "a size overflows 64 bits: %" PRId64 " + %" PRId64, a, b);
  }
  return sum;
}

inline int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  if (multiply_overflows(a, b, product)) {
    fail(WINNOW_LIMIT_EXCEEDED, "a size overflows 64 bits: %" PRId64 " x %" PRId64, a, b);
  }
  return product;
}

// For a >= 0 and b > 0.
constexpr int64_t divide_up(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }
constexpr int64_t round_up(int64_t a, int64_t multiple) {
  return divide_up(a, multiple) * multiple;
}

// Takes the lowest digit off a number written with a different base at each place.
constexpr int64_t next_digit(int64_t& number, int64_t base) {
  const int64_t whole = number;
  number = whole < base ? 0 : whole / base;
  return whole - number * base;
}

// Where part `index` begins, when `count` things are cut into `parts` that differ by at most 1.
constexpr int64_t start_of_part(int64_t count, int64_t parts, int64_t index) {
  return count / parts * index + std::min(count % parts, index);
}

}  // namespace winnow::internal
