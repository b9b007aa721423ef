// The sine, the cosine and the hyperbolic tangent of float32 vectors, within 3 units in the last
// place. They need rounding to nearest. Highway's own cover only a part of the range.
#if defined(WINNOW_KERNELS_ELEMENTWISE_TRIGONOMETRY_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef WINNOW_KERNELS_ELEMENTWISE_TRIGONOMETRY_INL
#undef WINNOW_KERNELS_ELEMENTWISE_TRIGONOMETRY_INL
#else
#define WINNOW_KERNELS_ELEMENTWISE_TRIGONOMETRY_INL
#endif

#include <cmath>

#include "kernels/simd/exp_log-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {

// Adding this rounds a float to an integer, which then stands in its low bits.
inline constexpr float kIntegerRounder = 0x1.8p23F;
// Up to this angle, the number of quarter turns has 8 bits.
inline constexpr float kLargestNearAngle = 400;

// The coefficients go from the constant term up.
template <class... Higher>
HWY_INLINE Floats polynomial([[maybe_unused]] Floats x, float constant, Higher... higher) {
  if constexpr (sizeof...(higher) == 0) {
    return splat(constant);
  } else {
    return hn::MulAdd(polynomial(x, higher...), x, splat(constant));
  }
}

// With t = e^(2 |x|) - 1, the result is t / (t + 2), in which nothing cancels.
HWY_INLINE Floats hyperbolic_tangent(Floats x) {
  const Floats twice = bounded(hn::Abs(hn::Add(x, x)), 0, 20);
  // With the bias added, the low bits are the exponent field of a power of two.
  const Floats rounder = splat(kIntegerRounder + 127);
  const Floats rounded = hn::MulAdd(twice, splat(kLog2OfE), rounder);
  const Floats power =
      hn::BitCast(Tag<float>(), hn::ShiftLeft<23>(hn::BitCast(Tag<uint32_t>(), rounded)));
  const Floats rest = reduced(twice, hn::Sub(rounded, rounder));
  const Floats series =
      polynomial(rest, 0.5F, 1.0F / 6, 1.0F / 24, 1.0F / 120, 1.0F / 720, 1.0F / 5040);
  const Floats t =
      hn::MulAdd(hn::MulAdd(hn::Mul(rest, rest), series, rest), power, hn::Sub(power, splat(1.0F)));
  return hn::CopySignToAbs(hn::Div(t, hn::Add(t, splat(2.0F))), x);
}

// The C library takes the far angles, and the other lanes keep their results.
template <bool kCosine>
HWY_NOINLINE Floats with_far_angles(Floats x, Floats near) {
  float angles[hn::MaxLanes(Tag<float>())];
  float results[hn::MaxLanes(Tag<float>())];
  store_vector<float>(x, angles);
  store_vector<float>(near, results);
  for (int64_t i = 0; i < lane_count<float>(); ++i) {
    if (std::fabs(angles[i]) > kLargestNearAngle) {
      results[i] = kCosine ? std::cos(angles[i]) : std::sin(angles[i]);
    }
  }
  return load_vector<float>(results);
}

// Whole quarter turns are taken off, and their number chooses the series and the sign.
template <bool kCosine>
HWY_INLINE Floats sinusoid(Floats x) {
  const Floats rounded = hn::MulAdd(x, splat(0.63661977F), splat(kIntegerRounder));
  const Floats turns = hn::Sub(rounded, splat(kIntegerRounder));
  // pi / 2 in four parts. The first three have 16 bits, so their products are exact.
  Floats rest = hn::MulAdd(turns, splat(-0x1.921ep+0F), x);
  rest = hn::MulAdd(turns, splat(-0x1.b544p-16F), rest);
  rest = hn::MulAdd(turns, splat(-0x1.0b46p-34F), rest);
  rest = hn::MulAdd(turns, splat(-0x1.1a6262p-54F), rest);
  const Floats square = hn::Mul(rest, rest);
  const Floats odd =
      hn::Mul(rest, polynomial(square, 1, -1.0F / 6, 1.0F / 120, -1.0F / 5040, 1.0F / 362880));
  const Floats even = polynomial(square, 1, -0.5F, 1.0F / 24, -1.0F / 720, 1.0F / 40320);

  const auto quadrant =
      hn::Add(hn::BitCast(Tag<uint32_t>(), rounded), splat<uint32_t>(kCosine ? 1 : 0));
  const auto takes_even = hn::RebindMask(Tag<float>(), hn::TestBit(quadrant, splat<uint32_t>(1)));
  const Floats sign = hn::And(hn::BitCast(Tag<float>(), hn::ShiftLeft<30>(quadrant)), splat(-0.0F));
  const Floats near = hn::Xor(hn::IfThenElse(takes_even, even, odd), sign);
  if (hn::AllFalse(Tag<float>(), hn::Gt(hn::Abs(x), splat(kLargestNearAngle)))) return near;
  return with_far_angles<kCosine>(x, near);
}

HWY_INLINE Floats sine(Floats x) { return sinusoid<false>(x); }
HWY_INLINE Floats cosine(Floats x) { return sinusoid<true>(x); }

}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
