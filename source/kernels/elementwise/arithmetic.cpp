// The kernel of each Operation.
#include <cmath>
#include <functional>

#include "kernels/elementwise/element_kernel.hpp"
#include "kernels/simd/without_sve.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/elementwise/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "kernels/elementwise/map-inl.hpp"
#include "kernels/simd/exp_log-inl.hpp"
#include "kernels/simd/remainder-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

// Functions of single elements.
template <class T>
struct Scalar {
  static constexpr bool kIsFloat = std::is_floating_point_v<T>;
  static constexpr bool kIsSignedInteger = !kIsFloat && std::is_signed_v<T>;

  // Unsigned arithmetic wraps.
  static HWY_INLINE auto wrapping(T a) {
    if constexpr (kIsFloat) {
      return a;
    } else {
      return static_cast<std::make_unsigned_t<T>>(a);
    }
  }
  static HWY_INLINE bool is_negative(T a) { return std::is_signed_v<T> && std::less()(a, T{0}); }
  static HWY_INLINE bool is_nan(T a) { return kIsFloat && std::isnan(a); }

  static HWY_INLINE T add(T a, T b) { return static_cast<T>(wrapping(a) + wrapping(b)); }
  static HWY_INLINE T subtract(T a, T b) { return static_cast<T>(wrapping(a) - wrapping(b)); }
  static HWY_INLINE T multiply(T a, T b) { return static_cast<T>(wrapping(a) * wrapping(b)); }
  static HWY_INLINE T negate(T a) { return static_cast<T>(-wrapping(a)); }
  static HWY_INLINE T absolute(T a) {
    if constexpr (kIsFloat) return std::fabs(a);
    return is_negative(a) ? negate(a) : a;
  }

  static HWY_INLINE T divide(T a, T b) {
    if constexpr (std::is_same_v<T, int32_t>) {
      // float64 has vector division, and never rounds such a quotient across an integer.
      const bool negates = b == -1;
      const double divisor = negates ? 1 : b;
      return static_cast<T>(static_cast<double>(negates ? negate(a) : a) / divisor);
    }
    return kIsSignedInteger && b == static_cast<T>(-1) ? negate(a) : a / b;
  }
  static HWY_INLINE T remainder(T a, T b) {
    if constexpr (kIsFloat) return std::fmod(a, b);
    return subtract(a, multiply(divide(a, b), b));
  }
  static HWY_INLINE T modulo(T a, T b) {
    const T rest = remainder(a, b);
    if constexpr (kIsFloat) {
      if (rest == 0) return std::copysign(rest, b);
    }
    return rest != 0 && is_negative(rest) != is_negative(b) ? add(rest, b) : rest;
  }

  // Of equals and of NaNs, the first.
  static HWY_INLINE T minimum(T a, T b) { return (int{is_nan(a)} | (a <= b)) != 0 ? a : b; }
  static HWY_INLINE T maximum(T a, T b) { return (int{is_nan(a)} | (a >= b)) != 0 ? a : b; }
  static HWY_INLINE T clip(T a, T least, T most) {
    const T raised = maximum(a, least);
    return (int{is_nan(a)} | (raised <= most) | int{is_nan(least)}) != 0 ? raised : most;
  }

  static HWY_INLINE uint8_t equal(T a, T b) { return a == b; }
  static HWY_INLINE uint8_t less(T a, T b) { return a < b; }
  static HWY_INLINE uint8_t less_or_equal(T a, T b) { return a <= b; }
  static HWY_INLINE T select(uint8_t condition, T a, T b) { return condition != 0 ? a : b; }

  static HWY_INLINE T floor(T a) { return std::floor(a); }
  static HWY_INLINE T square_root(T a) { return std::sqrt(a); }
  static HWY_INLINE T exponential(T a) { return std::exp(a); }
  static HWY_INLINE T logarithm(T a) { return std::log(a); }
  static HWY_INLINE T sigmoid(T a) { return 1 / (1 + std::exp(-a)); }
  static HWY_INLINE T dequantize(T a, T zero_point, T scale) { return (a - zero_point) * scale; }

  static HWY_INLINE T both(T a, T b) { return std::min(a, b) != 0; }
  static HWY_INLINE T either(T a, T b) { return (a | b) != 0; }
  static HWY_INLINE T invert(T a) { return a == 0; }
};

template <class T, T (*kFunction)(T, T), bool kWantsVectors>
bool divide_checked(void* results, int64_t count, const void* a, const void* b, const void* c) {
  if constexpr (std::is_integral_v<T>) {
    bool has_zero = false;
    for_vectors<T>(0, count, [&](auto place) WINNOW_INLINE_LAMBDA {
      const auto divisors = place.load(static_cast<const T*>(b), 1);
      has_zero |= !hn::AllFalse(Tag<T>(), hn::Eq(divisors, splat<T>(0)));
    });
    if (has_zero) return false;
  }
  return kMap<kFunction, kWantsVectors>(results, count, a, b, c);
}

template <Operation kOperation>
bool map_floats(void* results, int64_t count, const void* a, const void*, const void*) {
  const auto function = [](Floats x) WINNOW_INLINE_LAMBDA {
    if constexpr (kOperation == Operation::exponential) return exponential(x);
    if constexpr (kOperation == Operation::logarithm) return logarithm(x);
    if constexpr (kOperation == Operation::sigmoid) return sigmoid(x);
  };
  transform_floats(static_cast<const float*>(a), static_cast<float*>(results), count, 0,
                   kPrefetchDistance, function);
  return true;
}

template <Operation kOperation, class T, T (*kFunction)(T)>
constexpr ElementKernel transcendental() {
  if constexpr (std::is_same_v<T, float>) {
    return map_floats<kOperation>;
  } else {
    return kMap<kFunction>;
  }
}

template <class T>
ElementKernel float_kernel(Operation operation) {
  using S = Scalar<T>;
  switch (operation) {
    case Operation::floor:
      return kMap<S::floor>;
    case Operation::square_root:
      return kMap<S::square_root>;
    case Operation::exponential:
      return transcendental<Operation::exponential, T, S::exponential>();
    case Operation::logarithm:
      return transcendental<Operation::logarithm, T, S::logarithm>();
    default:
      return transcendental<Operation::sigmoid, T, S::sigmoid>();
  }
}

template <class T>
ElementKernel numeric_kernel(Operation operation) {
  using S = Scalar<T>;
  constexpr bool kIsInt32 = std::is_same_v<T, int32_t>;
  switch (operation) {
    case Operation::add:
      return kMap<S::add>;
    case Operation::subtract:
      return kMap<S::subtract>;
    case Operation::multiply:
      return kMap<S::multiply>;
    case Operation::divide:
      return divide_checked<T, S::divide, sizeof(T) == 4>;
    case Operation::remainder:
      return divide_checked<T, S::remainder, kIsInt32>;
    case Operation::modulo:
      return divide_checked<T, S::modulo, kIsInt32>;
    case Operation::minimum:
      return kMap<S::minimum>;
    case Operation::maximum:
      return kMap<S::maximum>;
    case Operation::clip:
      return kMap<S::clip>;
    case Operation::negate:
      return kMap<S::negate>;
    case Operation::absolute:
      return kMap<S::absolute>;
    case Operation::equal:
      return kMap<S::equal>;
    case Operation::less:
      return kMap<S::less>;
    case Operation::less_or_equal:
      return kMap<S::less_or_equal>;
    default:
      if constexpr (S::kIsFloat) return float_kernel<T>(operation);
      return nullptr;
  }
}

ElementKernel choose_arithmetic(Operation operation, DType dtype) {
  if (operation == Operation::both) return kMap<Scalar<uint8_t>::both>;
  if (operation == Operation::either) return kMap<Scalar<uint8_t>::either>;
  if (operation == Operation::invert) return kMap<Scalar<uint8_t>::invert>;
  if (operation == Operation::dequantize) return kMap<Scalar<float>::dequantize>;
  if (operation == Operation::select) {
    return with_width(element_size(dtype), []<class T>(T) { return kMap<Scalar<T>::select>; });
  }
  if (dtype == WINNOW_FLOAT32) return numeric_kernel<float>(operation);
  if (dtype == WINNOW_FLOAT64) return numeric_kernel<double>(operation);
  if (dtype == WINNOW_INT32) return numeric_kernel<int32_t>(operation);
  if (dtype == WINNOW_INT64) return numeric_kernel<int64_t>(operation);
  return numeric_kernel<uint64_t>(operation);
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_arithmetic);

ElementKernel arithmetic_kernel(Operation operation, DType dtype) {
  return HWY_DYNAMIC_DISPATCH(choose_arithmetic)(operation, dtype);
}

}  // namespace winnow::internal
#endif
