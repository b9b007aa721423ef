#include "kernels/sort/sort_plan.hpp"

#include <bit>
#include <numeric>
#include <utility>

#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

constexpr int64_t kShortLine = 32;
constexpr int64_t kLongRow = 8 * 1024;
constexpr int kDigitBits = 11;
constexpr int64_t kBuckets = 1 << kDigitBits;
// A task sorts the buckets that begin in a stretch of this many results.
constexpr int64_t kStretch = 4096;
// Neighbouring buckets are sorted as one while they hold no more than this.
constexpr int64_t kSmallBucket = 256;

struct Digits {
  explicit Digits(KeyBounds key_bounds)
      : bounds(key_bounds),
        shift(std::max(static_cast<int>(std::bit_width(bounds.width())) - kDigitBits, 0)) {}

  uint64_t of(int64_t key) const { return bounds.below_high(key) >> shift; }

  KeyBounds bounds;
  int shift;
};

// Whether keys rise anywhere, and whether they fall.
struct Trend {
  bool rises = false;
  bool falls = false;

  bool is_mixed() const { return rises && falls; }
};

// Stops early once it is mixed. There are more than kShortLine keys.
template <class Key>
Trend trend_of(const Key* keys, int64_t count, const Executor& executor) {
  constexpr int64_t kGroup = 16;
  Trend trend;
  for (const auto [begin, end] : Stretches(count - 1, executor)) {
    for (int64_t next = begin; next < end; next += kGroup) {
      const Key* group = keys + std::min(next, count - 1 - kGroup);
      Key rises = 0;
      Key falls = 0;
      for (int64_t i = 0; i < kGroup; ++i) {
        rises |= static_cast<Key>(group[i] < group[i + 1]);
        falls |= static_cast<Key>(group[i] > group[i + 1]);
      }
      trend = {trend.rises || rises != 0, trend.falls || falls != 0};
      if (trend.is_mixed()) return trend;
    }
  }
  return trend;
}

// Writes the numbers from `begin` up to `end`, and returns the end of what it wrote.
int64_t* write_positions(int64_t begin, int64_t end, int64_t* order, const Executor& executor) {
  for (const auto [first, stop] : Stretches(begin, end, executor))
    std::iota(order + (first - begin), order + (stop - begin), first);
  return order + (end - begin);
}

// For keys that never fall: the groups of equal ones go from last to first, each in its own order.
template <class Key>
void reverse_groups(const Key* keys, int64_t count, int64_t* order, const Executor& executor) {
  int64_t end = count;
  for (const auto [done, stop] : Stretches(count, executor)) {
    for (int64_t begin = count - 1 - done; begin >= count - stop; --begin) {
      if (begin > 0 && keys[begin - 1] == keys[begin]) continue;
      if (end - begin > kStepsBetweenChecks) {
        order = write_positions(begin, end, order, executor);
      } else {
        for (int64_t i = begin; i < end; ++i) *order++ = i;
      }
      end = begin;
    }
  }
}

// False, with nothing written, unless the keys are sorted one way or the other.
bool order_if_sorted(const std::byte* bytes, int key_size, int64_t count, int64_t* order,
                     const Executor& executor) {
  return with_width(key_size, [&]<class Key>(Key) {
    const auto* keys = reinterpret_cast<const Key*>(bytes);
    const Trend trend = trend_of(keys, count, executor);
    if (trend.is_mixed()) return false;
    if (trend.rises) {
      reverse_groups(keys, count, order, executor);
    } else {
      write_positions(0, count, order, executor);
    }
    return true;
  });
}

}  // namespace

SortPlan::SortPlan(const Tensor& x, int axis, Prefer first, DType index_type,
                   const Executor& executor)
    : order_(Order::sorting(x.dtype, first)),
      lines_(x, axis, x.rank() == 0 ? 1 : x.shape[axis]),
      scans_(order_),
      writer_(lines_, order_, 8, index_type) {
  const int64_t length = lines_.length();
  if (length <= kShortLine) {
    short_lines_.emplace(x, axis, order_, length, true, index_type, executor);
    scratch_size_ = short_lines_->scratch_size();
    return;
  }
  sort_.emplace(order_.size, length);
  lines_.set_row_width(executor.threads());
  // A pass or two sort narrow keys. Partitioning those first pays only if many threads share a
  // line.
  const bool has_many_workers =
      executor.workers_for(cost::counting_pass(length)) / 4 >= lines_.count();
  const bool pays = length >= kLongRow && (order_.size > 2 || has_many_workers);
  partitions_ = length >= KeyScans::kTile && chooses(Technique::partition, pays);
  if (partitions_) {
    plan_long_rows(executor);
  } else {
    plan_whole_rows(executor);
  }
  scratch_size_ = checked_multiply(workers_, worker_size_);
}

void SortPlan::plan_whole_rows(const Executor& executor) {
  const double time = cost::sort(lines_.count() * lines_.length());
  workers_ = static_cast<int>(std::min<int64_t>(executor.workers_for(time), lines_.batch_count()));
  ScratchLayout layout;
  tile_ = layout.add_bytes(lines_.row_tile_size(lines_.length()));
  keys_ = layout.add_bytes(lines_.length(), order_.size);
  sort_scratch_ = layout.add_bytes(sort_->scratch_size());
  worker_size_ = layout.size();
}

void SortPlan::plan_long_rows(const Executor& executor) {
  const int64_t length = lines_.length();
  const auto line_workers =
      static_cast<int>(std::min<int64_t>(executor.threads(), lines_.batch_count()));
  const int part_workers = executor.workers_for(cost::partition(length));
  const bool has_enough_lines =
      lines_.batch_count() >= 4 * executor.threads() || part_workers < line_workers;
  // The buffers have a gap for each stretch, and each part needs one.
  const int64_t possible = std::min<int64_t>(executor.threads(), length / kStretch);
  parts_ = static_cast<int>(chosen_parts(has_enough_lines ? 1 : part_workers, possible));
  workers_ = parts_ > 1 ? 1 : line_workers;
  const int64_t padded = length + divide_up(length, kStretch) * kMaxVectorBytes;
  ScratchLayout layout;
  tile_ = layout.add_bytes(lines_.row_tile_size(length));
  keys_ = layout.add_bytes(padded, order_.size);
  part_bounds_ = layout.add<KeyBounds>(parts_);
  cursors_ = layout.add<uint32_t>(parts_ * kBuckets);
  elements_ = layout.add_bytes(length, order_.size);
  positions_ = layout.add<uint32_t>(length);
  items_ = layout.add<uint64_t>(padded);
  spare_ = layout.add<uint64_t>(padded);
  counts_ = layout.add<uint32_t>(parts_ * KeySort::kMostCounts);
  worker_size_ = layout.size();
}

void SortPlan::run(const std::byte* data, const ResultOutputs& outputs, std::byte* scratch,
                   const Executor& executor) const {
  if (short_lines_) return short_lines_->run(data, outputs, scratch, executor);
  executor.for_ranges(lines_.batch_count(), workers_, [&](int64_t index, int64_t end, int owner) {
    std::byte* own = scratch + owner * worker_size_;
    for (; index < end; ++index) {
      const Batch batch = lines_.batch(data, index);
      const Rows rows = lines_.as_rows(batch, tile_.in(own), executor);
      for (int64_t line = 0; line < batch.count; ++line) {
        const Row row{rows.data + line * rows.stride, outputs, batch, line, own};
        if (!partitions_) {
          sort_whole(row, executor);
          continue;
        }
        if (write_if_sorted(row, executor)) continue;
        partition(row, executor);
        executor.for_ranges(divide_up(batch.length, kStretch), parts_,
                            [&](int64_t first, int64_t last, int worker) {
                              sort_buckets(row, first, last, worker, executor);
                            });
      }
    }
  });
}

void SortPlan::sort_whole(const Row& row, const Executor& executor) const {
  const int64_t length = row.batch.length;
  scans_.store_long(order_, row.data, length, keys_.in(row.scratch), executor);
  int64_t* order = sort_scratch_.as<int64_t>(row.scratch);
  if (!order_if_sorted(keys_.in(row.scratch), order_.size, length, order, executor)) {
    order = sort_->run(keys_.in(row.scratch), length, sort_scratch_.in(row.scratch), executor);
  }
  writer_.write_along(row.outputs, row.batch, row.line, row.data, order, length, executor);
}

// Writes a long row's results if it is sorted already. Its first keys rule most rows out.
bool SortPlan::write_if_sorted(const Row& row, const Executor& executor) const {
  int64_t* order = reinterpret_cast<int64_t*>(items_.in(row.scratch));
  for (const int64_t count : {KeyScans::kTile, row.batch.length}) {
    scans_.store_long(order_, row.data, count, keys_.in(row.scratch), executor);
    if (!order_if_sorted(keys_.in(row.scratch), order_.size, count, order, executor)) return false;
  }
  writer_.write_along(row.outputs, row.batch, row.line, row.data, order, row.batch.length,
                      executor);
  return true;
}

// Afterwards the last part's cursors are the buckets' ends.
void SortPlan::partition(const Row& row, const Executor& executor) const {
  const int size = order_.size;
  // A gap after each part keeps a scan off the keys that another thread is writing.
  const auto for_parts = [&](const auto& work) {
    executor.for_ranges(parts_, parts_, [&](int64_t part, int64_t end, int) {
      for (; part < end; ++part) {
        const int64_t begin = start_of_part(lines_.length(), parts_, part);
        work(part, begin, start_of_part(lines_.length(), parts_, part + 1) - begin,
             keys_.in(row.scratch) + (begin + part * kMaxVectorBytes) * size);
      }
    });
  };
  auto* part_bounds = part_bounds_.in(row.scratch);
  for_parts([&](int64_t part, int64_t begin, int64_t count, std::byte* keys) {
    scans_.store_long(order_, row.data + begin * size, count, keys, executor);
    part_bounds[part] = scans_.bounds_long(keys, count, executor);
  });
  for (int part = 1; part < parts_; ++part) part_bounds[0].include(part_bounds[part]);

  auto* cursors = cursors_.in(row.scratch);
  for_parts([&](int64_t part, int64_t, int64_t count, const std::byte* keys) {
    uint32_t* counts = cursors + part * kBuckets;
    std::fill_n(counts, kBuckets, 0);
    with_width(size, [=, &executor, digits = Digits(part_bounds[0])]<class T>(T) {
      for (const auto [first, stop] : Stretches(count, executor)) {
        for (int64_t i = first; i < stop; ++i) ++counts[digits.of(load<T>(keys, i))];
      }
    });
  });
  uint32_t total = 0;
  for (int64_t bucket = 0; bucket < kBuckets; ++bucket) {
    for (int part = 0; part < parts_; ++part) {
      total += std::exchange(cursors[part * kBuckets + bucket], total);
    }
  }
  for_parts([&](int64_t part, int64_t begin, int64_t count, const std::byte* keys) {
    with_width(size, [&]<class T>(T) {
      const Digits digits(part_bounds[0]);
      const std::byte* source = row.data;
      const std::byte* own_keys = keys;
      uint32_t* next = cursors + part * kBuckets;
      T* elements = elements_.as<T>(row.scratch);
      auto* positions = positions_.in(row.scratch);
      for (const auto [first, stop] : Stretches(begin, begin + count, executor)) {
        for (int64_t i = first; i < stop; ++i, own_keys += sizeof(T)) {
          const uint32_t destination = next[digits.of(load<T>(own_keys))]++;
          elements[destination] = load<T>(source, i);
          positions[destination] = static_cast<uint32_t>(i);
        }
      }
    });
  });
}

void SortPlan::sort_buckets(const Row& row, int64_t first_stretch, int64_t end_stretch, int worker,
                            const Executor& executor) const {
  const uint32_t* ends = cursors_.in(row.scratch) + (parts_ - 1) * kBuckets;
  const int64_t limit = std::min(end_stretch * kStretch, lines_.length());
  int64_t begin = 0;
  while (begin < first_stretch * kStretch) begin = *ends++;

  // The task's buckets all use the start of its part of the buffers, so that this stays in cache.
  const int64_t offset = begin + first_stretch * kMaxVectorBytes;
  std::byte* keys = keys_.in(row.scratch) + offset * order_.size;
  const KeySort::Buffers buffers{items_.in(row.scratch) + offset, spare_.in(row.scratch) + offset,
                                 counts_.in(row.scratch) + worker * KeySort::kMostCounts};
  Progress progress(executor);
  for (; begin < limit; begin = *ends++) {
    while (*ends < limit && ends[1] - begin <= kSmallBucket) ++ends;
    const int64_t count = *ends - begin;
    if (count == 0) continue;
    progress.advance(count);
    const std::byte* elements = elements_.in(row.scratch) + begin * order_.size;
    scans_.store_long(order_, elements, count, keys, executor);
    int64_t* order = sort_->run(keys, count, buffers, executor);

    Batch results = row.batch;
    results.output_offset += begin * lines_.output_step();
    writer_.write_along({nullptr, row.outputs.values}, results, row.line, elements, order, count,
                        executor);
    if (row.outputs.indices == nullptr) continue;
    const uint32_t* positions = positions_.in(row.scratch) + begin;
    for (const auto [first, stop] : Stretches(count, executor)) {
      for (int64_t i = first; i < stop; ++i) order[i] = positions[order[i]];
    }
    writer_.write_along({row.outputs.indices, nullptr}, results, row.line, nullptr, order, count,
                        executor);
  }
}

}  // namespace winnow::internal
