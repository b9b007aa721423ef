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
  infer_nodes(Node::Look::full);
  info_.planned_bytes = static_cast<uint64_t>(planned_bytes());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const Value& value = *outputs_[i].value;
    const Shape& shape = outputs_[i].shape = value.tensor.shape;
    outputs[i] = value.known == Value::Known::nothing
                     ? winnow_tensor{.rank = WINNOW_UNKNOWN}
                     : winnow_tensor{nullptr, value.tensor.dtype, shape.rank(), shape.begin()};
  }
}

void Session::infer_nodes(Node::Look look) {
  for (const Input& input : inputs_) {
    Value& value = *input.value;
    const bool has_data = value.tensor.data != nullptr || value.byte_size == 0;
    value.known = has_data ? Value::Known::data : Value::Known::layout;
  }
  forget_outputs();
  for (const Owned<Node>& node : nodes_) node->infer(look);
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

// Buffers are counted against the limit as they grow, but a small graph whose tensors double from
// node to node would by then have filled all that memory. So the first run adds the sizes up first.
void Session::look_ahead(std::span<const winnow_output> outputs) {
  if (nodes_.size() > 1) {
    infer_nodes(Node::Look::brief);
    int64_t total = planned_bytes();
    for (size_t i = 0; i < outputs.size() && options_->allocate_output == nullptr; ++i) {
      if (outputs[i].buffer == nullptr) total = checked_add(total, outputs_[i].value->known_size());
    }
    if (static_cast<uint64_t>(total) > memory_limit) refuse_size(total);
  }
  has_looked_ahead_ = true;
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
