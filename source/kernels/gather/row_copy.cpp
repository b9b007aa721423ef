#include "kernels/gather/row_moves.hpp"
#include "platform/compiler.hpp"

namespace winnow::internal {
namespace {

template <Direction kDirection>
void transfer(std::byte* indexed, std::byte* regular, int64_t size) {
  constexpr bool kGathers = kDirection == Direction::gather;
  std::memcpy(kGathers ? regular : indexed, kGathers ? indexed : regular,
              static_cast<size_t>(size));
}

// The movers take a copy of their argument, which their stores could otherwise be changing.
template <Direction kDirection, int kBytes>
void copy_exactly(const RowMove& given) {
  const RowMove move = given;
  WINNOW_UNROLL(4)
  for (int64_t i = 0; i < move.count; ++i) {
    transfer<kDirection>(move.indexed + move.offsets[i], move.regular + i * move.regular_stride,
                         kBytes);
  }
}

// A row of up to twice `kBytes` is its head and its tail, which may overlap. 0 is for any size.
template <Direction kDirection, int kBytes>
void copy_ends(const RowMove& given) {
  const RowMove move = given;
  const int64_t size = move.length * element_size(move.dtype);
  for (int64_t i = 0; i < move.count; ++i) {
    std::byte* indexed = move.indexed + move.offsets[i];
    std::byte* regular = move.regular + i * move.regular_stride;
    transfer<kDirection>(indexed, regular, kBytes == 0 ? size : kBytes);
    transfer<kDirection>(indexed + size - kBytes, regular + size - kBytes, kBytes);
  }
}

template <Direction kDirection, int kBytes>
void copy_strided(const RowMove& given) {
  const RowMove move = given;
  for (int64_t i = 0; i < move.count; ++i) {
    std::byte* indexed = move.indexed + move.offsets[i];
    std::byte* regular = move.regular + i * move.regular_stride;
    WINNOW_UNROLL(2)
    for (int64_t j = 0; j < move.length; ++j) {
      transfer<kDirection>(indexed + j * move.indexed_step, regular + j * move.regular_step,
                           kBytes);
    }
  }
}

template <Direction kDirection>
RowMover choose(int item_size, int64_t length, bool contiguous) {
  if (!contiguous) {
    return with_width(item_size,
                      []<class T>(T) -> RowMover { return copy_strided<kDirection, sizeof(T)>; });
  }
  const int64_t size = length * item_size;
  if (size <= 8 && (size & (size - 1)) == 0) {
    return with_width(static_cast<int>(size),
                      []<class T>(T) -> RowMover { return copy_exactly<kDirection, sizeof(T)>; });
  }
  if (size < 4) return copy_ends<kDirection, 2>;
  if (size < 8) return copy_ends<kDirection, 4>;
  if (size <= 16) return copy_ends<kDirection, 8>;
  if (size <= 32) return copy_ends<kDirection, 16>;
  if (size <= 64) return copy_ends<kDirection, 32>;
  return copy_ends<kDirection, 0>;
}

}  // namespace

RowMover copying_mover(Direction direction, int item_size, int64_t length, bool contiguous) {
  return direction == Direction::gather ? choose<Direction::gather>(item_size, length, contiguous)
                                        : choose<Direction::scatter>(item_size, length, contiguous);
}

}  // namespace winnow::internal
