// Functions of single elements, for the expressions of operator_table.inc. They are inlined into
// the loops of each vector target.
#pragma once

#include <hwy/base.h>

#include <algorithm>
#include <cmath>
#include <functional>

namespace winnow::internal::scalar_math {

template <class T>
inline constexpr bool kIsSignedInteger = std::is_integral_v<T>&& std::is_signed_v<T>;

// Unsigned arithmetic wraps.
template <class T>
HWY_INLINE auto wrapping(T a) {
  if constexpr (std::is_floating_point_v<T>) {
    return a;
  } else {
    return static_cast<std::make_unsigned_t<T>>(a);
  }
}

template <class T>
HWY_INLINE bool is_negative(T a) {
  return std::is_signed_v<T> && std::less()(a, T{0});
}

template <class T>
HWY_INLINE bool is_nan(T a) {
  return std::is_floating_point_v<T> && std::isnan(a);
}

template <class T>
HWY_INLINE T add(T a, T b) {
  return static_cast<T>(wrapping(a) + wrapping(b));
}

template <class T>
HWY_INLINE T subtract(T a, T b) {
  return static_cast<T>(wrapping(a) - wrapping(b));
}

template <class T>
HWY_INLINE T multiply(T a, T b) {
  return static_cast<T>(wrapping(a) * wrapping(b));
}

template <class T>
HWY_INLINE T negate(T a) {
  return static_cast<T>(-wrapping(a));
}

template <class T>
HWY_INLINE T absolute(T a) {
  if constexpr (std::is_floating_point_v<T>) return std::fabs(a);
  return is_negative(a) ? negate(a) : a;
}

template <class T>
HWY_INLINE T divide(T a, T b) {
  if constexpr (std::is_same_v<T, int32_t>) {
    // float64 has vector division, and never rounds such a quotient across an integer.
    const bool negates = b == -1;
    const double divisor = negates ? 1 : b;
    return static_cast<T>(static_cast<double>(negates ? negate(a) : a) / divisor);
  }
  return kIsSignedInteger<T> && b == static_cast<T>(-1) ? negate(a) : a / b;
}

// The result has the sign of a.
template <class T>
HWY_INLINE T truncated_remainder(T a, T b) {
  if constexpr (std::is_floating_point_v<T>) return std::fmod(a, b);
  return subtract(a, multiply(divide(a, b), b));
}

// The result has the sign of b.
template <class T>
HWY_INLINE T floored_remainder(T a, T b) {
  const T rest = truncated_remainder(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    if (rest == 0) return std::copysign(rest, b);
  }
  return rest != 0 && is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
}

// Of equals and of NaNs, the first.
template <class T>
HWY_INLINE T minimum(T a, T b) {
  return (int{is_nan(a)} | (a <= b)) != 0 ? a : b;
}

template <class T>
HWY_INLINE T maximum(T a, T b) {
  return (int{is_nan(a)} | (a >= b)) != 0 ? a : b;
}

template <class T>
HWY_INLINE T clip(T a, T least, T most) {
  const T raised = maximum(a, least);
  return (int{is_nan(a)} | (raised <= most) | int{is_nan(least)}) != 0 ? raised : most;
}

// Any byte but 0 is true.
template <class T>
HWY_INLINE bool logical_and(T a, T b) {
  return std::min(a, b) != 0;
}

template <class T>
HWY_INLINE bool logical_or(T a, T b) {
  return (a | b) != 0;
}

template <class T>
HWY_INLINE bool logical_not(T a) {
  return a == 0;
}

}  // namespace winnow::internal::scalar_math
