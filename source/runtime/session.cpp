// A session's runs. A warm run on a tiny tensor spends most of its time here, so what has not
// changed since the last run is compared, not checked again.
#include "runtime/session.hpp"

#include <chrono>

#include "kernels/copy.hpp"

namespace winnow::internal {
namespace {

void check_against(const winnow_tensor_info& declared, const Tensor& tensor) {
  if (declared.dtype != WINNOW_NONE && declared.dtype != tensor.dtype) {
    reject("it is %s, but the graph declares %s", dtype_name(tensor.dtype),
           dtype_name(declared.dtype));
  }
  if (declared.rank == WINNOW_UNKNOWN) return;
  const Shape shape(std::span(declared.shape, static_cast<size_t>(declared.rank)));
  if (!std::ranges::equal(shape, tensor.shape, [](int64_t wanted, int64_t given) {
        return wanted == WINNOW_UNKNOWN || wanted == given;
      })) {
    reject("its shape is %s, but the graph declares %s", describe(tensor.shape).c_str(),
           describe(shape).c_str());
  }
}

bool same_layout(const Tensor& known, bool known_dense, const winnow_tensor& given) {
  if (given.dtype != known.dtype) return false;
  if (given.dtype == WINNOW_NONE) return true;
  if (given.rank != known.rank() || (given.rank > 0 && given.shape == nullptr)) return false;
  bool same = given.strides != nullptr || known_dense;
  for (int axis = 0; axis < given.rank; ++axis) {
    same &= given.shape[axis] == known.shape[axis];
    if (given.strides != nullptr && given.shape[axis] != 1) {
      same &= given.strides[axis] == known.strides[axis];
    }
  }
  return same;
}

}  // namespace

void Session::run(std::span<const winnow_tensor> inputs, std::span<winnow_output> outputs,
                  const winnow_run_options& options) {
  const Busy busy(*this);
  check_counts(inputs.size(), outputs.size());
  options_ = &options;
  executor = context_->executor(options.parallel_for);
  for (size_t i = 0; i < inputs_.size(); ++i) {
    bind(i, input_at(inputs, i), true);
  }
  for (Output& output : outputs_) output.allocated.reset();
  targets_ = outputs;
  for (bool has_old_memory = buffers_.total() != 0;;) {
    try {
      compute();
      break;
    } catch (const Error&) {
      if (!make_room(has_old_memory)) throw;
    }
  }
  check_capacities();
}

void Session::compute() {
  forget_outputs();
  nodes_run_ = 0;
  if (options_->time_nodes != 0) run_timed_nodes();
  for (; nodes_run_ < nodes_.size(); ++nodes_run_) nodes_[nodes_run_]->run();
  for (size_t i = 0; i < outputs_.size(); ++i) deliver(i);
}

void Session::run_timed_nodes() {
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
  for (; nodes_run_ < nodes_.size(); ++nodes_run_) {
    const Owned<Node>& node = nodes_[nodes_run_];
    node->run();
    const Clock::time_point end = Clock::now();
    const std::chrono::nanoseconds elapsed = end - std::exchange(start, end);
    node->info().nanoseconds = static_cast<uint64_t>(elapsed.count());
  }
}

void Session::forget_outputs() {
  addresses_.clear();
  for (const Input& input : inputs_) addresses_.add(input.addresses);
  for (Output& output : outputs_) output.addresses = {};
}

void Session::check_counts(size_t input_count, size_t output_count) const {
  if (input_count <= inputs_.size() && output_count == outputs_.size()) return;
  const bool outputs_differ = output_count != outputs_.size();
  const std::span declared = outputs_differ ? std::span(info_.outputs, info_.output_count)
                                            : std::span(info_.inputs, info_.input_count);
  Message names;
  for (const winnow_tensor_info& tensor : declared) names.add_item(tensor.name);
  reject("%zu %s were given, but the session has %zu (%s)",
         outputs_differ ? output_count : input_count, outputs_differ ? "outputs" : "inputs",
         declared.size(), names.c_str());
}

void Session::bind(size_t index, const winnow_tensor& tensor, bool needs_data) {
  Input& input = inputs_[index];
  Value& value = *input.value;
  try {
    if (tensor.dtype == WINNOW_NONE) {
      if (tensor.data != nullptr) reject("it has data but no dtype");
      if (info_.inputs[index].optional == 0) reject("it is missing");
    }
    if (!same_layout(value.tensor, input.is_dense, tensor)) change_layout(index, tensor);
    const auto address = reinterpret_cast<uintptr_t>(tensor.data);
    const auto misalignment = address & static_cast<uintptr_t>(value.tensor.item_size() - 1);
    if (needs_data && value.byte_size != 0 && (address == 0 || misalignment != 0)) {
      check_address(value.tensor, tensor.data);
    }
  } catch (const Error& failure) {
    fail_in_port("input", info_.inputs[index], failure);
  }
  value.tensor.data = static_cast<const std::byte*>(tensor.data);
  input.addresses = address_range(tensor.data, input.extent);
}

void Session::change_layout(size_t index, const winnow_tensor& tensor) {
  const bool present = tensor.dtype != WINNOW_NONE;
  const Tensor checked = present ? checked_layout(tensor) : Tensor{};
  if (present) check_against(info_.inputs[index], checked);
  Input& input = inputs_[index];
  input.extent = byte_extent(checked);
  input.is_dense = checked.is_dense();
  input.value->tensor = checked;
  input.value->byte_size = checked.byte_size();
  input.value->changed_at = ++clock;
}

// A session of one operator speaks as that operator.
void Session::fail_in_port(const char* side, const winnow_tensor_info& port,
                           const Error& failure) const {
  Message message;
  if (nodes_.size() == 1) message.add("%s: ", nodes_[0]->info().type);
  throw Error(failure.status(), message.add("%s '%s': %s", side, port.name, failure.what()));
}

std::byte* Session::place(Value& value) {
  if (value.output != kNone) return place_output(static_cast<size_t>(value.output), value);
  return buffers_.reserve(value.buffer, value.byte_size);
}

std::byte* Session::place_output(size_t index, const Value& value) {
  Output& output = outputs_[index];
  output.too_small = false;
  std::byte* memory = targets_.empty() ? nullptr : callers_memory(index, value);
  if (memory == nullptr) {
    // Checked before the buffer can grow, which would free an input that lies in it.
    const std::span lent = buffers_.memory(output.buffer);
    check_apart(index, address_range(lent.data(), {0, std::ssize(lent)}));
    memory = buffers_.reserve(output.buffer, value.byte_size);
  }
  output.addresses = address_range(memory, {0, value.byte_size});
  addresses_.add(output.addresses);
  return memory;
}

// Null if the session has to supply the memory. It does so for a buffer that is too small as well,
// so that the run can finish and tell every size that is needed.
std::byte* Session::callers_memory(size_t index, const Value& value) {
  const auto size = static_cast<size_t>(value.byte_size);
  const Tensor& tensor = value.tensor;
  void* memory = targets_[index].buffer;
  if (memory != nullptr) {
    outputs_[index].too_small = targets_[index].capacity < size;
    if (outputs_[index].too_small) return nullptr;
  } else if (options_->allocate_output != nullptr) {
    memory = ask_for_memory(index, value);
  }
  if (memory == nullptr || size == 0) return static_cast<std::byte*>(memory);
  if ((reinterpret_cast<uintptr_t>(memory) & static_cast<uintptr_t>(tensor.item_size() - 1)) != 0) {
    reject("the buffer of output '%s' is not aligned to the %d bytes of a %s",
           info_.outputs[index].name, tensor.item_size(), dtype_name(tensor.dtype));
  }
  check_apart(index, address_range(memory, {0, value.byte_size}));
  return static_cast<std::byte*>(memory);
}

// A run that starts again comes to the same shapes, and does not ask twice.
void* Session::ask_for_memory(size_t index, const Value& value) {
  std::optional<std::byte*>& allocated = outputs_[index].allocated;
  if (allocated) return *allocated;
  const auto size = static_cast<size_t>(value.byte_size);
  const Tensor& tensor = value.tensor;
  const winnow_tensor layout{nullptr, tensor.dtype, tensor.rank(), tensor.shape.begin()};
  void* memory =
      options_->allocate_output(options_->allocate_output_user_data, index, &layout, size);
  if (memory == nullptr && size != 0) {
    fail(WINNOW_OUT_OF_MEMORY, "allocate_output gave no memory for the %zu bytes of output '%s'",
         size, info_.outputs[index].name);
  }
  allocated = static_cast<std::byte*>(memory);
  return memory;
}

void Session::refuse_overlap(size_t index, AddressRange addresses) const {
  const char* name = info_.outputs[index].name;
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (!addresses.overlaps(inputs_[i].addresses)) continue;
    reject("output '%s' overlaps input '%s'", name, info_.inputs[i].name);
  }
  const auto other = std::ranges::find_if(
      outputs_, [&](const Output& output) { return addresses.overlaps(output.addresses); });
  reject("output '%s' overlaps output '%s'", name, info_.outputs[other - outputs_.begin()].name);
}

const std::byte* Session::copy_out(size_t index) {
  const Value& value = *outputs_[index].value;
  try {
    if (value.tensor.dtype == WINNOW_NONE) reject("it is an input that was left out");
    std::byte* copy = place_output(index, value);
    copy_dense(value.tensor, copy, executor);
    return copy;
  } catch (const Error& failure) {
    fail_in_port("output", info_.outputs[index], failure);
  }
}

void Session::deliver(size_t index) {
  Output& output = outputs_[index];
  const Tensor& tensor = output.value->tensor;
  const std::byte* data = output.is_copied ? copy_out(index) : tensor.data;
  output.shape = tensor.shape;
  targets_[index].tensor = {output.too_small ? nullptr : data, tensor.dtype, tensor.rank(),
                            output.shape.begin(), nullptr};
}

void Session::check_capacities() const {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (!outputs_[i].too_small) continue;
    fail(WINNOW_BUFFER_TOO_SMALL, "output '%s' needs %" PRId64 " bytes, but its buffer has %zu",
         info_.outputs[i].name, outputs_[i].value->byte_size, targets_[i].capacity);
  }
}

}  // namespace winnow::internal
