// Chooses how indices are divided, and prepares the reciprocals.
#include <bit>

#include "kernels/coordinates/unravel.hpp"
#include "kernels/layout/cost_model.hpp"
#include "kernels/simd/vector_target.hpp"

namespace winnow::internal {
namespace {

using Lanes = UnravelPlan::Lanes;

// An output this large, with its input, won't stay in cache.
constexpr int64_t kUncachedBytes = 16 << 20;

// For indices below 2^bits. Any divisor above them all gives the same result.
Divisor make_divisor(int64_t dimension, int bits) {
  const uint64_t value = std::min(static_cast<uint64_t>(dimension), uint64_t{1} << bits);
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

// For a positive number: its neighbour above (1) or below (-1).
template <class Real>
Real step_from(Real value, int direction) {
  using Bits = std::conditional_t<sizeof(Real) == 4, int32_t, int64_t>;
  return std::bit_cast<Real>(std::bit_cast<Bits>(value) + direction);
}

// Returns whether floats are exact, in any rounding mode, for `dims` whose product is at most 2^23.
// A quotient comes nearest to being too high at the largest index. These doubles don't round.
bool prepare_floats(const Shape& dims, Divisors<RealDivisor<float>>& divisors) {
  int64_t quotients = dims[0];
  for (int axis = 1; axis < dims.rank(); quotients *= dims[axis++]) {
    const auto value = static_cast<float>(dims[axis]);
    float reciprocal = 1 / value;
    if (double{reciprocal} * value < 1) reciprocal = step_from(reciprocal, 1);
    divisors[static_cast<size_t>(axis)] = {value, reciprocal};
    const auto largest = static_cast<double>(quotients * dims[axis] - 1);
    if (largest * reciprocal > step_from(static_cast<float>(quotients), -1)) return false;
  }
  return true;
}

Lanes prepare_lanes(UnravelPlan& plan, const Shape& dims) {
  const int size = plan.reader.item_size();
  const auto bits = static_cast<int>(std::bit_width(plan.largest));
  if (size == 4 && bits <= 23 && prepare_floats(dims, plan.floats)) return Lanes::float32;
  if (bits <= 31) {
    const bool is_short = size <= 2 && bits <= 15;
    for (int axis = 1; axis < dims.rank(); ++axis) {
      plan.integers[static_cast<size_t>(axis)] = make_divisor(dims[axis], is_short ? 15 : 31);
    }
    return is_short ? Lanes::uint16 : Lanes::uint32;
  }
  // The reciprocal and the product are too high by less than 2^-50 together.
  if (size < 8 || bits > 49) return Lanes::none;
  for (int axis = 1; axis < dims.rank(); ++axis) {
    const auto value = static_cast<double>(dims[axis]);
    plan.doubles[static_cast<size_t>(axis)] = {value, step_from(1 / value, 1)};
  }
  return Lanes::float64;
}

}  // namespace

UnravelPlan::UnravelPlan(const Tensor& indices, const Shape& dims, int64_t product,
                         const Executor& executor)
    : reader(indices), count(indices.count()), rank(dims.rank()) {
  const int value_bits = 8 * indices.item_size() - (is_signed_integer(indices.dtype) ? 1 : 0);
  largest = std::min(static_cast<uint64_t>(product - 1), UINT64_MAX >> (64 - value_bits));
  for (int axis = 1; axis < rank; ++axis) {
    scalars[static_cast<size_t>(axis)] = make_divisor(dims[axis], 63);
  }
  if (rank > 0) lanes = prepare_lanes(*this, dims);
  // Streaming needs aligned vectors, so all planes must be aligned alike.
  const int64_t plane_bytes = indices.byte_size();
  streams = reader.is_dense() && plane_bytes % kMaxVectorBytes == 0 &&
            chooses(Technique::streaming, plane_bytes * rank >= kUncachedBytes);
  workers = executor.workers_for(
      cost::unravel(count, rank, indices.item_size(), lanes != Lanes::none, reader.is_dense()));
}

}  // namespace winnow::internal
