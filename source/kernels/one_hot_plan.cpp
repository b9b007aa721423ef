// Chooses how a one-hot output is written, and cuts it into tiles.
#include "base/arithmetic.hpp"
#include "kernels/one_hot.hpp"

namespace winnow::internal {
namespace {

using Method = OneHotPlan::Method;

constexpr int64_t kTileIndices = 1024;
// What is filled at a time stays in the first-level cache if it can, and in the second at least.
constexpr int64_t kFillBytes = 16 << 10;
constexpr int64_t kMostFillBytes = 256 << 10;
// Given this much at once, memset writes past the caches, at twice the speed.
constexpr int64_t kUncachedBytes = 32 << 20;
// Planes are numbered in lanes as narrow as a byte, and one more number means none.
constexpr int64_t kMostComparedDepth = UINT8_MAX;

Method choose_method(const OneHotPlan& plan) {
  const int64_t line_bytes = plan.depth * plan.value_size;
  const int64_t block_bytes = line_bytes * plan.inner;
  const bool block_fits = block_bytes <= kMostFillBytes && plan.inner <= kTileIndices;
  if (plan.depth > kMostComparedDepth) {
    const bool is_sparse_and_huge =
        line_bytes >= 1024 && block_bytes * plan.outer >= kUncachedBytes;
    return block_fits && !is_sparse_and_huge ? Method::fill_tiles : Method::fill_whole;
  }
  // In longer lines, setting the ones is little work beside filling.
  const bool line_is_short = line_bytes <= OneHotPattern::kMostLineBytes;
  if (plan.inner * plan.value_size >= kMaxVectorBytes && (line_is_short || !block_fits)) {
    return Method::compare;
  }
  const bool repays_pattern = plan.outer * plan.inner >= 4 * OneHotPattern::kMostIndices;
  return line_is_short && plan.inner <= OneHotPattern::kMostIndices && repays_pattern
             ? Method::shuffle
             : Method::fill_tiles;
}

void prepare_pattern(OneHotPlan& plan) {
  OneHotPattern& pattern = plan.pattern;
  pattern.blocks = OneHotPattern::kMostIndices / plan.inner;
  pattern.source = {};
  pattern.plane = {};
  size_t byte = 0;
  for (int64_t block = 0; block < pattern.blocks; ++block) {
    for (int64_t plane = 0; plane < plan.depth; ++plane) {
      for (int64_t i = 0; i < plan.inner; ++i) {
        for (int part = 0; part < plan.value_size; ++part, ++byte) {
          pattern.source[byte] = static_cast<uint8_t>(block * plan.inner + i);
          pattern.plane[byte] = static_cast<uint8_t>(plane);
        }
      }
    }
  }
}

void cut_into_tiles(OneHotPlan& plan) {
  plan.strip_width = std::min(plan.inner, kTileIndices);
  plan.strips_per_block = plan.inner / plan.strip_width;
  int64_t blocks = kTileIndices / plan.strip_width;
  if (plan.method == Method::fill_tiles) {
    blocks = std::min(blocks, kFillBytes / (plan.depth * plan.inner * plan.value_size));
  }
  plan.blocks_per_tile = std::clamp<int64_t>(blocks, 1, plan.outer);
  plan.tile_count = divide_up(plan.outer, plan.blocks_per_tile) * plan.strips_per_block;
  const int64_t widest = plan.strip_width + plan.inner % plan.strip_width;
  plan.buffer_size = round_up(8 * plan.blocks_per_tile * widest, kMaxVectorBytes) + kMaxVectorBytes;
}

}  // namespace

OneHotPlan::OneHotPlan(const Tensor& indices, int axis, int64_t line_length, bool wraps,
                       int element_bytes, const Executor& executor)
    : reader(indices),
      index_type(indices.dtype),
      value_size(element_bytes),
      depth(line_length),
      wrap(wraps ? line_length : 0) {
  for (int i = 0; i < indices.rank(); ++i) (i < axis ? outer : inner) *= indices.shape[i];
  method = choose_method(*this);
  if (method == Method::shuffle) prepare_pattern(*this);
  cut_into_tiles(*this);
  const double per_index =
      static_cast<double>(depth * value_size) / 70 + (reader.is_dense() ? 0.15 : 0.5);
  workers = executor.workers_for(per_index * static_cast<double>(outer * inner));
}

}  // namespace winnow::internal
