#include "kernels/order.hpp"

#include <algorithm>

namespace winnow::internal {
namespace {

int64_t infinity_bits(DType dtype) {
  switch (dtype) {
    case WINNOW_FLOAT64:
      return 0x7FF0'0000'0000'0000;
    case WINNOW_FLOAT32:
      return 0x7F80'0000;
    case WINNOW_FLOAT16:
      return 0x7C00;
    default:
      return 0x7F80;
  }
}

}  // namespace

Order::Order(DType dtype, Prefer prefer, Nans nans)
    : size(element_size(dtype)),
      merges(is_float(dtype) || dtype == WINNOW_BOOL),
      flip(prefer == Prefer::largest ? 0 : -1) {
  if (is_float(dtype)) {
    infinity = infinity_bits(dtype);
    nan_key = nans == Nans::win ? infinity + 1 : -infinity - 1;
    top = std::max(infinity, nan_key);
  } else if (dtype == WINNOW_BOOL) {
    top = std::max(flip, flip ^ 1);
  } else {
    top = INT64_MAX >> (64 - 8 * size);
    if (!is_signed_integer(dtype)) flip ^= ~top;
  }
}

Order Order::of_keys() const {
  static_assert(WINNOW_INT64 == WINNOW_INT8 + 3);
  return sorting(WINNOW_INT8 + __builtin_ctz(static_cast<unsigned>(size)), Prefer::largest);
}

}  // namespace winnow::internal
