// MaxPool and KeepPeaks, an output row at a time: the rows under its windows are folded into one,
// and the window then slides along that.
#pragma once

#include "kernels/elementwise/element_kernel.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/layout/tile_reader.hpp"
#include "kernels/pool/window_max.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {

// The windows along one axis. No place in one of them overflows.
struct Windows {
  // The places of a window that lie in the source: `count` of them, `dilation` apart.
  struct Taps {
    int64_t first;
    int64_t count;
  };
  Taps taps_of(int64_t window) const;

  int64_t source_length;
  int64_t count;
  int64_t size;
  int64_t stride;
  int64_t dilation;
  int64_t padding;  // before the source
};

struct Pooling {
  Windows down;
  Windows across;
  bool keeps_peaks = false;  // The windows are then centred on the elements.
  bool counts_by_columns = false;
};

class MaxPoolPlan {
 public:
  // `x` has four axes. Neither it nor the output is empty.
  MaxPoolPlan(const Tensor& x, const Pooling& pooling, const Executor& executor);

  int64_t scratch_size() const { return scratch_size_; }
  // Either output may be null.
  void run(const std::byte* data, std::byte* y, std::byte* indices, std::byte* scratch,
           const Executor& executor) const;

 private:
  const std::byte* read_row(const std::byte* data, int64_t row, std::byte* scratch) const;
  void write_values(const std::byte* data, int64_t row, std::byte* y, std::byte* scratch) const;
  template <class Real, class Key>
  void pool_rows(const std::byte* data, int64_t begin, int64_t end, std::byte* y,
                 std::byte* indices, std::byte* scratch, const Executor& executor) const;
  template <class Key>
  void slide(std::byte* scratch, Progress& progress) const;
  template <class Real>
  void find_indices(const std::byte* data, int64_t plane, Windows::Taps rows, std::byte* indices,
                    std::byte* scratch, Progress& progress) const;

  Pooling pooling_;
  TileReader reader_;
  DType real_type_;
  WindowMax steps_;
  ElementKernel to_reals_ = nullptr;
  ElementKernel from_reals_ = nullptr;
  int64_t rows_;
  // The windows of a row that the vector kernel takes.
  int64_t inner_begin_ = 0;
  int64_t inner_end_ = 0;
  int workers_;

  // Slots in a worker's scratch.
  ByteSlot gathered_;
  ByteSlot reals_;
  ByteSlot folded_;
  ByteSlot slid_;
  ByteSlot best_;
  ByteSlot values_;
  int64_t worker_size_;
  int64_t scratch_size_;
};

}  // namespace winnow::internal
