#include "kernels/keys/key_order.hpp"

#include <algorithm>
#include <bit>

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
      flip(prefer == Prefer::largest ? 0 : -1),
      top(INT64_MAX >> (64 - 8 * size)),
      floor(~top) {
  if (is_float(dtype)) {
    const int64_t infinity = infinity_bits(dtype);
    flip &= floor;
    zero_key = nans == Nans::win ? floor + infinity : top - infinity;
    nan_key = nans == Nans::win ? zero_key + infinity + 1 : zero_key - infinity - 1;
    (nans == Nans::win ? top : floor) = nan_key;
  } else if (dtype == WINNOW_BOOL) {
    top = std::max(flip, flip ^ 1);
  } else if (!is_signed_integer(dtype)) {
    flip ^= floor;
  }
}

Order Order::of_keys() const {
  static_assert(WINNOW_INT64 == WINNOW_INT8 + 3);
  return sorting(WINNOW_INT8 + std::countr_zero(static_cast<unsigned>(size)), Prefer::largest);
}

}  // namespace winnow::internal
