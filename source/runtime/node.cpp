#include "runtime/node.hpp"

#include "core/stored_tensor.hpp"
#include "runtime/graph.hpp"

namespace winnow::internal {

Node::Node(NodeHost& host, const Creator& creator, const schema::Op& op, std::span<Value*> inputs,
           std::span<Value*> outputs, Pool& pool, const Allocator& allocator)
    : host_(host),
      creator_(creator),
      execution_(creator.create(op, allocator)),
      input_values_(inputs),
      outputs_(outputs),
      watched_elements_(allocator) {
  executor_ = &host.executor;
  inputs_ = pool.array<const Tensor*>(inputs.size());
  watched_ = pool.array<const Tensor*>(inputs.size());
  size_t watched_count = 0;
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs_[i] = &inputs[i]->tensor;
    if (sets_shape(i) && !inputs[i]->is_constant) watched_[watched_count++] = inputs_[i];
  }
  watched_ = watched_.first(watched_count);
  info_.type = creator.info().type;
  info_.name = text_of(op.name());
}

bool Node::sets_shape(size_t input) const {
  return (creator_.input_port(input).flags & WINNOW_PORT_SETS_SHAPE) != 0;
}

bool Node::layouts_changed() const {
  bool changed = threads_ != host_.executor.threads();
  for (const Value* input : input_values_) changed |= input->changed_at > resized_at_;
  return changed;
}

bool Node::shape_values_changed() {
  // Real shapes are far smaller. A larger input is not worth remembering: it always counts as new.
  constexpr int64_t kMostBytes = 256;
  bool changed = false;
  for (size_t i = 0; i < watched_.size(); ++i) {
    const Tensor& input = *watched_[i];
    if (input.dtype == WINNOW_NONE) continue;
    const int64_t size = input.byte_size();
    if (size > kMostBytes) {
      changed = true;
      continue;
    }
    watched_elements_.resize(watched_.size() * kMostBytes);
    std::byte* remembered = watched_elements_.data() + i * kMostBytes;
    std::byte current[kMostBytes];
    copy_elements(input, current);
    if (std::equal(current, current + size, remembered)) continue;
    std::copy_n(current, size, remembered);
    changed = true;
  }
  return changed;
}

// In a graph of several nodes, one without a name is known by what it makes.
void Node::give_up(const Error& failure) {
  threads_ = 0;
  const std::span outputs(info_.outputs, info_.output_count);
  const auto made = std::ranges::find_if(outputs, [](const char* name) { return *name != '\0'; });
  if (*info_.name == '\0' && host_.has_several_nodes && made != outputs.end()) {
    fail(failure.status(), "%s: %s (the node that makes '%s')", info_.type, failure.what(), *made);
  }
  fail_in_node(info_.type, info_.name, failure.status(), failure.what());
}

void Node::run() {
  try {
    if ((!watched_.empty() && shape_values_changed()) || layouts_changed()) {
      resize();
    } else if (info_.folded != 0) {
      return;
    }
    execute();
    if (info_.folded != 0) mark_outputs_changed();
  } catch (const Error& failure) {
    give_up(failure);
  }
}

void Node::mark_outputs_changed() {
  for (Value* output : outputs_) {
    if (output != nullptr) output->changed_at = ++host_.clock;
  }
}

// A session's output goes to the caller's memory, which is only asked for in earnest.
bool Node::fits(int64_t& budget) const {
  int64_t left = budget;
  for (const Value* output : outputs_) {
    if (output == nullptr) continue;
    if (output->output != kNone || output->byte_size > left) return false;
    left -= std::max<int64_t>(output->byte_size, 0);
  }
  for (const Value* input :
       creator_.traits().reads_only_shapes ? std::span<Value*>() : input_values_) {
    if (input->byte_size > left) return false;
    left -= input->byte_size;
  }
  budget = left;
  return true;
}

void Node::infer() { infer_within(nullptr); }

void Node::look_ahead(int64_t& budget) { infer_within(&budget); }

void Node::count_as_run() {
  for (Value* output : outputs_) {
    if (output != nullptr) output->known = Value::Known::data;
  }
}

void Node::infer_within(int64_t* budget) {
  using Known = Value::Known;
  Known least = Known::data;
  bool can_resize = true;
  for (size_t i = 0; i < input_values_.size(); ++i) {
    const Value& input = *input_values_[i];
    least = std::min(least, input.known);
    can_resize &= input.known >= (sets_shape(i) ? Known::data : Known::layout) &&
                  !input.tensor.shape.has_unknown();
  }
  const bool is_needed = feeds_shapes_ || (budget != nullptr && info_.folded != 0);
  bool executes =
      can_resize && is_needed && (least == Known::data || creator_.traits().reads_only_shapes);
  try {
    if (can_resize) resize();
    executes = executes && (budget == nullptr || fits(*budget));
    if (executes) execute();
    // The values that set the shapes were not remembered, so the next run must resize too.
    threads_ = 0;
  } catch (const Error& failure) {
    give_up(failure);
  }
  for (Value* output : outputs_) {
    if (output == nullptr) continue;
    output->known = executes ? Known::data : (can_resize ? Known::layout : Known::nothing);
  }
}

void Node::resize() {
  constexpr int64_t kNotSet = -2;
  threads_ = 0;
  // A session of one operator has room for more variadic inputs than a run gives.
  inputs_ = {inputs_.data(), input_values_.size()};
  while (inputs_.size() > creator_.info().input_count && inputs_.back()->dtype == WINNOW_NONE) {
    inputs_ = inputs_.first(inputs_.size() - 1);
  }
  creator_.check_types(inputs_);
  for (Value* output : outputs_) {
    if (output == nullptr) continue;
    output->byte_size = kNotSet;
    output->placed = false;
  }
  execution_->resize(*this);
  has_work_ = creator_.traits().checks_values;
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (outputs_[i] == nullptr) continue;
    if (outputs_[i]->byte_size == kNotSet) {
      fail(WINNOW_PLUGIN_ERROR, "resize did not set output %zu", i);
    }
    has_work_ |= !outputs_[i]->is_view && outputs_[i]->byte_size != 0;
  }
  resized_at_ = host_.clock;
  threads_ = host_.executor.threads();
}

void Node::execute() {
  for (Value* value : outputs_) {
    if (value != nullptr) value->placed = false;
  }
  if (has_work_) execution_->execute(*this);
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Value* value = outputs_[i];
    if (value == nullptr || value->placed) continue;
    if (value->is_view) {
      value->tensor.data = input(0).data + value->view_offset;
    } else if (value->byte_size == 0) {
      output(i);
    } else {
      fail(WINNOW_PLUGIN_ERROR, "execute did not write output %zu", i);
    }
  }
}

void Node::set_layout(Value& value, const Tensor& layout) {
  const Tensor& old = value.tensor;
  if (old.dtype == layout.dtype && old.shape == layout.shape && old.strides == layout.strides)
    return;
  value.tensor = layout;
  value.changed_at = ++host_.clock;
}

void Node::set_output(size_t output, DType dtype, const Shape& shape) {
  Value* value = outputs_[output];
  if (value == nullptr) return;
  if (value->placed) fail(WINNOW_PLUGIN_ERROR, "output %zu already has its memory", output);
  const bool deferred = shape.has_unknown();
  set_layout(*value,
             deferred ? Tensor{nullptr, dtype, shape} : dense_tensor(nullptr, dtype, shape));
  value->byte_size = deferred ? WINNOW_UNKNOWN : value->tensor.byte_size();
  value->is_view = false;
}

void Node::set_view(size_t output, const Shape& shape, const Shape& strides, int64_t offset) {
  Value* value = outputs_[output];
  if (value == nullptr) return;
  const Tensor& source = input(0);
  const Tensor layout =
      checked_layout({nullptr, source.dtype, shape.rank(), shape.begin(), strides.begin()});
  // It takes no memory, but whatever reads it would take the time.
  if (layout.count() > source.count() &&
      static_cast<uint64_t>(layout.byte_size()) > host_.memory_limit) {
    fail(WINNOW_LIMIT_EXCEEDED,
         "the shape %s exceeds the session's memory limit of %" PRIu64 " bytes",
         describe(shape).c_str(), host_.memory_limit);
  }
  set_layout(*value, layout);
  value->byte_size = layout.byte_size();
  value->view_offset = value->byte_size == 0 ? 0 : offset * source.item_size();
  value->is_view = true;
}

std::byte* Node::output(size_t output) {
  Value* value = outputs_[output];
  if (value == nullptr) return nullptr;
  if (!value->placed) {
    if (value->byte_size < 0) fail(WINNOW_PLUGIN_ERROR, "output %zu has no shape yet", output);
    value->tensor.data = host_.place(*value);
    value->placed = true;
  }
  return value->byte_size != 0 ? const_cast<std::byte*>(value->tensor.data) : nullptr;
}

}  // namespace winnow::internal
