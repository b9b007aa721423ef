// One loop nest behind every gather and scatter.
//
// The nest walks the *regular* tensor: a gather's output, or a scatter's updates. Each step
// also moves through the indices and through the *indexed* tensor, and the coordinates that it
// finds in the indices add to the latter. A last axis along which the indices stand still makes
// rows that move whole, so indices that were expanded over a slice cost one look-up for each slice.
#pragma once

#include "base/tensor.hpp"
#include "kernels/gather/row_moves.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

// Strides are in elements.
struct Indexing {
  void add_axis(int64_t extent, int64_t indexed_stride, int64_t index_stride) {
    shape.append(extent);
    indexed_strides.append(indexed_stride);
    index_strides.append(index_stride);
  }
  // The axes of `indexed` from `begin` to `end`, which no index affects.
  void add_plain_axes(const Tensor& indexed, int begin, int end) {
    for (int axis = begin; axis < end; ++axis) {
      add_axis(indexed.shape[axis], indexed.strides[axis], 0);
    }
  }
  void add_coordinate(int64_t length, int64_t stride) {
    lengths.append(length);
    strides.append(stride);
  }

  DType dtype = WINNOW_NONE;
  DType index_type = WINNOW_INT64;
  // The nest.
  Shape shape;
  Shape indexed_strides;
  Shape index_strides;
  // The axes that the coordinates point into, and how far apart those of one step lie.
  Shape lengths;
  Shape strides;
  int64_t coordinate_stride = 0;
  bool wraps = true;             // whether a negative coordinate counts from the end
  bool counts_elements = false;  // offsets are results, not addresses: see `write_offsets`
};

class GatherScatterPlan {
 public:
  // The nest is not empty.
  GatherScatterPlan(const Indexing& indexing, const Shape& regular_strides);

  // These return false, with the output unfinished, if a coordinate is out of range.
  bool gather(const std::byte* data, const std::byte* indices, std::byte* output,
              const Executor& executor) const;
  // Writes the offsets that the coordinates add up to. The type is int64, with `counts_elements`.
  bool write_offsets(const std::byte* indices, std::byte* output, const Executor& executor) const;

  // Strides are in bytes.
  struct Axis {
    int64_t extent = 1;
    int64_t indexed_stride = 0;
    int64_t index_stride = 0;
    int64_t regular_stride = 0;
    int64_t tile = 1;  // the steps that one tile takes
  };
  struct Coordinate {
    int64_t length;
    int64_t wrap;
    int64_t stride;
  };
  using Resolver = bool (*)(const std::byte* indices, const Axis& lines, const Axis& rows,
                            const Coordinate& coordinate, int64_t* offsets);

  // A gather only reads through `indexed`, and a scatter through `regular`.
  struct Pointers {
    std::byte* indexed;
    const std::byte* indices;
    std::byte* regular;

    void advance(const Axis& axis, int64_t steps) {
      indexed += steps * axis.indexed_stride;
      indices += steps * axis.index_stride;
      regular += steps * axis.regular_stride;
    }
  };
  // Checks the indices of a tile and copies its elements, with no offsets in between.
  using DirectCopy = bool (*)(const Pointers& pointers, const Axis& lines, const Axis& rows,
                              const Coordinate& coordinate);

  // How a tile moves: directly if there is such a way, else by offsets.
  struct Method {
    RowMover mover = nullptr;
    DirectCopy direct = nullptr;
  };
  Method copying(Direction direction) const;

  // Updates of one element apply in the order of the nest. Fails as `gather` does.
  bool scatter(const Method& method, std::byte* output, const std::byte* indices,
               const std::byte* updates, const Executor& executor) const;

 private:
  // Innermost first: the elements of a row, the rows of a line, the lines, and the rest.
  enum : size_t { kRow, kRows, kLines, kMostAxes = kMaxRank + 1 };
  using Nest = std::array<Axis, kMostAxes>;

  void add_axis(const Axis& axis);
  void choose_tiles();
  int workers(const Executor& executor) const;
  int64_t tile_count(const Nest& nest) const;
  bool resolve(const std::byte* indices, const Axis& lines, const Axis& rows,
               int64_t* offsets) const;
  bool move_tiles(const Method& method, const Nest& nest, const Pointers& origin, int64_t begin,
                  int64_t end, const Executor& executor) const;
  bool move_all(const Method& method, const Pointers& origin, const Executor& executor) const;

  Nest nest_;
  size_t rank_ = 1;
  DType dtype_;
  DType index_type_;
  int depth_;
  int64_t coordinate_stride_;
  std::array<Coordinate, kMaxRank> coordinates_;
  Resolver first_resolver_;
  Resolver further_resolver_;
};

}  // namespace winnow::internal
