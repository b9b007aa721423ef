// Turns flat row-major indices into coordinates.
#pragma once

#include <optional>

#include "kernels/tile_reader.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// Division as a multiplication, after Granlund and Montgomery: for every n below 2^bits,
// n / value = n * multiplier >> (bits + shift), and the multiplier has bits + 1 bits.
struct Divisor {
  uint64_t value = 1;
  uint64_t multiplier = 0;
  int shift = 0;
};

// Indices below these limits are divided in vectors: of 32-bit integers, or else of doubles.
inline constexpr uint64_t kNarrowLimit = uint64_t{1} << 31;
inline constexpr uint64_t kRealLimit = uint64_t{1} << 49;

struct RealDivisor {
  double value = 1;
  double reciprocal = 1;
};

struct UnravelPlan {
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
  // For each dimension but the first: with 63 bits, with 31, and as doubles.
  std::array<Divisor, kMaxRank> wide;
  std::array<Divisor, kMaxRank> narrow;
  std::array<RealDivisor, kMaxRank> real;
};

// Writes `plan.rank` planes of `plan.count` coordinates, of the indices' type. If an index is out
// of range, returns the row-major position of the first such; the coordinates then mean nothing.
std::optional<int64_t> unravel(const UnravelPlan& plan, const std::byte* indices,
                               std::byte* coordinates, std::byte* scratch,
                               const Executor& executor);

}  // namespace winnow::internal
