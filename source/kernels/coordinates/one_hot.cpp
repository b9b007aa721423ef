#include "kernels/coordinates/one_hot.hpp"

#include <hwy/cache_control.h>

#include <bit>
#include <cmath>

#include "base/arithmetic.hpp"
#include "base/memory.hpp"
#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/coordinates/one_hot.cpp"
#include <hwy/foreach_target.h>

#include "kernels/coordinates/one_hot_indices-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

using Method = OneHotPlan::Method;
using Route = OneHotPlan::Route;

// Arm's cores notice for themselves when whole cache lines are overwritten.
constexpr bool kCanStream = HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR;
constexpr int64_t kLineBytes = kCacheLine;

OneHotTarget describe_target() { return {lane_count<uint8_t>(), kCanStream}; }

// From `address` up to the next multiple of a power of two.
HWY_INLINE int64_t bytes_until(const void* address, int64_t multiple) {
  return static_cast<int64_t>(-reinterpret_cast<uintptr_t>(address)) & (multiple - 1);
}

// A value repeated to fill 64 bits.
uint64_t repeated(const std::byte* value, int size) {
  return with_width(size, [&]<class Bits>(Bits) -> uint64_t {
    using T = std::make_unsigned_t<Bits>;
    return load<T>(value) * (UINT64_MAX / std::numeric_limits<T>::max());
  });
}

struct Tile {
  int64_t blocks;
  int64_t width;  // of each plane's part; `inner` if there are several blocks
  std::byte* output;
  uint64_t on;  // repeated
  uint64_t off;
};

// `target` is aligned to the value that `word` repeats, and `size` is a multiple of that value's.
HWY_NOINLINE void fill(std::byte* target, int64_t size, uint64_t word) {
  if (word == std::rotl(word, 8)) {
    std::memset(target, static_cast<uint8_t>(word), static_cast<size_t>(size));
    return;
  }
  int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const int64_t lanes = lane_count<uint8_t>();
  if (size >= lanes) {
    const auto vector = hn::BitCast(Tag<uint8_t>(), splat(word));
    store_vector<uint8_t>(vector, target);
    done = bytes_until(target, lanes);
    WINNOW_UNROLL(2)
    for (; done < size - lanes; done += lanes) store_vector<uint8_t>(vector, target, done);
    store_vector<uint8_t>(vector, target, size - lanes);
    return;
  }
#endif
  for (; done + 8 <= size; done += 8) store(word, target + done);
  std::memcpy(target + done, &word, static_cast<size_t>(size - done));
}

// For a tile of whole blocks, turns each hot plane into the offset of its one. An index that is out
// of range gets 0, since a branch on it might be unpredictable. Works in whole vectors.
HWY_INLINE void to_offsets(const OneHotPlan& plan, int64_t count, int32_t* hot_planes) {
  const Tag<int32_t> tag;
  const auto depth = splat(static_cast<int32_t>(plan.depth));
  const auto inner = splat(static_cast<int32_t>(plan.inner));
  const auto more_planes = hn::Sub(depth, splat<int32_t>(1));
  const auto reciprocal = splat(1 / static_cast<float>(plan.inner));
  const auto step = splat(static_cast<int32_t>(lane_count<int32_t>()));
  auto number = hn::Iota(tag, 0);
  for (int64_t i = 0; i < count; i += lane_count<int32_t>(), number = hn::Add(number, step)) {
    // A tile has so few indices that rounding can't carry the quotient past an integer.
    const auto middle = hn::Add(hn::ConvertTo(Tag<float>(), number), splat(0.5F));
    const auto block = hn::ConvertTo(tag, hn::Mul(middle, reciprocal));
    const auto hot_plane = load_vector<int32_t>(hot_planes, i);
    const auto offset =
        hn::Add(number, hn::Mul(hn::Add(hn::Mul(block, more_planes), hot_plane), inner));
    store_vector<int32_t>(hn::IfThenElseZero(hn::Lt(hot_plane, depth), offset), hot_planes, i);
  }
}

template <class T>
void store_at(T value, const int32_t* offsets, int64_t count, std::byte* target) {
  WINNOW_UNROLL(2)
  for (int64_t i = 0; i < count; ++i) store(value, target, offsets[i]);
}

HWY_INLINE void set_ones(const OneHotPlan& plan, const Tile& tile, int32_t* hot_planes) {
  const int64_t count = tile.blocks * tile.width;
  const uint64_t first = hot_planes[0] == 0 ? tile.on : tile.off;
  to_offsets(plan, count, hot_planes);
  with_width(plan.value_size, [&]<class Bits>(Bits) {
    store_at(static_cast<Bits>(tile.on), hot_planes, count, tile.output);
    store(static_cast<Bits>(first), tile.output);
  });
}

// Only whole cache lines are streamed. The partial ones at the ends are shared with other tiles.
void stream_bytes(const std::byte* source, int64_t size, std::byte* target) {
  const int64_t head = std::min(bytes_until(target, kLineBytes), size);
  const int64_t tail = head + ((size - head) & -kLineBytes);
  prefetch_for_writing(target + size - 1);
  std::memcpy(target, source, static_cast<size_t>(head));
  for (int64_t i = head; i < tail; i += lane_count<uint8_t>()) {
    hn::Stream(load_vector<uint8_t>(source, i), Tag<uint8_t>(),
               reinterpret_cast<uint8_t*>(target) + i);
  }
  std::memcpy(target + tail, source + tail, static_cast<size_t>(size - tail));
}

template <class T>
HWY_INLINE Vec<T> select_values(const T* hot_planes, Vec<T> plane, Vec<T> on, Vec<T> off) {
  return hn::IfThenElse(hn::Eq(load_vector<T>(hot_planes), plane), on, off);
}

// Returns how many of the tile's blocks it wrote. A row shorter than a vector spills into the next,
// so then the tile's end is left over.
template <class T>
HWY_NOINLINE int64_t compare_planes(const OneHotPlan& plan, const Tile& tile, const T* hot_planes) {
  const int64_t lanes = lane_count<T>();
  const int64_t last = tile.width - lanes;
  const int64_t depth = plan.depth;
  const int64_t inner = plan.inner;
  const int64_t blocks = last >= 0 ? tile.blocks : tile.blocks - divide_up(-last, depth * inner);
  const auto on = splat(static_cast<T>(tile.on));
  const auto off = splat(static_cast<T>(tile.off));
  T* const output = reinterpret_cast<T*>(tile.output);
  for (int64_t block = 0; block < blocks; ++block, hot_planes += inner) {
    for (int64_t plane = 0; plane < depth; ++plane) {
      const auto number = splat(static_cast<T>(plane));
      T* row = output + (block * depth + plane) * inner;
      store_vector<T>(select_values(hot_planes, number, on, off), row);
      if (last <= 0) continue;
      // The first and the last vector overlap the aligned ones between them.
      constexpr int64_t kSize = sizeof(T);
      WINNOW_UNROLL(2)
      for (int64_t i = 1 + bytes_until(row + 1, lanes * kSize) / kSize; i < last; i += lanes) {
        store_vector<T>(select_values(hot_planes + i, number, on, off), row, i);
      }
      store_vector<T>(select_values(hot_planes + last, number, on, off), row, last);
    }
  }
  return std::max<int64_t>(blocks, 0);
}

// As compare_planes, for rows of many cache lines.
template <class T>
HWY_NOINLINE int64_t stream_planes(const OneHotPlan& plan, const Tile tile, const T* hot_planes) {
  constexpr int64_t kSize = sizeof(T);
  const T values[] = {static_cast<T>(tile.off), static_cast<T>(tile.on)};
  const auto off = splat(values[0]);
  const auto on = splat(values[1]);
  for (int64_t block = 0; block < tile.blocks; ++block, hot_planes += plan.inner) {
    for (int64_t plane = 0; plane < plan.depth; ++plane) {
      const auto number = splat(static_cast<T>(plane));
      T* row = reinterpret_cast<T*>(tile.output) + (block * plan.depth + plane) * plan.inner;
      const int64_t head = bytes_until(row, kLineBytes) / kSize;
      const int64_t tail = head + ((tile.width - head) & -(kLineBytes / kSize));
      // The partial lines at the ends have to be read, which can happen meanwhile.
      if (head > 0) prefetch_for_writing(row);
      if (tail < tile.width) prefetch_for_writing(row + tail);
      for (int64_t i = head; i < tail; i += lane_count<T>()) {
        hn::Stream(select_values(hot_planes + i, number, on, off), Tag<T>(), row + i);
      }
      for (int64_t i = 0; i < head; ++i) row[i] = values[hot_planes[i] == static_cast<T>(plane)];
      for (int64_t i = tail; i < tile.width; ++i)
        row[i] = values[hot_planes[i] == static_cast<T>(plane)];
    }
  }
  return tile.blocks;
}

// Returns how many of the tile's blocks it wrote. A group's last vector spills into the next
// group, so the tile's end is left over.
int64_t shuffle_groups([[maybe_unused]] const OneHotPlan& plan, [[maybe_unused]] const Tile& tile,
                       [[maybe_unused]] const uint8_t* hot_planes) {
  int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  const Tag<uint8_t> tag;
  const OneHotPattern& pattern = plan.pattern;
  const int64_t lanes = lane_count<uint8_t>();
  const int64_t group_blocks = pattern.blocks;
  const int64_t inner = plan.inner;
  const int64_t block_bytes = plan.depth * inner * plan.value_size;
  const int64_t written = (group_blocks * block_bytes + lanes - 1) & -lanes;
  const int64_t last_start = tile.blocks * block_bytes - written;
  const auto on = hn::BitCast(tag, splat(tile.on));
  const auto off = hn::BitCast(tag, splat(tile.off));
  std::byte* const output = tile.output;
  for (; done * block_bytes <= last_start; done += group_blocks) {
    const auto group = hn::LoadDup128(tag, hot_planes + done * inner);
    for (int64_t i = 0; i < written; i += lanes) {
      const auto spread =
          hn::TableLookupBytes(group, load_vector<uint8_t>(pattern.source.data(), i));
      const auto is_on = hn::Eq(spread, load_vector<uint8_t>(pattern.plane.data(), i));
      store_vector<uint8_t>(hn::IfThenElse(is_on, on, off), output, done * block_bytes + i);
    }
  }
#endif
  return done;
}

// Returns how many of the tile's blocks the plan's method could write with vectors alone.
int64_t write_by_vectors(const OneHotPlan& plan, const Tile& tile, const int32_t* indices,
                         std::byte* buffer) {
  const int64_t count = tile.blocks * tile.width;
  if (plan.method == Method::shuffle) {
    auto* hot_planes = reinterpret_cast<uint8_t*>(buffer);
    to_hot_planes(plan, indices, count, hot_planes);
    return shuffle_groups(plan, tile, hot_planes);
  }
  if (plan.method != Method::compare) return 0;
  return with_width(plan.value_size, [&]<class Bits>(Bits) {
    auto* hot_planes = reinterpret_cast<std::make_unsigned_t<Bits>*>(buffer);
    to_hot_planes(plan, indices, count, hot_planes);
    if constexpr (kCanStream) {
      if (plan.route == Route::streamed) return stream_planes(plan, tile, hot_planes);
    }
    return compare_planes(plan, tile, hot_planes);
  });
}

// The tile is of whole blocks.
void fill_tile(const OneHotPlan& plan, const Tile& tile) {
  fill(tile.output, tile.blocks * plan.depth * plan.inner * plan.value_size, tile.off);
}

// The index with its fraction cut off. NaN is out of range at every depth.
HWY_INLINE int64_t load_index(DType dtype, const std::byte* element) {
  if (dtype == WINNOW_INT64) return load<int64_t>(element);
  if (is_float(dtype) && std::isnan(load_real(dtype, element))) return INT64_MAX;
  return load_integer(dtype, element);
}

void write_one_by_one(const OneHotPlan& plan, const Tile& tile, const std::byte* indices) {
  if (plan.method != Method::fill_whole) fill_tile(plan, tile);
  const DType index_type = plan.index_type;
  const int64_t index_size = plan.reader.item_size();
  const int64_t depth = plan.depth;
  const int64_t inner = plan.inner;
  with_width(plan.value_size, [=, wrap = plan.wrap]<class Bits>(Bits) {
    for (int64_t n = 0, count = tile.blocks * tile.width, column = 0, start = 0; n < count; ++n) {
      const int64_t index = load_index(index_type, indices + n * index_size);
      const int64_t plane = index < 0 ? index + wrap : index;
      if (plane >= 0 && plane < depth) {
        store(static_cast<Bits>(tile.on), tile.output, start + plane * inner + column);
      }
      if (++column < tile.width) continue;
      column = 0;
      start += depth * inner;
    }
  });
}

// `indices` may lie in the first of the two `buffers`.
void write_tile(const OneHotPlan& plan, Tile tile, const std::byte* indices, std::byte* buffers) {
  const int64_t count = tile.blocks * tile.width;
  if (count < OneHotPlan::kLeastVectorCount || plan.method == Method::fill_whole) {
    return write_one_by_one(plan, tile, indices);
  }
  auto* converted = reinterpret_cast<int32_t*>(buffers + plan.buffer_size);
  convert_to_int32(plan.index_type, indices, count, converted);
  const int64_t done = write_by_vectors(plan, tile, converted, buffers);
  if (done == tile.blocks) return;

  tile.blocks -= done;
  tile.output += done * plan.depth * plan.inner * plan.value_size;
  auto* hot_planes = reinterpret_cast<uint32_t*>(buffers);
  to_hot_planes(plan, converted + done * plan.inner, tile.blocks * tile.width, hot_planes);
  fill_tile(plan, tile);
  set_ones(plan, tile, reinterpret_cast<int32_t*>(hot_planes));
}

void write_tiles(const OneHotPlan& plan, const OneHotData& data, int64_t begin, int64_t end,
                 std::byte* scratch) {
  const uint64_t on = repeated(data.on, plan.value_size);
  const uint64_t off = repeated(data.off, plan.value_size);
  const int64_t block_bytes = plan.depth * plan.inner * plan.value_size;
  const int64_t strips = plan.strips_per_block;
  const bool is_staged = kCanStream && plan.route == Route::staged;
  for (int64_t number = begin; number < end; ++number) {
    const int64_t block = strips > 1 ? number / strips : number * plan.blocks_per_tile;
    const int64_t strip = strips > 1 ? number % strips : 0;
    const int64_t column = strip * plan.strip_width;
    const int64_t blocks = std::min(plan.blocks_per_tile, plan.outer - block);
    const int64_t width = strip + 1 < strips ? plan.strip_width : plan.inner - column;
    const std::byte* indices =
        plan.reader.read(data.indices, block * plan.inner + column, blocks * width, scratch);
    std::byte* output = data.output + block * block_bytes + column * plan.value_size;
    std::byte* stage = is_staged ? scratch + 2 * plan.buffer_size : output;
    write_tile(plan, {blocks, width, stage, on, off}, indices, scratch);
    if (is_staged) stream_bytes(stage, blocks * block_bytes, output);
  }
  if (plan.route != Route::cached) hwy::FlushStream();
}

// For so few indices, setting up tiles would cost more than it saves.
void write_few(const OneHotPlan& plan, const OneHotData& data) {
  write_one_by_one(plan,
                   {plan.outer, plan.inner, data.output, repeated(data.on, plan.value_size),
                    repeated(data.off, plan.value_size)},
                   data.indices);
}

void fill_elements(const OneHotPlan& plan, const OneHotData& data, int64_t begin, int64_t end) {
  fill(data.output + begin * plan.value_size, (end - begin) * plan.value_size,
       repeated(data.off, plan.value_size));
}

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {
namespace {

HWY_EXPORT(describe_target);
HWY_EXPORT(write_tiles);
HWY_EXPORT(write_few);
HWY_EXPORT(fill_elements);

// In a run that can be cancelled, one call fills about this many bytes.
constexpr int64_t kLongestFill = 8 << 20;

// One piece for each worker: memset is fastest when it is given the most at once.
void fill_whole(const OneHotPlan& plan, const OneHotData& data, const Executor& executor) {
  const int64_t count = plan.outer * plan.depth * plan.inner;
  const int64_t piece = divide_up(count, plan.workers);
  executor.for_ranges(plan.workers, plan.workers, [&](int64_t begin, int64_t end, int) {
    const int64_t length = kLongestFill / plan.value_size;
    for (const auto [first, stop] :
         Stretches(begin * piece, std::min(end * piece, count), executor, length)) {
      HWY_DYNAMIC_DISPATCH(fill_elements)(plan, data, first, stop);
    }
  });
}

}  // namespace

OneHotTarget one_hot_target() { return HWY_DYNAMIC_DISPATCH(describe_target)(); }

void one_hot(const OneHotPlan& plan, const OneHotData& data, std::byte* scratch,
             const Executor& executor) {
  if (plan.is_few()) return HWY_DYNAMIC_DISPATCH(write_few)(plan, data);
  int workers = plan.workers;
  if (plan.method == OneHotPlan::Method::fill_whole) {
    fill_whole(plan, data, executor);

    workers =
        std::min(workers, executor.workers_for(cost::scattered_stores(plan.outer * plan.inner)));
  }
  executor.for_ranges(plan.tile_count, workers, [&](int64_t begin, int64_t end, int worker) {
    HWY_DYNAMIC_DISPATCH(write_tiles)
    (plan, data, begin, end, scratch + worker * plan.worker_scratch_size());
  });
}

}  // namespace winnow::internal
#endif
