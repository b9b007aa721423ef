// Turns flat row-major indices into coordinates.
#pragma once

#include <optional>

#include "kernels/layout/tile_reader.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// Division as a multiplication, after Granlund and Montgomery: for every n below 2^bits,
// n / value = n * multiplier >> (bits + shift), and the multiplier has bits + 1 bits.
struct Divisor {
  uint64_t value = 1;
  uint64_t multiplier = 0;
  int shift = 0;
};

// Division in floating point. The reciprocal is rounded up, so a quotient never comes out low.
template <class Real>
struct RealDivisor {
  Real value = 1;
  Real reciprocal = 1;
};

// One for each dimension. The first dimension's is not used.
template <class T>
using Divisors = std::array<T, kMaxRank>;

struct UnravelPlan {
  // The lanes in which vectors divide: the cheapest that are exact for every valid index.
  enum class Lanes { none, uint16, float32, uint32, float64 };

  UnravelPlan() = default;
  // Looks at the layout of `indices` only. `product` is that of `dims`, which are all positive.
  UnravelPlan(const Tensor& indices, const Shape& dims, int64_t product, const Executor& executor);

  int64_t scratch_size() const;

  TileReader reader;
  int64_t count = 0;
  int rank = 0;
  int workers = 1;
  // The largest valid index. Read as unsigned, a negative index is larger.
  uint64_t largest = 0;
  // Whether stores go past the caches, which saves reading the memory that they replace.
  bool streams = false;
  Lanes lanes = Lanes::none;
  Divisors<Divisor> scalars;  // for 63 bits
  // Only those that `lanes` names are prepared.
  Divisors<Divisor> integers;
  Divisors<RealDivisor<float>> floats;
  Divisors<RealDivisor<double>> doubles;
};

// Writes `plan.rank` planes of `plan.count` coordinates, of the indices' type. If an index is out
// of range, returns the row-major position of the first such; the coordinates then mean nothing.
std::optional<int64_t> unravel(const UnravelPlan& plan, const std::byte* indices,
                               std::byte* coordinates, std::byte* scratch,
                               const Executor& executor);

}  // namespace winnow::internal
