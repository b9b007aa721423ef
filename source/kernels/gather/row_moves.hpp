// The innermost loops of gathering and scattering: rows move between addresses that offsets name
// and addresses that are evenly spaced.
#pragma once

#include <cstddef>

#include "base/dtype.hpp"

namespace winnow::internal {

// Row i lies at `indexed + offsets[i]` on one side, and at `regular + i * regular_stride` on the
// other. Offsets, strides and steps are in bytes. Rows and their elements are moved in order.
struct RowMove {
  std::byte* indexed;
  const int64_t* offsets;
  std::byte* regular;
  int64_t regular_stride;
  int64_t count;
  // Of each row.
  int64_t length;
  int64_t indexed_step;
  int64_t regular_step;
  DType dtype;
};

using RowMover = void (*)(const RowMove& move);

enum class Direction : uint8_t { gather, scatter };

// For rows of `length` elements, which are `contiguous` on both sides or not.
RowMover copying_mover(Direction direction, int item_size, int64_t length, bool contiguous);

enum class Join : uint8_t { add, multiply, largest, smallest };

// Joins the regular rows into the indexed ones.
RowMover reducing_mover(Join join, DType dtype);

}  // namespace winnow::internal
