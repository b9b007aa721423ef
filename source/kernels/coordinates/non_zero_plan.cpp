#include "kernels/coordinates/non_zero_plan.hpp"

#include <numeric>

#include "kernels/layout/cost_model.hpp"
#include "platform/compiler.hpp"

namespace winnow::internal {
namespace {

constexpr int64_t kTileLength = 8192;
constexpr int64_t kTileWords = kTileLength / 64;

BitmaskRule not_zero(DType dtype) {
  const uint64_t mask = UINT64_MAX >> (64 - 8 * element_size(dtype) + (is_float(dtype) ? 1 : 0));
  return {mask, 1, mask};
}

// For steps below kTileLength. The carry is a division for a short axis, and for a long one, which
// can carry 1 at most, a comparison.
Advance advance_from(int64_t start, int64_t length) {
  constexpr int64_t kOne = int64_t{1} << 32;
  if (length >= kTileLength)
    return {start, length, 1, kOne - std::min(length - start, kTileLength)};
  const int64_t factor = kOne / length + 1;
  return {start, length, factor, start * factor};
}

// Writes the coordinates, and leaves in `steps` what carries over to the axis before.
template <class Index>
void advance(const Advance move, uint32_t* steps, int64_t begin, int64_t end, std::byte* target) {
  WINNOW_UNROLL(2)
  for (int64_t i = begin; i < end; ++i) {
    const int64_t step = steps[i];
    const int64_t carry = (step * move.factor + move.addend) >> 32;
    store(static_cast<Index>(move.start + step - carry * move.length), target, i);
    steps[i] = static_cast<uint32_t>(carry);
  }
}

auto advance_for(DType index_type) {
  if (is_float(index_type)) return advance<float>;
  return with_width(element_size(index_type), []<class Index>(Index) { return advance<Index>; });
}

}  // namespace

NonZeroPlan::NonZeroPlan(const Tensor& x, const Shape& dims, DType index_type,
                         const Executor& executor)
    : reader_(x),
      bitmasker_(x.item_size()),
      rule_(not_zero(x.dtype)),
      dims_(dims),
      index_type_(index_type),
      length_(x.count()),
      tile_count_(divide_up(length_, kTileLength)),
      workers_(executor.workers_for(cost::non_zero_count(x.byte_size(), reader_.is_dense()))) {
  ScratchLayout buffer;
  buffer.add_bytes(std::min(length_, kTileLength), std::max(x.item_size(), 4));
  buffer_size_ = buffer.size();
  ScratchLayout layout;
  words_ = layout.add<uint64_t>(divide_up(length_, 64));
  starts_ = layout.add<int64_t>(tile_count_ + 1);
  buffers_ = layout.add_bytes(std::min<int64_t>(executor.threads(), tile_count_), buffer_size_);
  scratch_size_ = layout.size();
}

int64_t NonZeroPlan::count(const std::byte* data, std::byte* scratch,
                           const Executor& executor) const {
  auto* starts = starts_.in(scratch);
  executor.for_ranges(tile_count_, workers_, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t tile = begin; tile < end; ++tile) {
      const int64_t first = tile * kTileLength;
      const int64_t length = std::min(kTileLength, length_ - first);
      const std::byte* elements =
          reader_.read(data, first, length, buffers_.in(scratch) + worker * buffer_size_);
      starts[tile + 1] =
          bitmasker_.fill(elements, length, rule_, words_.in(scratch) + tile * kTileWords);
    }
  });
  starts[0] = 0;
  std::partial_sum(starts, starts + tile_count_ + 1, starts);
  return starts[tile_count_];
}

void NonZeroPlan::write_tile(int64_t tile, std::byte* coordinates, std::byte* scratch,
                             int worker) const {
  const auto* starts = starts_.in(scratch);
  const int64_t set_bits = starts[tile + 1] - starts[tile];
  if (set_bits == 0) return;
  auto* steps = buffers_.as<uint32_t>(scratch + worker * buffer_size_);
  int64_t rest = tile * kTileLength;
  bitmasker_.list(words_.in(scratch) + tile * kTileWords, std::min(kTileLength, length_ - rest),
                  set_bits, steps);
  for (int axis = dims_.rank() - 1; axis >= 0; --axis) {
    const int64_t offset = axis * starts[tile_count_] + starts[tile];
    std::byte* target = coordinates + offset * element_size(index_type_);
    const Advance move = advance_from(rest % dims_[axis], dims_[axis]);
    const int64_t done =
        index_type_ == WINNOW_INT64 ? bitmasker_.advance(move, steps, set_bits, target) : 0;
    advance_for(index_type_)(move, steps, done, set_bits, target);
    rest /= dims_[axis];
  }
}

void NonZeroPlan::write(std::byte* coordinates, std::byte* scratch,
                        const Executor& executor) const {
  const int64_t found = starts_.in(scratch)[tile_count_];
  const int workers = executor.workers_for(cost::non_zero_write(found, dims_.rank()));
  executor.for_ranges(tile_count_, workers, [&](int64_t begin, int64_t end, int worker) {
    for (int64_t tile = begin; tile < end; ++tile) write_tile(tile, coordinates, scratch, worker);
  });
}

}  // namespace winnow::internal
