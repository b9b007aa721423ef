#include "kernel.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <mutex>
#include <optional>
#include <utility>

#include "alignment.hpp"
#include "translation.hpp"

namespace winnow::in_onnxruntime {
namespace {

// No operator that is claimed has more inputs, or more outputs.
constexpr std::size_t kMostPorts = 5;

// The host can't list a kernel's attributes, and tells of an absent one by failing.
void read_attributes(const OrtApi& api, const OrtKernelInfo* info, from_onnx::Node& node) {
  for (const auto& [name, kind] : from_onnx::attributes_of(node.type)) {
    try {
      if (kind == WINNOW_ATTRIBUTE_INT) {
        node.attributes.emplace_back(
            name, ask<std::int64_t>(api.KernelInfoGetAttribute_int64, info, name));
      } else if (kind == WINNOW_ATTRIBUTE_STRING) {
        node.attributes.emplace_back(name, ask_text(api.KernelInfoGetAttribute_string, info, name));
      } else {
        throw Error(WINNOW_INTERNAL_ERROR, node.type + ": the plugin can't read '" + name + "'");
      }
    } catch (const HostFailure& absent) {
      api.ReleaseStatus(absent.status);
    }
  }
}

from_onnx::Node read_node(const OrtApi& api, const OrtKernelInfo* info) {
  from_onnx::Node node;
  node.type = ask_text(api.KernelInfo_GetOperatorType, info);
  node.opset = ask<int>(api.KernelInfo_GetOperatorSinceVersion, info);
  node.inputs.resize(ask<std::size_t>(api.KernelInfo_GetInputCount, info));
  node.outputs.resize(ask<std::size_t>(api.KernelInfo_GetOutputCount, info));
  for (std::size_t i = 0; i < node.inputs.size(); ++i) {
    node.inputs[i] = ask_text(api.KernelInfo_GetInputName, info, i);
  }
  for (std::size_t i = 0; i < node.outputs.size(); ++i) {
    node.outputs[i] = ask_text(api.KernelInfo_GetOutputName, info, i);
  }
  read_attributes(api, info, node);
  return node;
}

// The host's numbers of the tensors that are not left out, which are all that the graph has.
std::vector<std::size_t> places_of(const std::vector<std::string>& tensors) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].empty()) places.push_back(i);
  }
  if (places.size() > kMostPorts) throw Error(WINNOW_UNSUPPORTED, "the node has too many tensors");
  return places;
}

// The axis of an ArgMax or ArgMin.
std::optional<std::int64_t> searched_axis(const from_onnx::Node& node) {
  if (!node.type.starts_with("Arg")) return std::nullopt;
  for (const Attribute& attribute : node.attributes) {
    if (attribute.get().name == std::string_view("axis")) return attribute.get().integer;
  }
  return 0;
}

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

winnow_tensor tensor_of(const OrtApi& api, const OrtValue* value) {
  if (value == nullptr) return {};
  ONNXTensorElementDataType type{};
  const std::int64_t* shape = nullptr;
  const auto rank =
      ask<std::size_t>(api.GetTensorElementTypeAndShapeDataReference, value, &type, &shape);
  return {ask<const void*>(api.GetTensorData, value), from_onnx::dtype_of_element(type),
          static_cast<std::int32_t>(rank), shape, nullptr};
}

// The host maps external data as it lies in its file, so a constant may be unaligned. Such a one is
// copied once, and not in each run.
std::array<StandIn, kMostPorts> align_constants(const OrtApi& api, const OrtKernelInfo* info,
                                                const std::vector<std::size_t>& places) {
  std::array<StandIn, kMostPorts> copies;
  for (std::size_t i = 0; i < places.size(); ++i) {
    int is_constant = 0;
    const auto* value =
        ask<const OrtValue*>(api.KernelInfoGetConstantInput_tensor, info, places[i], &is_constant);
    if (is_constant == 0) continue;
    const winnow_tensor tensor = tensor_of(api, value);
    if (!is_aligned(tensor.data, tensor.dtype)) copies[i] = StandIn::for_input(tensor);
  }
  return copies;
}

// What the host lends for one run: its inputs, its outputs and its threads.
class Call {
 public:
  Call(const OrtApi& api, OrtKernelContext* host, const std::vector<std::size_t>& output_places)
      : api_(api), host_(host), output_places_(output_places) {}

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
  OrtStatus* refusal_ = nullptr;
  std::array<StandIn, kMostPorts> unaligned_outputs_;
};

// A session serves one run at a time, so there are as many as have ever run at once. Each travels
// in a list of its own, since moving it between lists allocates nothing and can't fail.
class SessionPool {
 public:
  // The first session is made at once, so that a bad node fails when the model is loaded.
  SessionPool(const Context& context, Graph graph) : context_(context), graph_(std::move(graph)) {
    idle_.emplace_back(context_, graph_);
  }

  std::list<Session> take() {
    std::list<Session> taken;
    {
      const std::lock_guard lock(mutex_);
      if (!idle_.empty()) taken.splice(taken.begin(), idle_, idle_.begin());
    }
    if (taken.empty()) taken.emplace_back(context_, graph_);
    return taken;
  }

  // To the front, so that the next run gets the session whose memory is warm.
  void give_back(std::list<Session>& taken) {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), taken);
  }

 private:
  const Context& context_;
  Graph graph_;
  std::mutex mutex_;
  std::list<Session> idle_;
};

class Kernel : public OrtKernelImpl {
 public:
  Kernel(const OrtApi& api, const Context& context, const OrtKernelInfo* info,
         const from_onnx::Node& node)
      : OrtKernelImpl{},
        api_(api),
        input_places_(places_of(node.inputs)),
        output_places_(places_of(node.outputs)),
        constants_(align_constants(api, info, input_places_)),
        searched_axis_(searched_axis(node)),
        sessions_(context, from_onnx::graph_of_node(context, node)) {
    ort_version_supported = kApiVersion;
    Compute = [](OrtKernelImpl* self, OrtKernelContext* host) noexcept {
      auto& kernel = *static_cast<Kernel*>(self);
      return status_of(kernel.api_, [&] { kernel.run(host); });
    };
    Release = [](OrtKernelImpl* self) noexcept { delete static_cast<Kernel*>(self); };
  }

 private:
  void run(OrtKernelContext* host) {
    Call call(api_, host, output_places_);
    std::array<winnow_tensor, kMostPorts> inputs{};
    std::array<winnow_output, kMostPorts> outputs{};
    std::array<StandIn, kMostPorts> copies;
    for (std::size_t i = 0; i < input_places_.size(); ++i) {
      winnow_tensor& input = inputs[i] = call.input(input_places_[i]);
      if (is_aligned(input.data, input.dtype)) continue;
      const bool is_constant = constants_[i].original() == input.data;
      if (!is_constant) copies[i] = StandIn::for_input(input);
      input.data = is_constant ? constants_[i].data() : copies[i].data();
    }
    std::array<std::int64_t, WINNOW_MAX_RANK> padded_shape;
    if (searched_axis_) pad_empty_axis(inputs[0], *searched_axis_, padded_shape);
    const winnow_run_options options = call.run_options();

    std::list<Session> taken = sessions_.take();
    winnow_error error;
    const winnow_status status =
        winnow_session_run(taken.front().get(), inputs.data(), input_places_.size(), outputs.data(),
                           output_places_.size(), &options, &error);
    sessions_.give_back(taken);

    check(call.refusal());
    if (status != WINNOW_OK) throw Error(status, error.message);
    call.fill_unaligned_outputs();
  }

  const OrtApi& api_;
  std::vector<std::size_t> input_places_;
  std::vector<std::size_t> output_places_;
  std::array<StandIn, kMostPorts> constants_;
  std::optional<std::int64_t> searched_axis_;
  SessionPool sessions_;
};

}  // namespace

OrtKernelImpl* create_kernel(const OrtApi& api, const Context& context, const OrtKernelInfo* info) {
  return new Kernel(api, context, info, read_node(api, info));
}

}  // namespace winnow::in_onnxruntime
