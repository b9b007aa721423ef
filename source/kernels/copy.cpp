#include "kernels/copy.hpp"

#include "base/arithmetic.hpp"
#include "kernels/lines.hpp"

namespace winnow::internal {

void copy_dense(const Tensor& source, std::byte* target, const Executor& executor) {
  if (source.count() == 0) return;
  const Tensor merged = with_merged_axes(source);
  const int axis = merged.rank() - 1;
  const int64_t size = source.item_size();
  Lines lines(merged, axis, merged.shape[axis]);
  const BlockCopy copy = block_copy_for(source.item_size());

  // A piece of a transposition stays in the first-level cache.
  const int64_t piece_bytes = lines.are_rows() ? 64 * 1024 : 16 * 1024;
  const int64_t piece_length =
      std::min(lines.length(), lines.are_rows() || lines.run() == 1 ? piece_bytes / size : 128);
  const int64_t pieces = divide_up(lines.length(), piece_length);
  lines.set_width(piece_bytes / size / piece_length);

  const int workers = executor.workers_for(static_cast<double>(source.byte_size()) / 20);
  executor.for_ranges(lines.batch_count() * pieces, workers, [&](int64_t first, int64_t end, int) {
    for (int64_t task = first; task < end; ++task) {
      const int64_t begin = task % pieces * piece_length;
      const Batch piece = lines.segment(lines.batch(source.data, task / pieces), begin,
                                        std::min(begin + piece_length, lines.length()));
      copy({piece.data, piece.count, lines.line_stride(), piece.length, lines.step()},
           target + (piece.output_offset + begin) * size, lines.output_line_stride());
    }
  });
}

}  // namespace winnow::internal
