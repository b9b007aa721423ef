// Copies a two-dimensional block of elements, whatever its strides.
#pragma once

#include <cstddef>
#include <cstdint>

#include "parallel/executor.hpp"

namespace winnow::internal {

// Strides are in elements.
struct Block {
  const std::byte* data;
  int64_t rows;
  int64_t row_stride;
  int64_t columns;
  int64_t column_stride;
};

// Writes each row contiguously, `pitch` elements after the one before.
using BlockCopy = void (*)(const Block& source, std::byte* target, int64_t pitch);

BlockCopy block_copy_for(int item_size);

// Calls `copy` on stretches of the block's longer side, and looks for a cancellation between them.
void copy_long_block(BlockCopy copy, const Block& source, int item_size, std::byte* target,
                     int64_t pitch, const Executor& executor);

}  // namespace winnow::internal
