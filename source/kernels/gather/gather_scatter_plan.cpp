#include "kernels/gather/gather_scatter_plan.hpp"

#include <atomic>
#include <bit>
#include <tuple>

#include "base/arithmetic.hpp"
#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"
#include "platform/compiler.hpp"

namespace winnow::internal {
namespace {

using Axis = GatherScatterPlan::Axis;
using Coordinate = GatherScatterPlan::Coordinate;

// A tile's offsets stay in the first-level cache, and its bytes are a fair task for a thread.
constexpr int64_t kTileRows = 1024;
constexpr int64_t kTileBytes = 64 * 1024;

// The first coordinate starts each offset from its step's offset in the tile; further ones add.
template <class Index, bool kIsFirst>
bool resolve_coordinate(const std::byte* indices, const Axis& given_lines, const Axis& given_rows,
                        const Coordinate& given_coordinate, int64_t* offsets) {
  const Axis lines = given_lines;
  const Axis rows = given_rows;
  const Coordinate coordinate = given_coordinate;
  for (int64_t line = 0; line < lines.extent; ++line) {
    const std::byte* next = indices + line * lines.index_stride;
    int64_t start = line * lines.indexed_stride;
    for (const int64_t* end = offsets + rows.extent; offsets != end; ++offsets) {
      auto index = static_cast<int64_t>(load<Index>(next));
      if constexpr (std::is_signed_v<Index>) index += index >> 63 & coordinate.wrap;
      if (static_cast<uint64_t>(index) >= static_cast<uint64_t>(coordinate.length)) return false;
      *offsets = (kIsFirst ? start : *offsets) + index * coordinate.stride;
      next += rows.index_stride;
      start += rows.indexed_stride;
    }
  }
  return true;
}

template <bool kIsFirst>
GatherScatterPlan::Resolver resolver_for(DType index_type) {
  return with_width(element_size(index_type), [&]<class T>(T) {
    return is_signed_integer(index_type) ? resolve_coordinate<T, kIsFirst>
                                         : resolve_coordinate<std::make_unsigned_t<T>, kIsFirst>;
  });
}

template <Direction kDirection, class Index, class Bits>
bool copy_directly(const GatherScatterPlan::Pointers& origin, const Axis& lines,
                   const Axis& given_rows, const Coordinate& given_coordinate) {
  const Axis rows = given_rows;
  const Coordinate coordinate = given_coordinate;
  const auto length = static_cast<uint64_t>(coordinate.length);
  for (int64_t line = 0; line < lines.extent; ++line) {
    GatherScatterPlan::Pointers at = origin;
    at.advance(lines, line);
    WINNOW_UNROLL(2)
    for (int64_t left = rows.extent; left > 0; --left, at.advance(rows, 1)) {
      int64_t index = load<Index>(at.indices);
      if (static_cast<uint64_t>(index) >= length) [[unlikely]] {
        if (index >= 0 || index < -coordinate.wrap) return false;
        index += coordinate.wrap;
      }
      std::byte* element = at.indexed + index * coordinate.stride;
      if constexpr (kDirection == Direction::gather) {
        std::memcpy(at.regular, element, sizeof(Bits));
      } else {
        std::memcpy(element, at.regular, sizeof(Bits));
      }
    }
  }
  return true;
}

// Every 8-bit index is within a table of 256 entries, and its bits tell which it names.
bool look_up_bytes(const GatherScatterPlan::Pointers& origin, const Axis& lines, const Axis& rows,
                   const Coordinate& /*coordinate*/) {
  const int64_t count = rows.extent;
  for (int64_t line = 0; line < lines.extent; ++line) {
    GatherScatterPlan::Pointers at = origin;
    at.advance(lines, line);
    WINNOW_UNROLL(8)
    for (int64_t i = 0; i < count; ++i)
      at.regular[i] = at.indexed[static_cast<uint8_t>(at.indices[i])];
  }
  return true;
}

template <Direction kDirection, class Bits>
GatherScatterPlan::DirectCopy direct_copy_of(DType index_type) {
  if (index_type == WINNOW_INT64) return copy_directly<kDirection, int64_t, Bits>;
  return index_type == WINNOW_INT32 ? copy_directly<kDirection, int32_t, Bits> : nullptr;
}

// For the index types that ONNX has, and rows that a register or two can hold. Otherwise null.
template <Direction kDirection>
GatherScatterPlan::DirectCopy direct_copy_for(DType index_type, int64_t row_bytes) {
  if (row_bytes == 32) return direct_copy_of<kDirection, std::array<uint64_t, 4>>(index_type);
  if (row_bytes == 16) return direct_copy_of<kDirection, std::array<uint64_t, 2>>(index_type);
  if (row_bytes > 8 || !std::has_single_bit(static_cast<uint64_t>(row_bytes))) return nullptr;
  return with_width(static_cast<int>(row_bytes),
                    [&]<class Bits>(Bits) { return direct_copy_of<kDirection, Bits>(index_type); });
}

void store_offsets(const RowMove& given) {
  const RowMove move = given;
  if (move.length == 1) {
    std::memcpy(move.regular, move.offsets, static_cast<size_t>(move.count) * sizeof(int64_t));
    return;
  }
  for (int64_t i = 0; i < move.count; ++i) {
    auto* row = reinterpret_cast<int64_t*>(move.regular + i * move.regular_stride);
    std::fill_n(row, move.length, move.offsets[i]);
  }
}

}  // namespace

GatherScatterPlan::GatherScatterPlan(const Indexing& indexing, const Shape& regular_strides)
    : dtype_(indexing.dtype),
      index_type_(indexing.index_type),
      depth_(indexing.lengths.rank()),
      coordinate_stride_(indexing.coordinate_stride * element_size(indexing.index_type)),
      first_resolver_(resolver_for<true>(indexing.index_type)),
      further_resolver_(resolver_for<false>(indexing.index_type)) {
  const int64_t size = element_size(dtype_);
  const int64_t coordinate_unit = indexing.counts_elements ? 1 : size;
  for (int i = 0; i < depth_; ++i) {
    const int64_t length = indexing.lengths[i];
    coordinates_[static_cast<size_t>(i)] = {length, indexing.wraps ? length : 0,
                                            indexing.strides[i] * coordinate_unit};
  }
  for (int axis = indexing.shape.rank() - 1; axis >= 0; --axis) {
    add_axis({indexing.shape[axis], indexing.indexed_strides[axis] * size,
              indexing.index_strides[axis] * element_size(indexing.index_type),
              regular_strides[axis] * size});
  }
  rank_ = std::max<size_t>(rank_, kLines + 1);
  choose_tiles();
}

void GatherScatterPlan::add_axis(const Axis& axis) {
  if (axis.extent == 1) return;
  Axis& inner = nest_[rank_ - 1];
  if (inner.extent == 1 && axis.index_stride == 0) {
    inner = axis;
  } else if (inner.extent > 1 && axis.indexed_stride == inner.indexed_stride * inner.extent &&
             axis.index_stride == inner.index_stride * inner.extent &&
             axis.regular_stride == inner.regular_stride * inner.extent) {
    inner.extent *= axis.extent;
  } else {
    nest_[rank_++] = axis;
  }
}

// A tile takes more than one step along an axis only if it holds the inner axes whole, so going
// tile by tile keeps the order of the nest.
void GatherScatterPlan::choose_tiles() {
  const int64_t elements = kTileBytes / element_size(dtype_);
  nest_[kRow].tile = std::min(nest_[kRow].extent, elements);
  const int64_t rows = std::min(elements / nest_[kRow].tile, kTileRows);
  nest_[kRows].tile = std::min(nest_[kRows].extent, rows);
  nest_[kLines].tile = std::min(nest_[kLines].extent, rows / nest_[kRows].tile);
}

GatherScatterPlan::Method GatherScatterPlan::copying(Direction direction) const {
  const Axis& row = nest_[kRow];
  const int size = element_size(dtype_);
  const bool contiguous =
      row.extent == 1 || (row.indexed_stride == size && row.regular_stride == size);
  const RowMover mover = copying_mover(direction, size, row.extent, contiguous);
  // Offsets pay where tiles share them, and are needed for most rows and for several coordinates.
  const bool shares_offsets = nest_[kLines].extent > 1 && nest_[kLines].index_stride == 0 &&
                              nest_[kRows].extent <= nest_[kRows].tile;
  if (!contiguous || depth_ != 1 || shares_offsets) return {mover};
  const Axis& rows = nest_[kRows];
  const Coordinate& table = coordinates_[0];
  if (direction == Direction::gather && element_size(index_type_) == 1 && row.extent * size == 1 &&
      table.length == 256 && table.wrap == 256 && table.stride == 1 && rows.indexed_stride == 0 &&
      rows.index_stride == 1 && rows.regular_stride == 1) {
    return {mover, look_up_bytes};
  }
  return {mover, direction == Direction::gather
                     ? direct_copy_for<Direction::gather>(index_type_, row.extent * size)
                     : direct_copy_for<Direction::scatter>(index_type_, row.extent * size)};
}

int GatherScatterPlan::workers(const Executor& executor) const {
  double rows = 1;
  for (size_t axis = kRows; axis < rank_; ++axis) rows *= static_cast<double>(nest_[axis].extent);
  const int size = element_size(dtype_);
  return executor.workers_for(cost::gather_scatter(rows, depth_, nest_[kRow].extent, size,
                                                   nest_[kRow].indexed_stride == size));
}

int64_t GatherScatterPlan::tile_count(const Nest& nest) const {
  int64_t count = 1;
  for (size_t i = 0; i < rank_; ++i) {
    if (nest[i].extent > nest[i].tile) count *= divide_up(nest[i].extent, nest[i].tile);
  }
  return count;
}

bool GatherScatterPlan::resolve(const std::byte* indices, const Axis& lines, const Axis& rows,
                                int64_t* offsets) const {
  if (depth_ == 0) {
    // Without coordinates, as with one that is always 0.
    static constexpr std::byte kZero[8] = {};
    return first_resolver_(kZero, {lines.extent, lines.indexed_stride},
                           {rows.extent, rows.indexed_stride}, {1, 0, 0}, offsets);
  }
  for (int i = 0; i < depth_; ++i) {
    const Resolver resolver = i == 0 ? first_resolver_ : further_resolver_;
    const Coordinate& coordinate = coordinates_[static_cast<size_t>(i)];
    if (!resolver(indices + i * coordinate_stride_, lines, rows, coordinate, offsets)) return false;
  }
  return true;
}

bool GatherScatterPlan::move_tiles(const Method& method, const Nest& nest, const Pointers& origin,
                                   int64_t begin, int64_t end, const Executor& executor) const {
  int64_t offsets[kTileRows];
  // Tiles that read the same indices share their offsets.
  std::tuple<const std::byte*, int64_t, int64_t> resolved{nullptr, 0, 0};
  Progress progress(executor);
  for (int64_t tile = begin; tile < end; ++tile) {
    Pointers pointers = origin;
    std::array<Axis, kLines + 1> inner = {nest[kRow], nest[kRows], nest[kLines]};
    int64_t rest = tile;
    for (size_t i = 0; i < rank_; ++i) {
      const Axis& axis = nest[i];
      if (axis.extent <= axis.tile) continue;
      const int64_t tiles = divide_up(axis.extent, axis.tile);
      const int64_t first = rest % tiles * axis.tile;
      rest /= tiles;
      pointers.advance(axis, first);
      if (i <= kLines) inner[i].extent = std::min(axis.tile, axis.extent - first);
    }
    const auto& [row, rows, lines] = inner;
    progress.advance(row.extent * rows.extent * lines.extent);
    if (method.direct != nullptr) {
      if (!method.direct(pointers, lines, rows, coordinates_[0])) return false;
      continue;
    }
    if (const std::tuple wanted{pointers.indices, lines.extent, rows.extent}; wanted != resolved) {
      if (!resolve(pointers.indices, lines, rows, offsets)) return false;
      resolved = wanted;
    }
    const bool is_evenly_spaced = lines.regular_stride == rows.regular_stride * rows.extent;
    for (int64_t line = 0; line < (is_evenly_spaced ? 1 : lines.extent); ++line) {
      method.mover({pointers.indexed, offsets + line * rows.extent,
                    pointers.regular + line * lines.regular_stride, rows.regular_stride,
                    is_evenly_spaced ? lines.extent * rows.extent : rows.extent, row.extent,
                    row.indexed_stride, row.regular_stride, dtype_});
    }
  }
  return true;
}

bool GatherScatterPlan::move_all(const Method& method, const Pointers& origin,
                                 const Executor& executor) const {
  std::atomic<bool> in_range{true};
  executor.for_ranges(tile_count(nest_), workers(executor), [&](int64_t begin, int64_t end, int) {
    if (!move_tiles(method, nest_, origin, begin, end, executor)) in_range = false;
  });
  return in_range;
}

bool GatherScatterPlan::gather(const std::byte* data, const std::byte* indices, std::byte* output,
                               const Executor& executor) const {
  return move_all(copying(Direction::gather), {const_cast<std::byte*>(data), indices, output},
                  executor);
}

bool GatherScatterPlan::write_offsets(const std::byte* indices, std::byte* output,
                                      const Executor& executor) const {
  return move_all({store_offsets}, {nullptr, indices, output}, executor);
}

// Steps that differ along an axis with a stride in the output can't meet, whatever the indices. So
// threads divide such an axis, and each keeps the order within its part.
bool GatherScatterPlan::scatter(const Method& method, std::byte* output, const std::byte* indices,
                                const std::byte* updates, const Executor& executor) const {
  constexpr int64_t kLeastPartBytes = 256;
  const int64_t most_parts = workers(executor);
  size_t divided = kRow;
  int64_t parts = 1;
  for (size_t i = rank_; i-- > 0 && parts < most_parts;) {
    const Axis& axis = nest_[i];
    const int64_t fitting =
        std::min({most_parts, axis.extent, axis.extent * axis.indexed_stride / kLeastPartBytes});
    if (fitting > parts) std::tie(divided, parts) = std::pair(i, fitting);
  }

  std::atomic<bool> in_range{true};
  executor.for_ranges(parts, static_cast<int>(parts), [&](int64_t begin, int64_t end, int) {
    Nest nest = nest_;
    Axis& axis = nest[divided];
    Pointers pointers{output, indices, const_cast<std::byte*>(updates)};
    const int64_t first = start_of_part(axis.extent, parts, begin);
    pointers.advance(axis, first);
    axis.extent = start_of_part(axis.extent, parts, end) - first;
    if (!move_tiles(method, nest, pointers, 0, tile_count(nest), executor)) in_range = false;
  });
  return in_range;
}

}  // namespace winnow::internal
