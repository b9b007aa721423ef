#include "kernels/elementwise/elementwise_plan.hpp"

#include <atomic>
#include <cstdlib>

#include "platform/compiler.hpp"

namespace winnow::internal {
namespace {

// In elements. The buffers of a tile stay in the first-level cache.
constexpr int64_t kTileSize = 2048;
// Transposing goes in squares, so a tile's height is a multiple of this where it can be.
constexpr int64_t kSquareSide = 16;
// Rows this long are worth a call of the kernel each.
constexpr int64_t kLongRow = 256;

// Repeats one element along each row. It writes up to two chunks past the end.
template <class T>
void spread_rows(const Block block, std::byte* target, int64_t pitch) {
  using Chunk = typename Packed<T>::Type;
  constexpr int64_t kLanes = sizeof(Chunk) / sizeof(T);
  for (int64_t row = 0; row < block.rows; ++row, target += pitch * int64_t{sizeof(T)}) {
    const Chunk chunk = Chunk{} + load<T>(block.data, row * block.row_stride);
    store(chunk, target);
    for (int64_t i = 1; i * kLanes < block.columns; i += 2) {
      store(chunk, target, i);
      store(chunk, target, i + 1);
    }
  }
}

// Copies rows of a few bytes, each in one move.
template <size_t kBytes>
void copy_short_rows(const Block block, int64_t size, std::byte* target, int64_t pitch) {
  WINNOW_UNROLL(2)
  for (int64_t row = 0; row < block.rows; ++row) {
    std::memcpy(target + row * pitch * size, block.data + row * block.row_stride * size, kBytes);
  }
}

}  // namespace

ElementwisePlan::Axes ElementwisePlan::axes_for(const Shape& shape,
                                                const std::array<const Tensor*, kOutput>& inputs) {
  Axes axes;
  const Shape output_strides = dense_strides(shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    axes[axis].extent = shape[axis];
    axes[axis].strides[kOutput] = output_strides[axis];
    for (size_t i = 0; i < kOutput; ++i) {
      const int own = inputs[i] == nullptr ? -1 : axis - shape.rank() + inputs[i]->rank();
      if (own >= 0 && inputs[i]->shape[own] != 1) axes[axis].strides[i] = inputs[i]->strides[own];
    }
  }
  return axes;
}

ElementwisePlan::ElementwisePlan(const Axes& axes, const Recipe& recipe, const Executor& executor)
    : kernel_(recipe.kernel) {
  while (input_count_ < kOutput && recipe.types[input_count_].stored != WINNOW_NONE) ++input_count_;
  merge(axes);
  choose_tile();
  is_output_dense_ = is_dense_in_tile(kOutput);
  ScratchLayout layout;
  for (size_t i = 0; i < input_count_; ++i) plan_operand(i, recipe.types[i], layout);
  plan_operand(kOutput, recipe.types[kOutput], layout);
  worker_size_ = layout.size();
  if (worker_size_ == 0 && height_ == 1) width_ = std::min(axes_[columns_].extent, 8 * kTileSize);

  row_tiles_ = divide_up(axes_[rows_].extent, height_);
  column_tiles_ = divide_up(axes_[columns_].extent, width_);
  tile_count_ = row_tiles_ * column_tiles_;
  for (int axis = 0; axis < first_middle_; ++axis) {
    if (axis != rows_) tile_count_ *= axes_[axis].extent;
  }
  double nanoseconds = recipe.nanoseconds;
  for (const Axis& axis : axes) nanoseconds *= static_cast<double>(axis.extent);
  workers_ = executor.workers_for(nanoseconds);
}

// Leaves axis 0 with an extent of 1, so that there are always rows.
void ElementwisePlan::merge(const Axes& axes) {
  for (const Axis& axis : axes) {
    if (axis.extent == 1) continue;
    Axis& last = axes_[columns_];
    bool continues = columns_ > 0;
    for (size_t i = 0; i <= kOutput; ++i)
      continues &= last.strides[i] == axis.strides[i] * axis.extent;
    if (continues) {
      last = {last.extent * axis.extent, axis.strides};
    } else {
      axes_[++columns_] = axis;
    }
  }
  if (axes_[columns_].strides[kOutput] != 1) ++columns_;
}

// The axis along which an input is contiguous, if it is not along the columns. Otherwise 0.
int ElementwisePlan::transposed_axis() const {
  for (size_t i = 0; i < input_count_; ++i) {
    if (std::abs(axes_[columns_].strides[i]) <= 1) continue;
    for (int axis = 1; axis < columns_; ++axis) {
      if (axes_[axis].strides[i] == 1) return axis;
    }
  }
  return 0;
}

void ElementwisePlan::choose_tile() {
  const int64_t columns = axes_[columns_].extent;
  const int transposed = transposed_axis();
  first_middle_ = columns_;
  rows_ = columns_ - 1;
  width_ = std::min(columns, kTileSize);
  int64_t size = kTileSize;
  if (transposed != 0 && columns >= kSquareSide) {
    rows_ = transposed;
    size = 2 * kTileSize;
    const int64_t most = size / std::min(axes_[rows_].extent, 2 * kSquareSide);
    width_ = std::min(columns, most / kSquareSide * kSquareSide);
  } else if (columns >= kLongRow) {
    return;
  } else {
    // Short axes join the tile, until a long one can be its rows.
    while (rows_ > 1 && axes_[rows_].extent < kSquareSide &&
           axes_[rows_].strides[kOutput] == middle_size_ * columns &&
           axes_[rows_].extent * middle_size_ * columns <= kTileSize / kSquareSide) {
      middle_size_ *= axes_[rows_].extent;
      first_middle_ = rows_--;
    }
  }
  height_ = size / (middle_size_ * width_);
  if (height_ > kSquareSide) height_ -= height_ % kSquareSide;
  height_ = std::min(height_, axes_[rows_].extent);
}

bool ElementwisePlan::is_dense_in_tile(size_t operand) const {
  if (width_ > 1 && axes_[columns_].strides[operand] != 1) return false;
  int64_t size = width_;
  for (int axis = columns_ - 1; axis >= first_middle_; --axis) {
    if (axes_[axis].strides[operand] != size) return false;
    size *= axes_[axis].extent;
  }
  // A narrower tile at the end of the rows would have gaps.
  return height_ == 1 ||
         (axes_[rows_].strides[operand] == size && width_ == axes_[columns_].extent);
}

void ElementwisePlan::plan_operand(size_t index, const Types& types, ScratchLayout& layout) {
  const int64_t count = height_ * middle_size_ * width_;
  Operand& operand = operands_[index];
  operand.size = element_size(types.stored);
  operand.working_size = element_size(types.working);
  operand.is_gathered = index != kOutput && !is_dense_in_tile(index);
  if (operand.is_gathered) {
    operand.copy = block_copy_for(operand.size);
    operand.gathered = layout.add_bytes(count, operand.size);
  }
  if (types.stored == types.working) return;
  operand.convert = index == kOutput ? conversion_kernel(types.working, types.stored)
                                     : conversion_kernel(types.stored, types.working);
  operand.converted = layout.add_bytes(count, operand.working_size);
}

ElementwisePlan::Tile ElementwisePlan::tile(int64_t index) const {
  Tile tile{{}, height_, width_};
  if (index == 0) return tile;
  const auto advance = [&](int axis, int64_t steps, int64_t step) {
    const int64_t position = next_digit(index, steps) * step;
    for (size_t i = 0; i <= kOutput; ++i) tile.offsets[i] += position * axes_[axis].strides[i];
    return std::min(step, axes_[axis].extent - position);
  };
  // A transposed input with short lines is read once if the rows change fastest.
  const bool rows_first = height_ > 1 && row_tiles_ < column_tiles_;
  if (rows_first) tile.height = advance(rows_, row_tiles_, height_);
  tile.width = advance(columns_, column_tiles_, width_);
  if (!rows_first) tile.height = advance(rows_, row_tiles_, height_);
  for (int axis = first_middle_ - 1; axis >= 0; --axis) {
    if (axis != rows_) advance(axis, axes_[axis].extent, 1);
  }
  return tile;
}

// Copies the part of a tile that lies within the middle axes from `axis` on.
void ElementwisePlan::gather(size_t input, int axis, const std::byte* source, const Tile& tile,
                             std::byte* target) const {
  const int size = operands_[input].size;
  if (axis < columns_) {
    const Axis& middle = axes_[axis];
    for (int64_t i = 0; i < middle.extent; ++i) {
      gather(input, axis + 1, source + i * middle.strides[input] * size, tile,
             target + i * middle.strides[kOutput] * size);
    }
    return;
  }
  const Block block{source, tile.height, axes_[rows_].strides[input], tile.width,
                    axes_[columns_].strides[input]};
  const int64_t pitch = middle_size_ * tile.width;
  const int64_t row_bytes = block.column_stride == 1 ? tile.width * size : 0;
  if (block.column_stride == 0 && middle_size_ == 1) {
    with_width(size, [&]<class T>(T) { spread_rows<T>(block, target, pitch); });
  } else if (row_bytes == 8) {
    copy_short_rows<8>(block, size, target, pitch);
  } else if (row_bytes == 16) {
    copy_short_rows<16>(block, size, target, pitch);
  } else {
    operands_[input].copy(block, target, pitch);
  }
}

const std::byte* ElementwisePlan::prepare(size_t input, const std::byte* source, const Tile& tile,
                                          std::byte* scratch) const {
  const Operand& operand = operands_[input];
  if (operand.is_gathered) {
    gather(input, first_middle_, source, tile, operand.gathered.in(scratch));
    source = operand.gathered.in(scratch);
  }
  if (operand.convert == nullptr) return source;
  const int64_t count = tile.height * middle_size_ * tile.width;
  operand.convert(operand.converted.in(scratch), count, source, nullptr, nullptr);
  return operand.converted.in(scratch);
}

bool ElementwisePlan::compute(const Inputs& inputs, std::byte* output, int64_t count,
                              std::byte* scratch) const {
  const Operand& operand = operands_[kOutput];
  if (operand.convert == nullptr) return kernel_(output, count, inputs[0], inputs[1], inputs[2]);
  std::byte* results = operand.converted.in(scratch);
  return kernel_(results, count, inputs[0], inputs[1], inputs[2]) &&
         operand.convert(output, count, results, nullptr, nullptr);
}

bool ElementwisePlan::run_tiles(int64_t first, int64_t end, const Inputs& inputs, std::byte* output,
                                std::byte* scratch) const {
  const int output_size = operands_[kOutput].size;
  Inputs prepared{};
  Tile last{};
  for (int64_t index = first; index < end; ++index) {
    const Tile next = tile(index);
    // A broadcast input often has the same elements as in the tile before.
    const bool is_alike = next.height <= last.height && next.width == last.width;
    for (size_t i = 0; i < input_count_; ++i) {
      if (is_alike && next.offsets[i] == last.offsets[i]) continue;
      prepared[i] = prepare(i, inputs[i] + next.offsets[i] * operands_[i].size, next, scratch);
    }
    last = next;

    std::byte* target = output + next.offsets[kOutput] * output_size;
    const int64_t row_size = middle_size_ * next.width;
    if (is_output_dense_) {
      if (!compute(prepared, target, next.height * row_size, scratch)) return false;
      continue;
    }
    Inputs row = prepared;
    for (int64_t r = 0; r < next.height; ++r) {
      const int64_t offset = r * axes_[rows_].strides[kOutput] * output_size;
      if (!compute(row, target + offset, row_size, scratch)) return false;
      for (size_t i = 0; i < input_count_; ++i) row[i] += row_size * operands_[i].working_size;
    }
  }
  return true;
}

bool ElementwisePlan::run(const Inputs& inputs, std::byte* output, std::byte* scratch,
                          const Executor& executor) const {
  std::atomic<bool> succeeded = true;
  executor.for_ranges(tile_count_, workers_, [&](int64_t first, int64_t end, int worker) {
    if (!run_tiles(first, end, inputs, output, scratch + worker * worker_size_)) succeeded = false;
  });
  return succeeded;
}

}  // namespace winnow::internal
