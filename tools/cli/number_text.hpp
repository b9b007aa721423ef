// Numbers in the fewest digits that read back as the same value of their type.
#pragma once

#include <charconv>
#include <cmath>
#include <cstddef>
#include <string>
#include <type_traits>

#include "winnow/winnow.h"

namespace winnow::cli {

template <typename T>
std::string format_number(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) return "nan";  // No operator tells one NaN from another.
  }
  char digits[32];
  return {digits, std::to_chars(digits, digits + sizeof digits, value).ptr};
}

// Element `index` of dense `data`, which need not be aligned.
std::string format_element(winnow_dtype dtype, const void* data, std::size_t index);

}  // namespace winnow::cli
