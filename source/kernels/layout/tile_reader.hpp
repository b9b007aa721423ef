// Reads a tensor of any strides piece by piece, so that kernels need only know dense input.
#pragma once

#include "base/tensor.hpp"
#include "kernels/layout/block_copy.hpp"

namespace winnow::internal {

// Holds a layout and no data, so it can be prepared in `resize`.
class TileReader {
 public:
  TileReader() = default;
  explicit TileReader(const Tensor& layout);

  int item_size() const { return item_size_; }
  bool is_dense() const { return is_dense_; }

  // The elements [first, first + count) in row-major order: where they lie if they are adjacent,
  // otherwise copied to `buffer`.
  const std::byte* read(const std::byte* data, int64_t first, int64_t count,
                        std::byte* buffer) const {
    return is_dense_ ? data + first * item_size_ : gather(data, first, count, buffer);
  }

 private:
  const std::byte* gather(const std::byte* data, int64_t first, int64_t count,
                          std::byte* buffer) const;

  // Fastest axis first. Axes that are evenly spaced in memory are merged.
  Shape lengths_;
  Shape strides_;
  BlockCopy copy_ = nullptr;
  int item_size_ = 1;
  bool is_dense_ = true;
};

}  // namespace winnow::internal
