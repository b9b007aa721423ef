// Chooses how a one-hot output is written, and cuts it into tiles.
#include "base/arithmetic.hpp"
#include "kernels/coordinates/one_hot.hpp"
#include "kernels/layout/cost_model.hpp"

namespace winnow::internal {
namespace {

using Method = OneHotPlan::Method;
using Route = OneHotPlan::Route;

constexpr int64_t kTileIndices = 1024;
// Long stretches of each plane, and several rows of a transposed input, make better use of memory.
constexpr int64_t kLongTileIndices = 4096;
// Tiles that stay in the first-level cache, and in the second.
constexpr int64_t kSmallTileBytes = 16 << 10;
constexpr int64_t kLargeTileBytes = 256 << 10;
// An output this large won't stay in cache. memset, given that much at once, streams it.
constexpr int64_t kUncachedBytes = 32 << 20;
// Writing many planes side by side defeats the prefetchers, so there streaming wins sooner.
constexpr int64_t kUncachedPlanesBytes = 8 << 20;
// Planes are numbered in lanes as narrow as a byte, and one more number means none.
constexpr int64_t kMostComparedDepth = UINT8_MAX;

int64_t line_bytes(const OneHotPlan& plan) { return plan.depth * plan.value_size; }
int64_t block_bytes(const OneHotPlan& plan) { return line_bytes(plan) * plan.inner; }
int64_t output_bytes(const OneHotPlan& plan) { return block_bytes(plan) * plan.outer; }

bool tile_holds_block(const OneHotPlan& plan) {
  return block_bytes(plan) <= kLargeTileBytes && plan.inner <= kTileIndices;
}

Method choose_method(const OneHotPlan& plan, int64_t vector_bytes) {
  if (plan.depth > OneHotPlan::kMostVectorDepth) return Method::fill_whole;
  if (plan.depth > kMostComparedDepth) {
    const bool is_sparse_and_huge =
        line_bytes(plan) >= 2048 && output_bytes(plan) >= kUncachedBytes;
    return tile_holds_block(plan) && !is_sparse_and_huge ? Method::fill_tiles : Method::fill_whole;
  }
  if (!tile_holds_block(plan)) return Method::compare;
  if (plan.outer * plan.inner < 4 * OneHotPattern::kMostIndices) return Method::fill_tiles;
  // Filling a line and setting its one costs about as much as comparing two vectors, or as
  // shuffling one.
  const int64_t row_bytes = plan.inner * plan.value_size;
  if (row_bytes < vector_bytes && line_bytes(plan) <= vector_bytes &&
      plan.inner <= OneHotPattern::kMostIndices) {
    return Method::shuffle;
  }
  const int64_t vectors = plan.depth * divide_up(row_bytes, vector_bytes);
  return vectors <= 2 * plan.inner ? Method::compare : Method::fill_tiles;
}

Route choose_route(const OneHotPlan& plan) {
  if (plan.method == Method::fill_whole) return Route::cached;
  const int64_t least = tile_holds_block(plan) ? kUncachedBytes : kUncachedPlanesBytes;
  if (!chooses(Technique::streaming, output_bytes(plan) >= least)) return Route::cached;
  return tile_holds_block(plan) ? Route::staged : Route::streamed;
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
  const bool long_tiles = plan.route == Route::streamed || !plan.reader.is_dense();
  const int64_t tile_indices = long_tiles ? kLongTileIndices : kTileIndices;
  plan.strip_width = std::min(plan.inner, tile_indices);
  plan.strips_per_block = plan.inner / plan.strip_width;
  int64_t blocks = tile_indices / plan.strip_width;
  if (plan.route == Route::staged || plan.method == Method::fill_tiles) {
    // Long fills are the fastest, which counts for more than a cache miss if ones are far apart.
    const bool large = plan.route == Route::cached && line_bytes(plan) >= 512;
    blocks = std::min(blocks, (large ? kLargeTileBytes : kSmallTileBytes) / block_bytes(plan));
  }
  plan.blocks_per_tile = std::clamp<int64_t>(blocks, 1, plan.outer);
  plan.tile_count = divide_up(plan.outer, plan.blocks_per_tile) * plan.strips_per_block;
  const int64_t widest = plan.strip_width + plan.inner % plan.strip_width;
  plan.buffer_size = round_up(8 * plan.blocks_per_tile * widest, kMaxVectorBytes) + kMaxVectorBytes;
  if (plan.route == Route::staged) {
    plan.stage_size = round_up(plan.blocks_per_tile * block_bytes(plan), kMaxVectorBytes);
  }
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
  const OneHotTarget target = one_hot_target();
  method = choose_method(*this, target.vector_bytes);
  if (target.can_stream) route = choose_route(*this);
  if (method == Method::shuffle) prepare_pattern(*this);
  cut_into_tiles(*this);
  workers =
      executor.workers_for(cost::one_hot(outer * inner, line_bytes(*this), reader.is_dense()));
}

}  // namespace winnow::internal
