// The exponential and the logarithm of float32 vectors, within 3 units in the last place. They need
// rounding to nearest, and give NaN for NaN. Highway's own cover neither infinities nor NaN.
#if defined(WINNOW_KERNELS_EXPONENTIAL_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_EXPONENTIAL_INL
#undef WINNOW_KERNELS_EXPONENTIAL_INL
#else
#define WINNOW_KERNELS_EXPONENTIAL_INL
#endif

#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

using Floats = Vec<float>;

inline constexpr float kInfinity = std::numeric_limits<float>::infinity();
// ln 2 in two parts. The first has so few bits that its product with any exponent is exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;
// Adding this rounds a float to an integer, which then stands in its low bits.
inline constexpr float kRounder = 0x1.8p23F;

// The integer nearest to x / ln 2, plus kRounder.
HWY_INLINE Floats rounded_exponent(Floats x) {
  return hn::MulAdd(x, splat(1.44269504F), splat(kRounder));
}

// e^x / 2^exponent, by the polynomial with the least relative error on [-ln 2 / 2, ln 2 / 2].
HWY_INLINE Floats exponential_fraction(Floats x, Floats exponent) {
  Floats rest = hn::MulAdd(exponent, splat(-kLn2High), x);
  rest = hn::MulAdd(exponent, splat(-kLn2Low), rest);
  Floats sum = hn::MulAdd(rest, splat(0.008290229F), splat(0.041898392F));
  sum = hn::MulAdd(sum, rest, splat(0.1666764F));
  sum = hn::MulAdd(sum, rest, splat(0.49999145F));
  sum = hn::MulAdd(sum, rest, splat(0.9999997F));
  return hn::MulAdd(sum, rest, splat(1.0F));
}

// 2^n, for n + kRounder with n in [-126, 127].
HWY_INLINE Floats power_of_two(Floats rounded) {
  const auto exponent = hn::ShiftLeft<23>(hn::BitCast(Tag<uint32_t>(), rounded));
  return hn::BitCast(Tag<float>(), hn::Add(exponent, splat<uint32_t>(127U << 23)));
}

// For x <= 0, as after a maximum is subtracted. Below -87 it gives 0, which keeps slow subnormals
// out of what follows.
HWY_INLINE Floats exponential_of_nonpositive(Floats x) {
  const Floats rounded = rounded_exponent(x);
  const Floats exponent = hn::Sub(rounded, splat(kRounder));
  const Floats fraction = exponential_fraction(x, exponent);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  const __mmask16 kept = _mm512_cmp_ps_mask(x.raw, splat(-87.0F).raw, _CMP_NLT_UQ);
  return Floats{_mm512_maskz_scalef_ps(kept, fraction.raw, exponent.raw)};
#else
  return hn::IfThenZeroElse(hn::Lt(x, splat(-87.0F)), hn::Mul(fraction, power_of_two(rounded)));
#endif
}

// For any x.
HWY_INLINE Floats exponential(Floats x) {
  // Beyond these the result is 0 or infinite. A NaN passes through both.
  const Floats least = splat(-104.0F);
  const Floats most = splat(89.0F);
#if HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
  x = hn::Min(most, hn::Max(least, x));
#else
  x = hn::IfThenElse(hn::Lt(x, least), least, hn::IfThenElse(hn::Gt(x, most), most, x));
#endif
  const Floats rounded = rounded_exponent(x);
  const Floats exponent = hn::Sub(rounded, splat(kRounder));
  const Floats fraction = exponential_fraction(x, exponent);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return Floats{_mm512_scalef_ps(fraction.raw, exponent.raw)};
#else
  // 2^exponent may not be a float, but its two halves are.
  const Floats half = hn::MulAdd(exponent, splat(0.5F), splat(kRounder));
  const Floats other_half = hn::Sub(rounded, hn::Sub(half, splat(kRounder)));
  return hn::Mul(hn::Mul(fraction, power_of_two(half)), power_of_two(other_half));
#endif
}

HWY_INLINE Floats sigmoid(Floats x) {
  const Floats one = splat(1.0F);
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return hn::Div(one, hn::Add(one, exponential(hn::Neg(x))));
#else
  const Floats small = exponential_of_nonpositive(hn::Or(x, splat(-0.0F)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, splat(0.0F)), small, one), hn::Add(one, small));
#endif
}

// With x = 2^exponent * (1 + f), and s = f / (2 + f): ln(1 + f) = 2 atanh s = f - s * (f - series).
HWY_INLINE Floats logarithm(Floats x) {
  const auto is_tiny = hn::Lt(x, splat(0x1p-126F));
  const Floats normal = hn::IfThenElse(is_tiny, hn::Mul(x, splat(0x1p23F)), x);
  const auto root_of_half = splat<uint32_t>(0x3F3504F3);
  const auto bits = hn::Sub(hn::BitCast(Tag<uint32_t>(), normal), root_of_half);
  const auto significand = hn::Add(hn::And(bits, splat<uint32_t>(0x7FFFFF)), root_of_half);
  const Floats exponent =
      hn::Sub(hn::ConvertTo(Tag<float>(), hn::ShiftRight<23>(hn::BitCast(Tag<int32_t>(), bits))),
              hn::IfThenElseZero(is_tiny, splat(23.0F)));

  const Floats f = hn::Sub(hn::BitCast(Tag<float>(), significand), splat(1.0F));
  const Floats s = hn::Div(f, hn::Add(f, splat(2.0F)));
  const Floats square = hn::Mul(s, s);
  Floats series = hn::MulAdd(square, splat(2.0F / 9), splat(2.0F / 7));
  series = hn::MulAdd(series, square, splat(2.0F / 5));
  series = hn::MulAdd(series, square, splat(2.0F / 3));
  Floats result = hn::NegMulAdd(s, hn::NegMulAdd(series, square, f), f);
  result = hn::MulAdd(exponent, splat(kLn2High), hn::MulAdd(exponent, splat(kLn2Low), result));

  result = hn::IfThenElse(hn::Lt(x, splat(kInfinity)), result, x);
  result = hn::IfThenElse(hn::Eq(x, splat(0.0F)), splat(-kInfinity), result);
  const Floats nan = splat(std::numeric_limits<float>::quiet_NaN());
  return hn::IfThenElse(hn::Lt(x, splat(0.0F)), nan, result);
}

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
