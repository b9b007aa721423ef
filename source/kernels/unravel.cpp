#include "kernels/unravel.hpp"

#include <atomic>
#include <bit>

#include "base/arithmetic.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/unravel.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

#if HWY_TARGET != HWY_SCALAR

// The lanes of `n` are below 2^31. Only the even 32-bit lanes have a widening multiply.
HWY_INLINE Vec<uint64_t> multiply_even(Vec<uint64_t> n, uint64_t factor) {
  const Tag<uint32_t> halves;
  return hn::MulEven(hn::BitCast(halves, n), hn::BitCast(halves, splat<uint64_t>(factor)));
}

// Leaves the quotient in `n` and returns the remainder.
HWY_INLINE Vec<uint64_t> divide(Vec<uint64_t>& n, const Divisor& divisor) {
  const auto dividend = n;
  n = hn::ShiftRightSame(multiply_even(n, divisor.multiplier), 31 + divisor.shift);
  return hn::Sub(dividend, multiply_even(n, divisor.value));
}

HWY_INLINE Vec<uint32_t> divide(Vec<uint32_t>& n, const Divisor& divisor) {
  const Tag<uint32_t> tag;
  const auto dividend = n;
  // Doubling makes the product's upper half the result of a shift by 31.
  const auto pairs = hn::BitCast(Tag<uint64_t>(), hn::Add(n, n));
  const auto even = hn::ShiftRight<32>(multiply_even(pairs, divisor.multiplier));
  const auto odd = multiply_even(hn::ShiftRight<32>(pairs), divisor.multiplier);
  n = hn::ShiftRightSame(hn::OddEven(hn::BitCast(tag, odd), hn::BitCast(tag, even)), divisor.shift);
  return hn::Sub(dividend, hn::Mul(n, splat(static_cast<uint32_t>(divisor.value))));
}

// Below kRealLimit, (n + 0.5) / value is further from an integer than two roundings can move it, in
// any rounding mode. The rest is exact. An integer added to 2^52 stands in the double's low bits.
HWY_INLINE Vec<uint64_t> divide(Vec<uint64_t>& n, const RealDivisor& divisor) {
  const Tag<uint64_t> tag;
  const auto base = splat(0x1p52);
  const auto base_bits = hn::BitCast(tag, base);
  const auto raised = hn::BitCast(Tag<double>(), hn::Or(n, base_bits));
  const auto middle = hn::Sub(raised, splat(0x1p52 - 0.5));
  const auto quotient = hn::Floor(hn::Mul(middle, splat(divisor.reciprocal)));
  n = hn::Xor(hn::BitCast(tag, hn::Add(quotient, base)), base_bits);
  return hn::Xor(hn::BitCast(tag, hn::NegMulAdd(quotient, splat(divisor.value), raised)),
                 base_bits);
}

template <class T>
using Lane = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
HWY_INLINE Vec<Lane<T>> load_lanes(const T* source) {
  const auto stored = hn::LoadU(hn::Rebind<T, Tag<Lane<T>>>(), source);
  if constexpr (sizeof(T) < 4) {
    return hn::PromoteTo(Tag<uint32_t>(), stored);
  } else {
    return stored;
  }
}

template <class T>
HWY_INLINE void store_lanes(Vec<Lane<T>> lanes, T* target) {
  const hn::Rebind<T, Tag<Lane<T>>> tag;
  if constexpr (sizeof(T) < 4) {
    hn::StoreU(hn::TruncateTo(tag, lanes), tag, target);
  } else {
    hn::StoreU(lanes, tag, target);
  }
}

template <class T, class Divisors>
bool unravel_as(const UnravelPlan& plan, const Divisors& divisors, const T* indices, int64_t count,
                T* coordinates) {
  using L = Lane<T>;
  const int64_t lanes = lane_count<L>();
  const int64_t plane = plan.count;
  const int last_axis = plan.rank - 1;
  const auto largest = splat(static_cast<L>(plan.largest));
  auto signs = splat<L>(0);
  // Two vectors a step share the divisors' loads. The first step ends where stores become aligned,
  // and the last one overlaps its predecessor.
  const auto skew = static_cast<int64_t>(reinterpret_cast<uintptr_t>(coordinates) / sizeof(T));
  for (int64_t next = -(skew & (lanes - 1)); next < count; next += 2 * lanes) {
    const int64_t i = std::min(std::max<int64_t>(next, 0), count - 2 * lanes);
    auto first = load_lanes(indices + i);
    auto second = load_lanes(indices + i + lanes);
    signs = hn::Or3(signs, first, hn::Sub(largest, first));
    signs = hn::Or3(signs, second, hn::Sub(largest, second));
    for (int axis = last_axis; axis > 0; --axis) {
      const auto divisor = divisors[static_cast<size_t>(axis)];
      store_lanes(divide(first, divisor), coordinates + axis * plane + i);
      store_lanes(divide(second, divisor), coordinates + axis * plane + i + lanes);
    }
    store_lanes(first, coordinates + i);
    store_lanes(second, coordinates + i + lanes);
  }
  const Tag<std::make_signed_t<L>> tag;
  return hn::AllFalse(tag, hn::Lt(hn::BitCast(tag, signs), hn::Zero(tag)));
}

#endif

// Returns whether it did the work and every index was in range.
bool unravel_vectors([[maybe_unused]] const UnravelPlan& plan,
                     [[maybe_unused]] const std::byte* indices, [[maybe_unused]] int64_t count,
                     [[maybe_unused]] std::byte* coordinates) {
#if HWY_TARGET == HWY_SCALAR
  return false;
#else
  return with_width(plan.reader.item_size(), [&]<class Bits>(Bits) {
    using T = std::make_unsigned_t<Bits>;
    if (count < 2 * lane_count<Lane<T>>()) return false;
    const auto* source = reinterpret_cast<const T*>(indices);
    auto* target = reinterpret_cast<T*>(coordinates);
    if (plan.largest < kNarrowLimit) return unravel_as(plan, plan.narrow, source, count, target);
    if constexpr (sizeof(T) == 8) {
      if (plan.largest < kRealLimit) return unravel_as(plan, plan.real, source, count, target);
    }
    return false;
  });
#endif
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {
namespace {

HWY_EXPORT(unravel_vectors);

constexpr int64_t kTileLength = 2048;

// `value` is at most 2^bits.
Divisor make_divisor(uint64_t value, int bits) {
  const auto shift = static_cast<int>(std::bit_width(value - 1));
  // Long division of 2^(bits + shift) - 1, since not every compiler has 128-bit integers.
  uint64_t quotient = 0;
  uint64_t remainder = (uint64_t{1} << shift) - 1;
  for (int step = 0; step <= bits; ++step) {
    const uint64_t fits = remainder >= value ? 1 : 0;
    quotient = 2 * quotient + fits;
    remainder = 2 * (remainder - fits * value) + 1;
  }
  return {value, quotient + 1, shift};
}

// Returns how many leading indices are in range.
template <class T>
int64_t unravel_scalars(const UnravelPlan& plan, const std::byte* indices, int64_t count,
                        std::byte* coordinates) {
  const uint64_t largest = plan.largest;
  const int64_t plane = plan.count;
  const int rank = plan.rank;
  for (int64_t i = 0; i < count; ++i) {
    uint64_t rest = load<T>(indices, i);
    if (rest > largest) return i;
    for (int axis = rank - 1; axis > 0; --axis) {
      const Divisor& divisor = plan.wide[static_cast<size_t>(axis)];
      uint64_t upper = 0;
      hwy::Mul128(2 * rest, divisor.multiplier, &upper);
      const uint64_t quotient = upper >> divisor.shift;
      store(static_cast<T>(rest - quotient * divisor.value), coordinates, axis * plane + i);
      rest = quotient;
    }
    if (rank > 0) store(static_cast<T>(rest), coordinates, i);
  }
  return count;
}

// Returns how many leading indices are in range. Vectors only tell that some index is not, and
// leave finding it to the scalar loop.
int64_t unravel_tile(const UnravelPlan& plan, const std::byte* indices, int64_t count,
                     std::byte* coordinates) {
  if (plan.rank > 0 && HWY_DYNAMIC_DISPATCH(unravel_vectors)(plan, indices, count, coordinates)) {
    return count;
  }
  return with_width(plan.reader.item_size(), [&]<class Bits>(Bits) {
    return unravel_scalars<std::make_unsigned_t<Bits>>(plan, indices, count, coordinates);
  });
}

}  // namespace

UnravelPlan::UnravelPlan(const Tensor& indices, const Shape& dims, int64_t product,
                         const Executor& executor)
    : reader(indices), count(indices.count()), rank(dims.rank()) {
  const int value_bits = 8 * indices.item_size() - (is_signed_integer(indices.dtype) ? 1 : 0);
  largest = std::min(static_cast<uint64_t>(product - 1), UINT64_MAX >> (64 - value_bits));
  for (size_t axis = 1; axis < static_cast<size_t>(rank); ++axis) {
    const auto dimension = static_cast<uint64_t>(dims.begin()[axis]);
    wide[axis] = make_divisor(dimension, 63);
    // Any divisor above every index gives the same result.
    narrow[axis] = make_divisor(std::min(dimension, kNarrowLimit), 31);
    real[axis] = {static_cast<double>(dimension), 1 / static_cast<double>(dimension)};
  }
  const bool is_wide = indices.item_size() == 8;
  const bool has_vectors = largest < (is_wide ? kRealLimit : kNarrowLimit);
  const double per_coordinate = has_vectors ? (is_wide ? 0.15 : 0.08) : 0.6;
  const double per_index = per_coordinate * (rank + 1) + (reader.is_dense() ? 0 : 0.4);
  workers = executor.workers_for(per_index * static_cast<double>(count));
}

int64_t UnravelPlan::scratch_size() const {
  return reader.is_dense() ? 0 : workers * kTileLength * reader.item_size();
}

std::optional<int64_t> unravel(const UnravelPlan& plan, const std::byte* indices,
                               std::byte* coordinates, std::byte* scratch,
                               const Executor& executor) {
  const int64_t size = plan.reader.item_size();
  std::atomic<int64_t> first_bad{plan.count};
  const auto work = [&](int64_t begin, int64_t end, int worker) {
    std::byte* buffer = plan.reader.is_dense() ? nullptr : scratch + worker * kTileLength * size;
    for (int64_t first = begin * kTileLength; first < end * kTileLength; first += kTileLength) {
      const int64_t count = std::min(kTileLength, plan.count - first);
      const int64_t good =
          unravel_tile(plan, plan.reader.read(indices, first, count, buffer), count,
                       plan.rank > 0 ? coordinates + first * size : nullptr);
      if (good == count) continue;
      int64_t known = first_bad.load();
      while (first + good < known && !first_bad.compare_exchange_weak(known, first + good)) {
      }
      return;
    }
  };
  executor.for_ranges(divide_up(plan.count, kTileLength), plan.workers, work);
  const int64_t position = first_bad.load();
  return position < plan.count ? std::optional(position) : std::nullopt;
}

}  // namespace winnow::internal
#endif
