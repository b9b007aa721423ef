#include "kernels/one_hot.hpp"

#include <bit>

#include "base/arithmetic.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/one_hot.cpp"
#include <hwy/foreach_target.h>

#include "kernels/one_hot_indices-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

using Method = OneHotPlan::Method;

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
    done = lanes - (static_cast<int64_t>(reinterpret_cast<uintptr_t>(target)) & (lanes - 1));
#pragma GCC unroll 2
    for (; done < size - lanes; done += lanes) store_vector<uint8_t>(vector, target, done);
    store_vector<uint8_t>(vector, target, size - lanes);
    return;
  }
#endif
  for (; done + 8 <= size; done += 8) store(word, target + done);
  std::memcpy(target + done, &word, static_cast<size_t>(size - done));
}

// An index without a place writes to a dummy, since a branch on it might be unpredictable.
template <class T>
HWY_NOINLINE void set_ones(const OneHotPlan& plan, const Tile& tile, const uint32_t* places) {
  const auto on = static_cast<T>(tile.on);
  const int64_t depth = plan.depth;
  const int64_t inner = plan.inner;
  // One loop runs along the longer side of the tile, so that narrow blocks don't make it short.
  const bool along_blocks = tile.blocks > tile.width;
  const int64_t runs = along_blocks ? tile.width : tile.blocks;
  const int64_t length = along_blocks ? tile.blocks : tile.width;
  const int64_t place_step = along_blocks ? tile.width : 1;
  const int64_t line_step = along_blocks ? depth * inner : 1;
  T dummy;
  for (int64_t run = 0; run < runs; ++run) {
    const uint32_t* place = places + run * (along_blocks ? 1 : tile.width);
    T* line = reinterpret_cast<T*>(tile.output) + run * (along_blocks ? 1 : depth * inner);
    for (int64_t i = 0; i < length; ++i) {
      const int64_t plane = place[i * place_step];
      *(plane < depth ? line + i * line_step + plane * inner : &dummy) = on;
    }
  }
}

// `tile.width` is at least a vector.
template <class T>
HWY_NOINLINE void compare_planes(const OneHotPlan& plan, const Tile& tile, const T* places) {
  const int64_t lanes = lane_count<T>();
  const int64_t last = tile.width - lanes;
  const int64_t depth = plan.depth;
  const int64_t inner = plan.inner;
  const auto on = splat(static_cast<T>(tile.on));
  const auto off = splat(static_cast<T>(tile.off));
  T* row = reinterpret_cast<T*>(tile.output);
  for (int64_t block = 0; block < tile.blocks; ++block, places += inner) {
    for (int64_t plane = 0; plane < depth; ++plane) {
      const auto number = splat(static_cast<T>(plane));
      T* target = row + (block * depth + plane) * inner;
      const auto write = [&](int64_t i) HWY_ATTR {
        const auto is_on = hn::Eq(load_vector<T>(places, i), number);
        store_vector<T>(hn::IfThenElse(is_on, on, off), target, i);
      };
      // The first and the last vector overlap the aligned ones between them.
      const auto skew = static_cast<int64_t>(reinterpret_cast<uintptr_t>(target) / sizeof(T));
      write(0);
      for (int64_t i = lanes - (skew & (lanes - 1)); i < last; i += lanes) write(i);
      write(last);
    }
  }
}

// Returns how many of the tile's blocks it wrote. A group's last vector spills into the next
// group, so the tile's end is left over.
int64_t shuffle_groups([[maybe_unused]] const OneHotPlan& plan, [[maybe_unused]] const Tile& tile,
                       [[maybe_unused]] const uint8_t* places) {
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
    const auto group = hn::LoadDup128(tag, places + done * inner);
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

// `places` is a buffer.
void write_tile(const OneHotPlan& plan, Tile tile, const int32_t* indices, std::byte* places) {
  const int64_t line_bytes = plan.depth * plan.value_size;
  if (plan.method == Method::compare) {
    with_width(plan.value_size, [&]<class Bits>(Bits) {
      auto* typed = reinterpret_cast<std::make_unsigned_t<Bits>*>(places);
      to_places(plan, indices, tile.blocks * tile.width, typed);
      compare_planes(plan, tile, typed);
    });
    return;
  }
  // A shuffle costs as much for each vector as setting a one does for each line.
  if (plan.method == Method::shuffle && line_bytes <= lane_count<uint8_t>()) {
    auto* bytes = reinterpret_cast<uint8_t*>(places);
    to_places(plan, indices, tile.blocks * tile.width, bytes);
    const int64_t done = shuffle_groups(plan, tile, bytes);
    if (done == tile.blocks) return;
    tile.blocks -= done;
    tile.output += done * plan.inner * line_bytes;
    indices += done * plan.inner;
  }
  auto* words = reinterpret_cast<uint32_t*>(places);
  to_places(plan, indices, tile.blocks * tile.width, words);
  if (plan.method != Method::fill_whole) {
    fill(tile.output, tile.blocks * plan.inner * line_bytes, tile.off);
  }
  with_width(plan.value_size, [&]<class Bits>(Bits) { set_ones<Bits>(plan, tile, words); });
}

// For depths past vectors' lanes, where a line takes far longer to fill than its index to read.
void set_distant_ones(const OneHotPlan& plan, const Tile& tile, const std::byte* indices) {
  for (int64_t i = 0; i < tile.blocks * tile.width; ++i) {
    const int64_t index = load_index(plan.index_type, indices + i * plan.reader.item_size());
    const int64_t plane = index < 0 ? index + plan.wrap : index;
    if (plane < 0 || plane >= plan.depth) continue;
    const int64_t offset = (i / tile.width * plan.depth + plane) * plan.inner + i % tile.width;
    std::memcpy(tile.output + offset * plan.value_size, &tile.on,
                static_cast<size_t>(plan.value_size));
  }
}

void write_tiles(const OneHotPlan& plan, const OneHotData& data, int64_t begin, int64_t end,
                 std::byte* buffers) {
  const uint64_t on = repeated(data.on, plan.value_size);
  const uint64_t off = repeated(data.off, plan.value_size);
  auto* converted = reinterpret_cast<int32_t*>(buffers + plan.buffer_size);
  for (int64_t number = begin; number < end; ++number) {
    const bool has_strips = plan.strips_per_block > 1;
    const int64_t block =
        has_strips ? number / plan.strips_per_block : number * plan.blocks_per_tile;
    const int64_t strip = has_strips ? number % plan.strips_per_block : 0;
    const int64_t column = strip * plan.strip_width;
    const Tile tile{std::min(plan.blocks_per_tile, plan.outer - block),
                    strip + 1 < plan.strips_per_block ? plan.strip_width : plan.inner - column,
                    data.output + (block * plan.depth * plan.inner + column) * plan.value_size, on,
                    off};
    const int64_t count = tile.blocks * tile.width;
    const std::byte* indices =
        plan.reader.read(data.indices, block * plan.inner + column, count, buffers);
    if (plan.depth > OneHotPlan::kMostVectorDepth) {
      set_distant_ones(plan, tile, indices);
    } else {
      convert_to_int32(plan.index_type, indices, count, converted);
      write_tile(plan, tile, converted, buffers);
    }
  }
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

HWY_EXPORT(write_tiles);
HWY_EXPORT(fill_elements);

// One piece for each worker: memset is fastest when it is given the most at once.
void fill_whole(const OneHotPlan& plan, const OneHotData& data, const Executor& executor) {
  const int64_t count = plan.outer * plan.depth * plan.inner;
  const int64_t piece = divide_up(count, plan.workers);
  executor.for_ranges(plan.workers, plan.workers, [&](int64_t begin, int64_t end, int) {
    HWY_DYNAMIC_DISPATCH(fill_elements)(plan, data, begin * piece, std::min(end * piece, count));
  });
}

}  // namespace

void one_hot(const OneHotPlan& plan, const OneHotData& data, std::byte* scratch,
             const Executor& executor) {
  int workers = plan.workers;
  if (plan.method == OneHotPlan::Method::fill_whole) {
    fill_whole(plan, data, executor);
    // Each one that is set misses the cache.
    workers =
        std::min(workers, executor.workers_for(5 * static_cast<double>(plan.outer * plan.inner)));
  }
  executor.for_ranges(plan.tile_count, workers, [&](int64_t begin, int64_t end, int worker) {
    HWY_DYNAMIC_DISPATCH(write_tiles)
    (plan, data, begin, end, scratch + worker * 2 * plan.buffer_size);
  });
}

}  // namespace winnow::internal
#endif
