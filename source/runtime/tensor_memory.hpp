// Where the tensors between a program's nodes lie.
//
// Each has a slot in one arena, as large as it has ever been. Sizes may depend on the data, so a
// tensor that outgrows its slot gets memory of its own for as long as it is alive, and after such a
// run the arena is laid out anew. The first run is one of those, with no slots at all.
#pragma once

#include "runtime/value.hpp"
#include "runtime/workspace.hpp"

namespace winnow::internal {

class TensorMemory {
 public:
  // A view comes after the value that it views, and computed values are in the order of their
  // steps.
  TensorMemory(std::span<Value> values, size_t step_count, Workspace& workspace, Pool& pool,
               const Allocator& allocator);
  TensorMemory(const TensorMemory&) = delete;
  TensorMemory& operator=(const TensorMemory&) = delete;
  ~TensorMemory() { release(); }

  std::byte* place(Value& value) {
    if (value.byte_size <= Value::kInlineBytes) return value.inline_bytes;
    return value.byte_size <= std::ssize(value.slot) ? value.slot.data() : place_outgrown(value);
  }

  // Whether a tensor has outgrown its slot in this run. If so, each step is followed by `end_step`,
  // and the run by `lay_out` or `release_temporaries`.
  bool is_growing() const { return is_growing_; }
  void end_step(int step, std::span<Value* const> inputs, std::span<Value* const> outputs);
  void lay_out();
  void release_temporaries();
  void release();
  int64_t size() const { return std::ssize(arena_) + kept_bytes_; }

  // Whether a folded result is still there in the next run.
  static bool lasts(const Value& value) {
    return value.largest <= Value::kInlineBytes || is_kept(value);
  }
  // Folded results are kept up to about `fair` bytes, and never past `most`. The others are
  // computed in every run.
  void allow_keeping(int64_t fair, int64_t most) {
    fair_kept_bytes_ = fair;
    most_kept_bytes_ = most;
  }

  // The most bytes that are alive at one step, as far as shape inference knows. A count starts with
  // `start_count`, and `count_from` adds memory that lasts from a step to the end.
  struct Peak {
    int64_t bytes;
    int step;
  };
  void start_count() { std::ranges::fill(changes_, 0); }
  void count_from(int first_step, int64_t size);
  Peak peak();
  // Of the tensors that lie in their values, which the peak leaves out.
  int64_t inline_bytes() const;

 private:
  static bool is_kept(const Value& value) {
    return !value.own.empty() && value.slot.data() == value.own.data();
  }
  static bool takes_memory(const Value& value) {
    return value.is_computed() && value.viewed == nullptr && value.output == kNone;
  }

  std::byte* place_outgrown(Value& value);
  bool may_keep(int64_t size) const;
  void find_end_steps();
  bool try_lay_out();

  std::span<Value> values_;
  Workspace& workspace_;
  const Allocator& allocator_;
  std::span<int64_t> changes_;  // in the bytes that are alive, at each step
  Buffer arena_;
  int64_t kept_bytes_ = 0;
  int64_t fair_kept_bytes_ = 0;
  int64_t most_kept_bytes_ = INT64_MAX;
  bool is_growing_ = false;
};

}  // namespace winnow::internal
