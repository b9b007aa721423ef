#include "runner.hpp"

#include <algorithm>
#include <array>

#include "translation.hpp"

namespace winnow::in_onnxruntime {
namespace {

// Winnow refuses to search an empty axis, but the host does so in an empty batch. With a length of
// 1 that tensor is still empty, and gives the same result. `shape` holds its new dimensions.
void pad_empty_axis(winnow_tensor& x, std::int64_t axis,
                    std::array<std::int64_t, WINNOW_MAX_RANK>& shape) {
  if (x.rank > WINNOW_MAX_RANK || axis < -x.rank || axis >= x.rank) return;
  if (std::count(x.shape, x.shape + x.rank, 0) < 2) return;
  std::copy_n(x.shape, x.rank, shape.begin());
  shape[static_cast<std::size_t>(axis < 0 ? axis + x.rank : axis)] = 1;
  x.shape = shape.data();
}

// What the host lends for one run: its inputs, its outputs and its threads.
class Call {
 public:
  Call(const OrtApi& api, OrtKernelContext* host, const std::vector<std::size_t>& output_places,
       std::vector<StandIn>& unaligned_outputs)
      : api_(api),
        host_(host),
        output_places_(output_places),
        unaligned_outputs_(unaligned_outputs) {}

  winnow_tensor input(std::size_t place) const {
    return tensor_of(api_, ask<const OrtValue*>(api_.KernelContext_GetInput, host_, place));
  }

  winnow_run_options run_options() {
    winnow_run_options options{};
    options.struct_size = sizeof options;
    options.parallel_for = {parallel_for, this};
    options.allocate_output = allocate_output;
    options.allocate_output_user_data = this;
    return options;
  }

  void fill_unaligned_outputs() const {
    for (const StandIn& output : unaligned_outputs_) output.copy_back();
  }

  // Why the host gave no output, if it did not. The caller owns it.
  OrtStatus* refusal() const { return refusal_; }

 private:
  static void parallel_for(void* user_data, std::size_t count, void (*task)(void*, std::size_t),
                           void* task_data) noexcept {
    const Call& call = *static_cast<const Call*>(user_data);
    // If the pool fails, Winnow finishes the work on this thread.
    call.api_.ReleaseStatus(
        call.api_.KernelContext_ParallelFor(call.host_, task, count, 0, task_data));
  }

  static void* allocate_output(void* user_data, std::size_t index, const winnow_tensor* tensor,
                               std::size_t size) noexcept {
    Call& call = *static_cast<Call*>(user_data);
    void* memory = nullptr;
    if (call.refusal_ != nullptr) return memory;
    call.refusal_ = status_of(call.api_, [&] {
      auto* value =
          ask<OrtValue*>(call.api_.KernelContext_GetOutput, call.host_, call.output_places_[index],
                         tensor->shape, static_cast<std::size_t>(tensor->rank));
      if (value != nullptr) memory = ask<void*>(call.api_.GetTensorMutableData, value);
      if (is_aligned(memory, tensor->dtype)) return;
      call.unaligned_outputs_[index] = StandIn::for_output(std::exchange(memory, nullptr), size);
      memory = call.unaligned_outputs_[index].data();
    });
    return memory;
  }

  const OrtApi& api_;
  OrtKernelContext* host_;
  const std::vector<std::size_t>& output_places_;
  std::vector<StandIn>& unaligned_outputs_;
  OrtStatus* refusal_ = nullptr;
};

}  // namespace

winnow_tensor tensor_of(const OrtApi& api, const OrtValue* value) {
  if (value == nullptr) return {};
  ONNXTensorElementDataType type{};
  const std::int64_t* shape = nullptr;
  const auto rank =
      ask<std::size_t>(api.GetTensorElementTypeAndShapeDataReference, value, &type, &shape);
  return {ask<const void*>(api.GetTensorData, value), from_onnx::dtype_of_element(type),
          static_cast<std::int32_t>(rank), shape, nullptr};
}

OrtStatus* Runner::run(OrtKernelContext* host) noexcept {
  std::list<PooledSession> taken;
  OrtStatus* status = status_of(api_, [&] {
    taken = sessions_.take();
    run_with(taken.front(), host);
  });
  if (!taken.empty()) sessions_.give_back(taken);
  return status;
}

void Runner::run_with(PooledSession& pooled, OrtKernelContext* host) const {
  Call call(api_, host, ports_.outputs, pooled.unaligned_outputs);
  for (std::size_t i = 0; i < ports_.inputs.size(); ++i) {
    winnow_tensor& input = pooled.inputs[i] = call.input(ports_.inputs[i]);
    if (is_aligned(input.data, input.dtype)) continue;
    const bool is_constant =
        i < ports_.constants.size() && ports_.constants[i].original() == input.data;
    if (!is_constant) pooled.unaligned_inputs[i] = StandIn::for_input(input);
    input.data = is_constant ? ports_.constants[i].data() : pooled.unaligned_inputs[i].data();
  }
  std::array<std::int64_t, WINNOW_MAX_RANK> padded_shape;
  if (ports_.searched_axis) pad_empty_axis(pooled.inputs[0], *ports_.searched_axis, padded_shape);
  std::ranges::fill(pooled.outputs, winnow_output{});
  const winnow_run_options options = call.run_options();

  winnow_error error;
  const winnow_status status =
      winnow_session_run(pooled.session.get(), pooled.inputs.data(), pooled.inputs.size(),
                         pooled.outputs.data(), pooled.outputs.size(), &options, &error);
  check(call.refusal());
  if (status != WINNOW_OK) throw Error(status, error.message);
  call.fill_unaligned_outputs();
}

}  // namespace winnow::in_onnxruntime
