// What standard C++20 lacks, in the spelling of GCC and Clang.
#pragma once

#include <strings.h>

#include <cstdint>

// The function's arguments from `format_index` on are those of printf.
#define WINNOW_PRINTF(format_index) __attribute__((format(printf, format_index, format_index + 1)))
#define WINNOW_COLD [[gnu::cold]]

namespace winnow::internal {

// These leave the wrapped result in `result` when they return true.
inline bool add_overflows(int64_t a, int64_t b, int64_t& result) {
  return __builtin_add_overflow(a, b, &result);
}
inline bool multiply_overflows(int64_t a, int64_t b, int64_t& result) {
  return __builtin_mul_overflow(a, b, &result);
}

inline bool equal_but_for_case(const char* a, const char* b) { return strcasecmp(a, b) == 0; }

}  // namespace winnow::internal
