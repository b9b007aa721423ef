#include "claims.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include "host_graph.hpp"

namespace winnow::in_onnxruntime {
namespace {

bool fits_winnow(const OrtApi& api, const OrtValueInfo* value) {
  const OrtTensorTypeAndShapeInfo* tensor = tensor_type_of(api, value);
  if (tensor == nullptr) return false;
  const auto element = ask<ONNXTensorElementDataType>(api.GetTensorElementType, tensor);
  return from_onnx::dtype_of_element(element) != WINNOW_NONE &&
         shape_of(api, tensor).size() <= WINNOW_MAX_RANK;
}

// 0 unless the model fixes every dimension.
double element_count(const OrtApi& api, const OrtValueInfo* value) {
  const std::vector<std::int64_t> shape = shape_of(api, tensor_type_of(api, value));
  double count = shape.empty() ? 0 : 1;
  for (const std::int64_t dimension : shape) count *= std::max(static_cast<double>(dimension), 0.0);
  return count;
}

// The host can scatter in place, where Winnow copies the data first. It takes many updates to pay
// for that.
bool has_many_updates(const OrtApi& api, const std::vector<const OrtValueInfo*>& inputs) {
  constexpr double kMostElementsForAnUpdate = 8;
  const double data = element_count(api, inputs.at(0));
  return data > 0 && data <= kMostElementsForAnUpdate * element_count(api, inputs.at(2));
}

std::string_view type_of(const OrtApi& api, const OrtNode* node) {
  return ask<const char*>(api.Node_GetOperatorType, node);
}

bool is_dequantized(const OrtApi& api, const OrtValueInfo* value) {
  const OrtNode* producer = nullptr;
  check(api.ValueInfo_GetValueProducer(value, &producer, nullptr));
  return producer != nullptr && type_of(api, producer) == "DequantizeLinear";
}

bool is_wanted(const OrtApi& api, const OrtNode* node) {
  if (has_owner(api, node)) return false;
  const auto inputs = ask_list<OrtValueInfo>(api.Node_GetNumInputs, api.Node_GetInputs, node);
  const auto outputs = ask_list<OrtValueInfo>(api.Node_GetNumOutputs, api.Node_GetOutputs, node);
  const auto fits = [&](const OrtValueInfo* value) {
    return value == nullptr || fits_winnow(api, value);
  };
  if (!std::ranges::all_of(inputs, fits) || !std::ranges::all_of(outputs, fits)) return false;

  const std::string_view type = type_of(api, node);
  if (type.starts_with("Scatter")) return has_many_updates(api, inputs);
  // The host drops a DequantizeLinear ahead of these and runs them on the integers, but only if it
  // has both nodes itself.
  if (type == "ArgMax" || type == "GatherElements") return !is_dequantized(api, inputs.at(0));
  return true;
}

}  // namespace

void claim_nodes(const OrtApi& api, const OrtGraph* graph, const std::vector<const OrtNode*>& tail,
                 OrtEpGraphSupportInfo* claims) {
  const OrtEpApi& provider_api = *api.GetEpApi();
  if (!tail.empty()) {
    // The tail's graph holds its own copy of each constant.
    const OrtNodeFusionOptions options{.ort_version_supported = kApiVersion,
                                       .drop_constant_initializers = true};
    check(
        provider_api.EpGraphSupportInfo_AddNodesToFuse(claims, tail.data(), tail.size(), &options));
  }
  const std::set<const OrtNode*> in_tail(tail.begin(), tail.end());
  for (const OrtNode* node : ask_list<OrtNode>(api.Graph_GetNumNodes, api.Graph_GetNodes, graph)) {
    if (in_tail.contains(node)) continue;
    // The registry knows the operators' domains and opsets.
    const auto* kernel =
        ask<const OrtKernelDef*>(provider_api.EpGraphSupportInfo_LookUpKernel, claims, node);
    if (kernel != nullptr && is_wanted(api, node)) {
      check(provider_api.EpGraphSupportInfo_AddSingleNode(claims, node));
    }
  }
}

}  // namespace winnow::in_onnxruntime
