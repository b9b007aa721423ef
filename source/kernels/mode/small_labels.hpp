// Mode of short lines of wide integers. Labels mostly fit 16 bits, and then a vector can compare
// two or four times as many.
#pragma once

#include "kernels/layout/scratch_layout.hpp"
#include "kernels/mode/key_counting.hpp"

namespace winnow::internal {

class SmallLabelMode {
 public:
  explicit SmallLabelMode(DType dtype);

  bool serves(const Lines& lines) const;
  int64_t lanes() const { return search_.lanes(); }
  // Once the lines have their width. Adds its buffers to `layout`.
  void plan(const Lines& lines, ScratchLayout& layout);

  // Writes positions as wide as the elements. False if the batch is too small or doesn't fit.
  bool run(const Lines& lines, const Batch& batch, std::byte* positions, std::byte* scratch) const;

  // An element fits if, after adding `bias`, it has no bit of `mask`.
  struct Fit {
    uint64_t bias;
    uint64_t mask;
  };
  using Narrow = bool (*)(const std::byte* source, int64_t count, Fit fit, int16_t* target);

 private:
  DType dtype_;
  Fit fit_;
  Narrow narrow_;
  BlockCopy transpose_;
  KeyCounting search_;

  // Slots in the scratch.
  ScratchSlot<int16_t> rows_;
  ByteSlot columns_;
  ScratchSlot<int16_t> keys_;
  ScratchSlot<int16_t> positions_;
};

}  // namespace winnow::internal
