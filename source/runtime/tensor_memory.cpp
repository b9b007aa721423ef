#include "runtime/tensor_memory.hpp"

#include "base/arithmetic.hpp"
#include "runtime/arena_layout.hpp"

namespace winnow::internal {

// Outputs are read after the last step, and given up in the one after that.
TensorMemory::TensorMemory(std::span<Value> values, size_t step_count, Workspace& workspace,
                           Pool& pool, const Allocator& allocator)
    : values_(values),
      workspace_(workspace),
      allocator_(allocator),
      changes_(pool.array<int64_t>(step_count + 2)) {}

// Anchors, grids and tables save much time for their memory. Only a graph that is full of large
// ones has some computed anew in each run.
bool TensorMemory::may_keep(int64_t size) const {
  constexpr int64_t kAlwaysKept = 64 << 20;
  if (size > most_kept_bytes_ - kept_bytes_) return false;
  return kept_bytes_ < kAlwaysKept || size <= fair_kept_bytes_ - kept_bytes_;
}

std::byte* TensorMemory::place_outgrown(Value& value) {
  is_growing_ = true;
  if (is_kept(value)) {
    kept_bytes_ -= std::ssize(value.own);
    value.slot = {};
  }
  workspace_.reserve(value.own, value.byte_size);
  value.largest = std::max(value.largest, value.byte_size);
  if (value.outlasts_run && may_keep(value.byte_size)) {
    value.slot = value.own;
    kept_bytes_ += std::ssize(value.own);
  }
  return value.own.data();
}

// A value that was computed before the run began to grow may have a stale holder. That one is older
// still, so it has no temporary memory either.
void TensorMemory::end_step(int step, std::span<Value* const> inputs,
                            std::span<Value* const> outputs) {
  for (Value* output : outputs) {
    if (output == nullptr) continue;
    output->holder = output->viewed != nullptr ? output->viewed->holder : output;
    output->end_step = output->last_step;
    if (Value* holder = output->holder) {
      holder->end_step = std::max(holder->end_step, output->last_step);
    }
  }
  for (const std::span values : {inputs, outputs}) {
    for (const Value* value : values) {
      Value* holder = value != nullptr ? value->holder : nullptr;
      if (holder == nullptr || holder->end_step > step || is_kept(*holder)) continue;
      workspace_.budget.release(holder->own);
    }
  }
}

void TensorMemory::release_temporaries() {
  if (!std::exchange(is_growing_, false)) return;
  for (Value& value : values_) {
    if (!is_kept(value)) workspace_.budget.release(value.own);
  }
}

void TensorMemory::release() {
  for (Value& value : values_) {
    workspace_.budget.release(value.own);
    value.slot = {};
    value.largest = 0;
  }
  workspace_.budget.release(arena_);
  kept_bytes_ = 0;
  is_growing_ = false;
}

void TensorMemory::find_end_steps() {
  for (Value& value : values_) value.end_step = value.last_step;
  for (auto view = values_.rbegin(); view != values_.rend(); ++view) {
    if (view->viewed == nullptr || view->known == Value::Known::nothing) continue;
    view->viewed->end_step = std::max(view->viewed->end_step, view->end_step);
  }
}

// If the largest sizes of all runs together exceed the limit, this run's must do. If even those do,
// there is no arena, and every run allocates.
void TensorMemory::lay_out() {
  release_temporaries();
  for (Value& value : values_) value.known = Value::Known::data;
  find_end_steps();
  if (try_lay_out()) return;
  for (Value& value : values_) value.largest = std::min(value.largest, value.byte_size);
  if (!try_lay_out()) workspace_.budget.release(arena_);
}

bool TensorMemory::try_lay_out() {
  const auto needs_slot = [](const Value& value) { return takes_memory(value) && !lasts(value); };
  for (Value& value : values_) {
    if (!is_kept(value)) value.slot = {};
  }
  Vector<Tenant> tenants(allocator_);
  for (const Value& value : values_) {
    if (needs_slot(value)) tenants.push_back({value.first_step, value.end_step, value.largest});
  }
  const int64_t size = lay_out_arena(tenants, allocator_);
  if (!workspace_.budget.has_room(arena_, size)) return false;
  workspace_.budget.reserve(arena_, size);
  const Tenant* tenant = tenants.data();
  for (Value& value : values_) {
    if (!needs_slot(value)) continue;
    value.slot = {arena_.data() + tenant->offset, static_cast<size_t>(tenant->size)};
    ++tenant;
  }
  return true;
}

void TensorMemory::count_from(int first_step, int64_t size) {
  int64_t& change = changes_[static_cast<size_t>(first_step)];
  change = checked_add(change, size);
}

TensorMemory::Peak TensorMemory::peak() {
  find_end_steps();
  for (const Value& value : values_) {
    if (!takes_memory(value) || value.known_size() <= Value::kInlineBytes) continue;
    count_from(value.first_step, value.known_size());
    count_from(value.end_step + 1, -value.known_size());
  }
  Peak peak{0, 0};
  int64_t alive = 0;
  for (size_t step = 0; step < changes_.size(); ++step) {
    alive = checked_add(alive, changes_[step]);
    if (alive > peak.bytes) peak = {alive, static_cast<int>(step)};
  }
  return peak;
}

int64_t TensorMemory::inline_bytes() const {
  int64_t bytes = 0;
  for (const Value& value : values_) {
    if (takes_memory(value) && value.known_size() <= Value::kInlineBytes)
      bytes += value.known_size();
  }
  return bytes;
}

}  // namespace winnow::internal
