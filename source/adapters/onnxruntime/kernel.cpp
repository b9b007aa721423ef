#include "kernel.hpp"

#include <optional>

#include "runner.hpp"
#include "translation.hpp"

namespace winnow::in_onnxruntime {
namespace {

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

// The host maps external data as it lies in its file, so a constant may be unaligned. Such a one is
// copied once, and not in each run.
std::vector<StandIn> align_constants(const OrtApi& api, const OrtKernelInfo* info,
                                     const std::vector<std::size_t>& places) {
  std::vector<StandIn> copies(places.size());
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

Ports ports_of(const OrtApi& api, const OrtKernelInfo* info, const from_onnx::Node& node) {
  const std::vector<std::size_t> inputs = places_of(node.inputs);
  return {inputs, places_of(node.outputs), align_constants(api, info, inputs), searched_axis(node)};
}

class Kernel : public OrtKernelImpl {
 public:
  Kernel(const OrtApi& api, const Context& context, const OrtKernelInfo* info,
         const from_onnx::Node& node)
      : OrtKernelImpl{},
        runner_(api, context, {from_onnx::graph_of_node(context, node)},
                ports_of(api, info, node)) {
    ort_version_supported = kApiVersion;
    Compute = [](OrtKernelImpl* self, OrtKernelContext* host) noexcept {
      return static_cast<Kernel*>(self)->runner_.run(host);
    };
    Release = [](OrtKernelImpl* self) noexcept { delete static_cast<Kernel*>(self); };
  }

 private:
  Runner runner_;
};

}  // namespace

OrtKernelImpl* create_kernel(const OrtApi& api, const Context& context, const OrtKernelInfo* info) {
  return new Kernel(api, context, info, read_node(api, info));
}

}  // namespace winnow::in_onnxruntime
