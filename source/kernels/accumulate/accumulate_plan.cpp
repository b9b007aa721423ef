#include "kernels/accumulate/accumulate_plan.hpp"

#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

using Kind = LineOperation::Kind;

// The most lanes that a float32 vector has.
constexpr int64_t kLanes = kMaxVectorBytes / 4;

bool suits_rows(const Lines& lines) {
  const bool are_short_and_many =
      lines.length() < 2 * kLanes && lines.batch_axis_length() >= std::min(lines.length(), kLanes);
  return !chooses(Technique::columns, lines.are_columns(kLanes) || are_short_and_many);
}

bool takes_rows(const Lines& lines, Kind kind, DType working) {
  if (kind == Kind::sum) return suits_rows(lines);
  if (kind == Kind::running_sum) return lines.are_rows() || suits_rows(lines);
  // Down a column the exponentials are summed one by one, which drifts if there are many.
  return working == WINNOW_FLOAT64 || lines.length() > kLongestSoftmaxColumn || suits_rows(lines);
}

void convert_rows(ElementKernel convert, const Block& source, int source_size, std::byte* target,
                  int64_t pitch, int target_size, const Executor& executor) {
  const bool is_dense = source.row_stride == source.columns && pitch == source.columns;
  const int64_t length = is_dense ? source.rows * source.columns : source.columns;
  Progress progress(executor);
  for (int64_t row = 0; row < (is_dense ? 1 : source.rows); ++row) {
    for (const auto [begin, end] : Stretches(length, executor)) {
      convert(target + (row * pitch + begin) * target_size, end - begin,
              source.data + (row * source.row_stride + begin) * source_size, nullptr, nullptr);
    }
    progress.advance(length);
  }
}

}  // namespace

int64_t AccumulatePlan::sum_parts(const Tensor& x, int axis) {
  const Lines lines(x, axis, 1);
  const bool is_contiguous = lines.are_rows() && suits_rows(lines);
  return divide_up(lines.length(), is_contiguous ? 4096 : (suits_rows(lines) ? 512 : 128));
}

AccumulatePlan::AccumulatePlan(const Tensor& x, int axis, const LineOperation& operation,
                               DType output_type, const Executor& executor)
    : operation_(operation),
      parts_(is_sum() ? sum_parts(x, axis) : 1),
      lines_(x, axis, is_sum() || x.rank() == 0 ? parts_ : x.shape[axis]),
      part_length_(divide_up(lines_.length(), parts_)),
      output_size_(element_size(output_type)),
      copy_input_(block_copy_for(x.item_size())),
      copy_output_(block_copy_for(output_size_)) {
  const DType working = summing_type(x.dtype);
  working_size_ = element_size(working);
  as_rows_ = takes_rows(lines_, operation.kind, working);
  kernel_ = line_kernel(operation.kind, working, as_rows_);
  if (x.dtype != working) widen_ = conversion_kernel(x.dtype, working);
  if (output_type != working) narrow_ = conversion_kernel(working, output_type);

  input_strides_ = {lines_.step(), lines_.line_stride()};
  output_strides_ = {lines_.output_step(),
                     lines_.batch_axis_length() == 1 ? 1 : lines_.output_line_stride()};
  if (as_rows_) std::swap(input_strides_.row, input_strides_.column);
  if (as_rows_ && !is_sum()) std::swap(output_strides_.row, output_strides_.column);
  choose_width();

  const int64_t count = lines_.width() * part_length_;
  const bool gathers = input_strides_.column != 1;
  const bool scatters = output_strides_.column != 1;
  const int64_t result_count = is_sum() ? lines_.width() : count;
  ScratchLayout layout;
  stored_ = layout.add_bytes(gathers ? count : (scatters && narrow_ != nullptr ? result_count : 0),
                             std::max(x.item_size(), output_size_));
  widened_ = layout.add_bytes(widen_ != nullptr ? count : 0, working_size_);
  results_ = layout.add_bytes(scatters || narrow_ != nullptr ? result_count : 0, working_size_);
  const bool has_lane_sums =
      operation.kind == Kind::softmax && !as_rows_ && part_length_ >= kLeastLongLine;
  spare_ = layout.add_bytes((has_lane_sums ? 3 + kLanes : 3) * lines_.width(), working_size_);
  worker_size_ = layout.size();
  workers_ = executor.workers_for(cost::accumulate(x.count(), is_sum()));
}

void AccumulatePlan::choose_width() {
  if (as_rows_) {
    // Rows that must be transposed go several at a time, as far as a modest tile allows.
    const bool are_contiguous = input_strides_.column == 1 && output_strides_.column == 1;
    const int64_t least = are_contiguous ? 1 : std::min(kLanes, (1 << 19) / part_length_);
    lines_.set_width(std::max(2048 / part_length_, least));
    return;
  }
  // Planes that are read in place are best read in long stretches.
  const bool is_in_place = input_strides_.column == 1 && widen_ == nullptr;
  const int64_t planes_size = is_in_place ? 32768 : 8192;
  const int64_t size = input_strides_.column == 1 ? planes_size : 2048;
  const int64_t most =
      is_in_place && is_sum() ? 2048 : std::min<int64_t>(size / part_length_, 1024);
  lines_.set_even_width(most, kLanes);
}

void AccumulatePlan::read(const Batch& batch, LineTile& tile, std::byte* scratch) const {
  tile.rows = as_rows_ ? batch.count : batch.length;
  tile.columns = as_rows_ ? batch.length : batch.count;
  Block block{batch.data, tile.rows, input_strides_.row, tile.columns, input_strides_.column};
  if (block.column_stride != 1) {
    copy_long_block(copy_input_, block, lines_.item_size(), stored_.in(scratch), tile.columns,
                    tile.executor);
    block = {stored_.in(scratch), tile.rows, tile.columns, tile.columns, 1};
  }
  tile.source = block.data;
  tile.source_pitch = block.row_stride;
  if (widen_ == nullptr) return;
  convert_rows(widen_, block, lines_.item_size(), widened_.in(scratch), tile.columns, working_size_,
               tile.executor);
  tile.source = widened_.in(scratch);
  tile.source_pitch = tile.columns;
}

// `results` is dense.
void AccumulatePlan::write(Block results, std::byte* target, std::byte* scratch,
                           const Executor& executor) const {
  const auto [row_stride, column_stride] = output_strides_;
  if (column_stride == 1) {
    convert_rows(narrow_, results, working_size_, target, row_stride, output_size_, executor);
    return;
  }
  if (narrow_ != nullptr) {
    convert_rows(narrow_, results, working_size_, stored_.in(scratch), results.columns,
                 output_size_, executor);
    results.data = stored_.in(scratch);
  }
  if (row_stride == 1) {
    copy_long_block(copy_output_, {results.data, results.columns, 1, results.rows, results.columns},
                    output_size_, target, column_stride, executor);
    return;
  }
  Progress progress(executor);
  for (int64_t row = 0; row < results.rows; ++row) {
    const Block source{results.data + row * results.columns * output_size_, results.columns, 1, 1,
                       0};
    copy_long_block(copy_output_, source, output_size_, target + row * row_stride * output_size_,
                    column_stride, executor);
    progress.advance(results.columns);
  }
}

void AccumulatePlan::run_task(int64_t task, const std::byte* data, std::byte* output,
                              std::byte* scratch, const Executor& executor) const {
  const int64_t index = parts_ == 1 ? task : task / parts_;
  const int64_t part = task - index * parts_;
  const int64_t begin = part * part_length_;
  const Batch batch = lines_.segment(lines_.batch(data, index), begin,
                                     std::min(begin + part_length_, lines_.length()));
  std::byte* target = output + (batch.output_offset + part * lines_.output_step()) * output_size_;

  LineTile tile{.target = target,
                .target_pitch = output_strides_.row,
                .spare = spare_.in(scratch),
                .executor = executor};
  read(batch, tile, scratch);
  if (output_strides_.column == 1 && narrow_ == nullptr) return kernel_(tile, operation_);
  tile.target = results_.in(scratch);
  tile.target_pitch = tile.columns;
  kernel_(tile, operation_);
  const int64_t columns = is_sum() ? batch.count : tile.columns;
  write({results_.in(scratch), is_sum() ? 1 : tile.rows, columns, columns, 1}, target, scratch,
        executor);
}

void AccumulatePlan::run(const std::byte* data, std::byte* output, std::byte* scratch,
                         const Executor& executor) const {
  const int64_t tasks = lines_.batch_count() * parts_;
  executor.for_ranges(tasks, workers_, [&](int64_t first, int64_t end, int worker) {
    for (int64_t task = first; task < end; ++task) {
      run_task(task, data, output, scratch + worker * worker_size_, executor);
    }
  });
}

}  // namespace winnow::internal
