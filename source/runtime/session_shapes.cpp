// What a session can tell before it computes: its outputs' shapes, and the memory that it needs.
#include "base/arithmetic.hpp"
#include "runtime/session.hpp"

namespace winnow::internal {

void Session::infer_shapes(std::span<const winnow_tensor> inputs,
                           std::span<winnow_tensor> outputs) {
  const Busy busy(*this);
  check_counts(inputs.size(), outputs.size());
  executor = context_->executor({});
  for (size_t i = 0; i < inputs_.size(); ++i) {
    const winnow_tensor& input = input_at(inputs, i);
    bind(i, input, inputs_[i].sets_shape && input.data != nullptr);
  }
  targets_ = {};
  mark_inputs_known();
  for (bool has_old_memory = buffers_.total() != 0;;) {
    try {
      forget_outputs();
      for (nodes_run_ = 0; nodes_run_ < nodes_.size(); ++nodes_run_) nodes_[nodes_run_]->infer();
      break;
    } catch (const Error&) {
      if (!make_room(has_old_memory)) throw;
    }
  }
  info_.planned_bytes = static_cast<uint64_t>(planned_bytes());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Value& value = *outputs_[i].value;
    const Shape& shape = outputs_[i].shape = value.tensor.shape;
    outputs[i] = value.known == Value::Known::nothing
                     ? winnow_tensor{.rank = WINNOW_UNKNOWN}
                     : winnow_tensor{nullptr, value.tensor.dtype, shape.rank(), shape.begin()};
  }
}

void Session::mark_inputs_known() {
  for (const Input& input : inputs_) {
    Value& value = *input.value;
    const bool has_data = value.tensor.data != nullptr || value.byte_size == 0;
    value.known = has_data ? Value::Known::data : Value::Known::layout;
  }
}

int64_t Session::planned_bytes() {
  std::ranges::fill(planned_sizes_, 0);
  for (const Value& value : values_) {
    if (value.buffer == kNone || value.is_view) continue;
    int64_t& size = planned_sizes_[static_cast<size_t>(value.buffer)];
    size = std::max(size, value.known_size());
  }
  int64_t total = 0;
  for (const int64_t size : planned_sizes_) total = checked_add(total, size);
  return total;
}

// Says whether the nodes, which have failed, should start again.
//
// Buffers keep the sizes that earlier runs gave them, so at the limit a run gets another try
// without those. And a small graph whose tensors double from node to node would fill all that
// memory before it is refused, so at each checkpoint the sizes that are still to come are added up.
bool Session::make_room(bool& has_old_memory) {
  const Buffers::Stop stop = buffers_.take_stop();
  if (stop == Buffers::Stop::at_checkpoint) {
    pass_checkpoint();
    return true;
  }
  if (stop == Buffers::Stop::none) return false;
  release_memory();
  return std::exchange(has_old_memory, false) && can_start_again_;
}

void Session::pass_checkpoint() {
  const uint64_t reached = buffers_.checkpoint();
  const uint64_t wanted = buffers_.wanted();
  // Looking ahead takes a little memory itself.
  buffers_.set_checkpoint(std::max(kFirstCheckpoint, 2 * buffers_.total()));
  try {
    buffers_.set_checkpoint(2 * std::max(wanted, look_ahead()));
  } catch (...) {
    // The next run must stop as early, or each refusal would leave the session larger.
    buffers_.set_checkpoint(reached);
    throw;
  }
}

// The caller may be using memory that an earlier run lent.
void Session::release_memory() {
  forget_outputs();
  for (const winnow_output& target : targets_) {
    const auto capacity = static_cast<int64_t>(std::min<size_t>(target.capacity, PTRDIFF_MAX));
    if (target.buffer != nullptr) addresses_.add(address_range(target.buffer, {0, capacity}));
  }
  buffers_.release(addresses_);
  if (can_start_again_) buffers_.set_checkpoint(std::max(kFirstCheckpoint, 2 * buffers_.total()));
  for (const Owned<Node>& node : nodes_) node->forget();
}

// Gives the bytes that the run will need at least.
uint64_t Session::look_ahead() {
  // During shape inference, the nodes before have marked what they know.
  const bool is_running = !targets_.empty();
  mark_inputs_known();
  for (size_t i = 0; is_running && i < nodes_run_; ++i) nodes_[i]->count_as_run();
  int64_t budget = 1 << 20;
  try {
    for (size_t i = nodes_run_; i < nodes_.size(); ++i) nodes_[i]->look_ahead(budget);
  } catch (const Error&) {
    // The run will come to the same place, and deal with it there.
    if (buffers_.take_stop() != Buffers::Stop::none) return 0;
    throw;
  }
  int64_t total = planned_bytes();
  for (size_t i = 0; is_running && options_->allocate_output == nullptr && i < outputs_.size();
       ++i) {
    if (targets_[i].buffer == nullptr) total = checked_add(total, outputs_[i].value->known_size());
  }
  if (static_cast<uint64_t>(total) > memory_limit) refuse_size(total);
  return static_cast<uint64_t>(total);
}

void Session::refuse_size(int64_t total) const {
  const auto largest = std::ranges::max_element(values_, {}, &Value::known_size);
  fail(WINNOW_LIMIT_EXCEEDED,
       "the graph's tensors need %" PRId64
       " bytes, which exceeds the session's memory limit of "
       "%" PRIu64 " bytes; the largest is '%s', of shape %s",
       total, memory_limit, graph_->tensor_names()[static_cast<size_t>(largest - values_.begin())],
       describe(largest->tensor.shape).c_str());
}

}  // namespace winnow::internal
