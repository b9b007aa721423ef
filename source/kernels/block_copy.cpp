// A transposition keeps its vectors in an array, which SVE forbids. NEON serves those CPUs here.
#ifndef __ARM_FEATURE_SVE
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (WINNOW_DISABLED_TARGETS | HWY_SVE)
#endif

#include "kernels/block_copy.hpp"

#include <algorithm>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/block_copy.cpp"
#include <hwy/foreach_target.h>

#include "kernels/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

// Copies the columns from `first` on, with the longer side in the inner loop.
template <class T>
void copy_elements(const Block block, int64_t first, T* HWY_RESTRICT target, int64_t pitch) {
  const T* HWY_RESTRICT source = reinterpret_cast<const T*>(block.data);
  if (block.rows > block.columns - first) {
    for (int64_t column = first; column < block.columns; ++column) {
#pragma GCC unroll 4
      for (int64_t row = 0; row < block.rows; ++row) {
        target[row * pitch + column] =
            source[row * block.row_stride + column * block.column_stride];
      }
    }
    return;
  }
  for (int64_t row = 0; row < block.rows; ++row) {
#pragma GCC unroll 4
    for (int64_t column = first; column < block.columns; ++column) {
      target[row * pitch + column] = source[row * block.row_stride + column * block.column_stride];
    }
  }
}

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

template <class T>
int64_t transpose(const Block& /*block*/, T* /*target*/, int64_t /*pitch*/) {
  return 0;
}

#else

// Shuffles are cheap within 16 bytes, so each 16 bytes of a vector transpose a square of their own.
template <class T>
constexpr int kSide = 16 / sizeof(T);
template <class T>
using SquaresTag = hn::CappedTag<T, 2 * kSide<T> >;
template <class T>
constexpr int kSquaresWidth = hn::MaxLanes(SquaresTag<T>());

template <class D, class T>
HWY_INLINE hn::Vec<D> load_sides(D tag, const T* source, int64_t distance) {
  if constexpr (hn::MaxLanes(D()) == kSide<T>) {
    return hn::LoadU(tag, source);
  } else {
    const hn::Half<D> half;
    return hn::Combine(tag, hn::LoadU(half, source + distance), hn::LoadU(half, source));
  }
}

// Reads kSide elements of each of kSquaresWidth columns, and writes the first `rows` of them.
template <class T>
HWY_INLINE void transpose_squares(const T* source, int64_t column_stride, int64_t rows, T* target,
                                  int64_t pitch) {
  constexpr int kCount = kSide<T>;
  const SquaresTag<T> tag;
  hn::Vec<SquaresTag<T> > vectors[kCount];
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) {
    vectors[i] = load_sides(tag, source + i * column_stride, kCount * column_stride);
  }
#pragma GCC unroll 4
  for (int round = 0; round < __builtin_ctz(kCount); ++round) {
    hn::Vec<SquaresTag<T> > mixed[kCount];
#pragma GCC unroll 8
    for (int i = 0; i < kCount / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(tag, vectors[i], vectors[i + kCount / 2]);
      mixed[2 * i + 1] = hn::InterleaveUpper(tag, vectors[i], vectors[i + kCount / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < kCount; ++i) vectors[i] = mixed[i];
  }
#pragma GCC unroll 16
  for (int i = 0; i < kCount; ++i) {
    if (i < rows) hn::StoreU(vectors[i], tag, target + i * pitch);
  }
}

// For contiguous columns. Returns how many of them it has copied. The last squares each way
// overlap those before.
template <class T>
int64_t transpose(const Block block, T* target, int64_t pitch) {
  constexpr int64_t kWidth = kSquaresWidth<T>;
  const T* source = reinterpret_cast<const T*>(block.data);
  const int64_t stride = block.column_stride;
  if (block.rows < kSide<T>) {
    // A load runs on into the next columns, so there must be no gaps, and enough columns left.
    const int64_t columns = block.columns - (kSide<T> - 1) / block.rows;
    if (stride != block.rows || columns < kWidth) return 0;
    for (int64_t next = 0; next < columns; next += kWidth) {
      const int64_t column = std::min(next, columns - kWidth);
      transpose_squares(source + column * stride, stride, block.rows, target + column, pitch);
    }
    return columns;
  }
  if (block.columns < kWidth) return 0;
  for (int64_t next = 0; next < block.columns; next += kWidth) {
    const int64_t column = std::min(next, block.columns - kWidth);
    for (int64_t next_row = 0; next_row < block.rows; next_row += kSide<T>) {
      const int64_t row = std::min(next_row, block.rows - kSide<T>);
      transpose_squares(source + column * stride + row, stride, kSide<T>,
                        target + row * pitch + column, pitch);
    }
  }
  return block.columns;
}

#endif

template <class T>
void copy_block(const Block& block, std::byte* bytes, int64_t pitch) {
  T* target = reinterpret_cast<T*>(bytes);
  if (block.column_stride == 1 && block.columns >= 8) {
    const T* source = reinterpret_cast<const T*>(block.data);
    for (int64_t row = 0; row < block.rows; ++row) {
      std::copy_n(source + row * block.row_stride, block.columns, target + row * pitch);
    }
    return;
  }
  const int64_t done = block.row_stride == 1 ? transpose(block, target, pitch) : 0;
  if (done < block.columns) copy_elements(block, done, target, pitch);
}

BlockCopy choose_block_copy(int item_size) {
  return with_width(item_size, []<class T>(T) -> BlockCopy { return copy_block<T>; });
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_block_copy);

BlockCopy block_copy_for(int item_size) {
  return HWY_DYNAMIC_DISPATCH(choose_block_copy)(item_size);
}

}  // namespace winnow::internal
#endif
