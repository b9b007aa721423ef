#include "tail.hpp"

#include <algorithm>

#include "assembly.hpp"
#include "runner.hpp"
#include "tail_choice.hpp"

namespace winnow::in_onnxruntime {
namespace {

constexpr std::int32_t kShapeVariants = 4;

std::optional<Tail> build_tail(const OrtApi& api, const Context& context, const OrtGraph* graph) {
  HostGraph source(api, graph);
  const std::optional<from_onnx::Part> part = choose_tail(api, context, source);
  if (!part) return std::nullopt;
  source.forget_unchecked_shapes();
  Tail tail{{}, part->inputs, from_onnx::assemble(context, source, *part)};
  const Session trial(context, tail.graph, {}, Optimizer::on, kShapeVariants);
  for (const std::size_t index : part->nodes) {
    tail.nodes.push_back(source.host_node(source.outline().nodes[index]));
  }
  return tail;
}

class CompiledTail : public OrtNodeComputeInfo {
 public:
  CompiledTail(const OrtApi& api, const Context& context, SessionRecipe recipe, Ports ports)
      : OrtNodeComputeInfo{}, runner_(api, context, std::move(recipe), std::move(ports)) {
    ort_version_supported = kApiVersion;
    CreateState = [](OrtNodeComputeInfo*, OrtNodeComputeContext*,
                     void** state) noexcept -> OrtStatus* {
      *state = nullptr;
      return nullptr;
    };
    Compute = [](OrtNodeComputeInfo* self, void*, OrtKernelContext* host) noexcept {
      return static_cast<CompiledTail*>(self)->runner_.run(host);
    };
    ReleaseState = [](OrtNodeComputeInfo*, void*) noexcept {};
  }

 private:
  Runner runner_;
};

}  // namespace

std::optional<Tail> find_tail(const OrtApi& api, const Context& context, const OrtGraph* graph) {
  std::optional<Tail> tail;
  api.ReleaseStatus(status_of(api, [&] { tail = build_tail(api, context, graph); }));
  return tail;
}

// The host orders a compiled node's tensors as it likes, and may drop outputs, so they go by name.
OrtNodeComputeInfo* compile_tail(const OrtApi& api, const Context& context, Tail tail,
                                 const OrtNode* fused) {
  const auto inputs =
      names_of(api, ask_list<OrtValueInfo>(api.Node_GetNumInputs, api.Node_GetInputs, fused));
  const auto outputs =
      names_of(api, ask_list<OrtValueInfo>(api.Node_GetNumOutputs, api.Node_GetOutputs, fused));
  Ports ports;
  for (const std::string& input : tail.inputs) {
    const auto found = std::ranges::find(inputs, input);
    if (found == inputs.end()) {
      throw Error(WINNOW_INTERNAL_ERROR,
                  "the host withholds '" + input +
                      "' from the tail; set Winnow's option 'claim' to 'nodes'");
    }
    ports.inputs.push_back(static_cast<std::size_t>(found - inputs.begin()));
  }
  for (std::size_t place = 0; place < outputs.size(); ++place) ports.outputs.push_back(place);
  return new CompiledTail(api, context, {std::move(tail.graph), outputs, kShapeVariants},
                          std::move(ports));
}

void release_tail(OrtNodeComputeInfo* compiled) noexcept {
  delete static_cast<CompiledTail*>(compiled);
}

}  // namespace winnow::in_onnxruntime
