// Finds the elements that are not zero. The input is read once, into one bit for each element; the
// coordinates are made from those bits when their number is known.
#pragma once

#include "kernels/keys/bitmask.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/layout/tile_reader.hpp"
#include "parallel/executor.hpp"

namespace winnow::internal {

class NonZeroPlan {
 public:
  // Looks at the layout of `x` only. Its flat positions become coordinates in `dims`.
  NonZeroPlan(const Tensor& x, const Shape& dims, DType index_type, const Executor& executor);

  int64_t scratch_size() const { return scratch_size_; }

  // Returns how many elements are not zero.
  int64_t count(const std::byte* data, std::byte* scratch, const Executor& executor) const;

  // Writes a plane of coordinates for each dimension. `scratch` is as `count` left it.
  void write(std::byte* coordinates, std::byte* scratch, const Executor& executor) const;

 private:
  void write_tile(int64_t tile, std::byte* coordinates, std::byte* scratch, int worker) const;

  TileReader reader_;
  Bitmasker bitmasker_;
  BitmaskRule rule_;
  Shape dims_;
  DType index_type_;
  int64_t length_;
  int64_t tile_count_;
  int workers_;
  // The scratch holds the bitmask, each tile's first position in the output, and the workers'
  // buffers.
  ScratchSlot<uint64_t> words_;
  ScratchSlot<int64_t> starts_;
  ByteSlot buffers_;
  int64_t buffer_size_;
  int64_t scratch_size_;
};

}  // namespace winnow::internal
