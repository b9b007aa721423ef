// Writes one-hot lines. The output is seen as `outer` blocks of `depth` planes of `inner` elements.
#pragma once

#include "kernels/layout/tile_reader.hpp"
#include "kernels/simd/vector_target.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// For short lines in narrow blocks: what each output byte of a group of blocks depends on. A group
// has as many indices as one byte shuffle can reach.
struct OneHotPattern {
  static constexpr int64_t kMostIndices = 16;
  static constexpr int64_t kMostLineBytes = kMaxVectorBytes;

  int64_t blocks = 0;
  // The byte is on if the group's index number `source` equals `plane`.
  std::array<uint8_t, kMostIndices * kMostLineBytes> source;
  std::array<uint8_t, kMostIndices * kMostLineBytes> plane;
};

struct OneHotPlan {
  enum class Method {
    shuffle,     // spread the indices over the output's bytes, and compare
    compare,     // compare a vector of indices with each plane's number
    fill_tiles,  // fill a few blocks with `off`, and set their ones while they are in cache
    fill_whole,  // fill the whole output, then set its few ones
  };

  // A large output is written past the caches, which saves reading the memory that it replaces.
  enum class Route {
    cached,
    streamed,  // by Method::compare itself
    staged,    // each tile is made in a buffer, and streamed from there
  };

  // Greater depths take Method::fill_whole, which reads indices one by one. No finite float16
  // reaches it.
  static constexpr int64_t kMostVectorDepth = 65'535;
  // Fewer indices than this are read one by one too.
  static constexpr int64_t kLeastVectorCount = kMaxVectorBytes / 4;

  OneHotPlan() = default;
  // Looks at the layout of `indices` only. The output's size is neither 0 nor past int64.
  OneHotPlan(const Tensor& indices, int axis, int64_t line_length, bool wraps, int element_bytes,
             const Executor& executor);

  bool is_few() const {
    return outer * inner < kLeastVectorCount && tile_count == 1 && workers == 1 &&
           method != Method::fill_whole && reader.is_dense();
  }
  int64_t scratch_size() const { return workers * worker_scratch_size(); }
  int64_t worker_scratch_size() const { return 2 * buffer_size + stage_size; }

  TileReader reader;
  DType index_type = WINNOW_NONE;
  int value_size = 0;
  int64_t outer = 1;
  int64_t depth = 0;
  int64_t inner = 1;
  int64_t wrap = 0;  // what is added to a negative index

  Method method = Method::fill_whole;
  Route route = Route::cached;
  int workers = 1;
  // A tile is several whole blocks, or one of a block's strips. The last strip takes the rest.
  int64_t blocks_per_tile = 1;
  int64_t strips_per_block = 1;
  int64_t strip_width = 1;
  int64_t tile_count = 0;
  int64_t buffer_size = 0;  // each worker has two buffers, of 8 bytes for each index of a tile
  int64_t stage_size = 0;
  OneHotPattern pattern;
};

// What a plan needs to know of the instruction set.
struct OneHotTarget {
  int64_t vector_bytes;
  bool can_stream;
};
OneHotTarget one_hot_target();

struct OneHotData {
  const std::byte* indices;
  const std::byte* on;
  const std::byte* off;
  std::byte* output;
};

void one_hot(const OneHotPlan& plan, const OneHotData& data, std::byte* scratch,
             const Executor& executor);

}  // namespace winnow::internal
