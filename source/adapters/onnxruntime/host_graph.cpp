#include "host_graph.hpp"

#include <algorithm>
#include <cstring>

#include "runner.hpp"

namespace winnow::in_onnxruntime {
namespace {

using from_onnx::Declaration;
using from_onnx::Names;
using from_onnx::NameSet;
using from_onnx::NodeOutline;
using from_onnx::Storage;

// With its domain, unless that is the default one.
std::string full_type_of(const OrtApi& api, const OrtNode* node) {
  const std::string domain = ask<const char*>(api.Node_GetDomain, node);
  const std::string type = ask<const char*>(api.Node_GetOperatorType, node);
  return domain.empty() || domain == "ai.onnx" ? type : domain + "." + type;
}

std::map<std::string, const OrtGraph*> subgraphs_of(const OrtApi& api, const OrtNode* node) {
  const auto count = ask<std::size_t>(api.Node_GetNumSubgraphs, node);
  std::vector<const OrtGraph*> graphs(count);
  std::vector<const char*> names(count);
  if (count > 0) check(api.Node_GetSubgraphs(node, graphs.data(), count, names.data()));
  std::map<std::string, const OrtGraph*> subgraphs;
  for (std::size_t i = 0; i < count; ++i) subgraphs[names[i]] = graphs[i];
  return subgraphs;
}

void add_inner_types(const OrtApi& api, const OrtNode* node, NameSet& types) {
  for (const auto& [attribute, graph] : subgraphs_of(api, node)) {
    for (const OrtNode* inner :
         ask_list<OrtNode>(api.Graph_GetNumNodes, api.Graph_GetNodes, graph)) {
      types.insert(full_type_of(api, inner));
      add_inner_types(api, inner, types);
    }
  }
}

Declaration declaration_of(const OrtApi& api, const OrtValueInfo* value) {
  const OrtTensorTypeAndShapeInfo* tensor = nullptr;
  try {
    tensor = tensor_type_of(api, value);
  } catch (const HostFailure& untyped) {
    api.ReleaseStatus(untyped.status);
  }
  if (tensor == nullptr) return {.obstacle = "it is not known to be a tensor"};
  const auto element = ask<ONNXTensorElementDataType>(api.GetTensorElementType, tensor);
  Declaration declaration{.dtype = from_onnx::dtype_of_element(element)};
  const std::vector<std::int64_t> shape = shape_of(api, tensor);
  if (declaration.dtype == WINNOW_NONE || shape.size() > WINNOW_MAX_RANK) {
    return {.obstacle = "Winnow lacks its type or its rank"};
  }
  if (api.TensorTypeAndShape_HasShape(tensor)) {
    declaration.shape = shape;
    for (std::int64_t& length : *declaration.shape) length = length < 0 ? WINNOW_UNKNOWN : length;
  }
  return declaration;
}

// The copy is aligned, and outlasts the host's value.
Tensor copy_of(const OrtApi& api, const OrtValue* value, Storage& storage) {
  const Tensor tensor(tensor_of(api, value));
  if (tensor.dtype() == WINNOW_NONE)
    throw Error(WINNOW_UNSUPPORTED, "Winnow lacks a tensor's type");
  const std::size_t size = tensor.size() * winnow_dtype_size(tensor.dtype());
  void* data = storage.emplace_back(size / sizeof(std::uint64_t) + 1).data();
  if (size > 0) std::memcpy(data, tensor.data(), size);
  return {tensor.dtype(), data, tensor.shape()};
}

// The host tells an attribute's size in bytes by failing for want of room.
template <typename T>
std::vector<T> elements_of(const OrtApi& api, const OrtOpAttr* attribute, OrtOpAttrType type) {
  std::size_t size = 0;
  api.ReleaseStatus(api.ReadOpAttr(attribute, type, nullptr, 0, &size));
  std::vector<T> elements(size / sizeof(T));
  if (size > 0) check(api.ReadOpAttr(attribute, type, elements.data(), size, &size));
  return elements;
}

Attribute read_attribute(const OrtApi& api, const OrtOpAttr* attribute, Storage& storage) {
  const std::string name = ask<const char*>(api.OpAttr_GetName, attribute);
  switch (const auto type = ask<OrtOpAttrType>(api.OpAttr_GetType, attribute)) {
    case ORT_OP_ATTR_INT:
      return {name, elements_of<std::int64_t>(api, attribute, type).at(0)};
    case ORT_OP_ATTR_INTS:
      return {name, elements_of<std::int64_t>(api, attribute, type)};
    case ORT_OP_ATTR_FLOAT:
      return {name, elements_of<float>(api, attribute, type).at(0)};
    case ORT_OP_ATTR_FLOATS: {
      const auto reals = elements_of<float>(api, attribute, type);
      return {name, std::vector<double>(reals.begin(), reals.end())};
    }
    case ORT_OP_ATTR_STRING: {
      const auto text = elements_of<char>(api, attribute, type);
      return {name, std::string(text.begin(), text.end())};
    }
    case ORT_OP_ATTR_TENSOR: {
      const Owned<OrtValue> value(
          ask<OrtValue*>(api.OpAttr_GetTensorAttributeAsOrtValue, attribute), api.ReleaseValue);
      return {name, copy_of(api, value.get(), storage)};
    }
    default:
      throw Error(WINNOW_UNSUPPORTED, "attribute '" + name + "' is not supported");
  }
}

}  // namespace

const OrtTensorTypeAndShapeInfo* tensor_type_of(const OrtApi& api, const OrtValueInfo* value) {
  const auto* type = ask<const OrtTypeInfo*>(api.GetValueInfoTypeInfo, value);
  if (type == nullptr) return nullptr;
  return ask<const OrtTensorTypeAndShapeInfo*>(api.CastTypeInfoToTensorInfo, type);
}

std::vector<std::int64_t> shape_of(const OrtApi& api, const OrtTensorTypeAndShapeInfo* tensor) {
  std::vector<std::int64_t> shape(ask<std::size_t>(api.GetDimensionsCount, tensor));
  if (!shape.empty()) check(api.GetDimensions(tensor, shape.data(), shape.size()));
  return shape;
}

Names names_of(const OrtApi& api, const std::vector<const OrtValueInfo*>& values) {
  Names names;
  for (const OrtValueInfo* value : values) {
    names.emplace_back(value == nullptr ? "" : ask<const char*>(api.GetValueInfoName, value));
  }
  return names;
}

bool has_owner(const OrtApi& api, const OrtNode* node) {
  const char* owner = ask<const char*>(api.Node_GetEpName, node);
  return owner != nullptr && *owner != '\0';
}

HostGraph::HostGraph(const OrtApi& api, const OrtGraph* graph)
    : api_(api), nodes_(ask_list<OrtNode>(api.Graph_GetNumNodes, api.Graph_GetNodes, graph)) {
  read_initializers(graph);
  outline_.inputs =
      declare(ask_list<OrtValueInfo>(api.Graph_GetNumInputs, api.Graph_GetInputs, graph));
  std::erase_if(outline_.inputs,
                [&](const std::string& input) { return outline_.initializers.contains(input); });
  outline_.outputs =
      declare(ask_list<OrtValueInfo>(api.Graph_GetNumOutputs, api.Graph_GetOutputs, graph));
  for (const OrtNode* node : nodes_) read_node(node);
  if (ask<const OrtNode*>(api.Graph_GetParentNode, graph) != nullptr) find_captured();
  outline_.put_in_order();
}

// Gives the names of those that are not left out.
Names HostGraph::declare(const std::vector<const OrtValueInfo*>& values) {
  Names names = names_of(api_, values);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty() || !values_.emplace(names[i], values[i]).second) continue;
    const Declaration& declaration = outline_.declarations[names[i]] =
        declaration_of(api_, values[i]);
    if (declaration.obstacle.empty()) outline_.element_types[names[i]] = declaration.dtype;
  }
  std::erase(names, "");
  return names;
}

void HostGraph::read_initializers(const OrtGraph* graph) {
  for (const std::string& name : declare(ask_list<OrtValueInfo>(
           api_.Graph_GetNumInitializers, api_.Graph_GetInitializers, graph))) {
    if (!ask<bool>(api_.ValueInfo_IsConstantInitializer, values_.at(name))) continue;
    outline_.initializers.insert(name);
    const auto& shape = outline_.declaration_of(name).shape;
    if (shape && std::ranges::count(*shape, WINNOW_UNKNOWN) == 0)
      outline_.stored_shapes[name] = *shape;
  }
}

void HostGraph::read_node(const OrtNode* node) {
  NodeOutline outline{
      outline_.nodes.size(),
      full_type_of(api_, node),
      ask<const char*>(api_.Node_GetName, node),
      declare(ask_list<OrtValueInfo>(api_.Node_GetNumInputs, api_.Node_GetInputs, node)),
      declare(ask_list<OrtValueInfo>(api_.Node_GetNumOutputs, api_.Node_GetOutputs, node)),
      declare(ask_list<OrtValueInfo>(api_.Node_GetNumImplicitInputs, api_.Node_GetImplicitInputs,
                                     node))};
  outline.inputs.insert(outline.inputs.end(), outline.captured.begin(), outline.captured.end());
  add_inner_types(api_, node, outline.inner_types);
  outline_.nodes.push_back(std::move(outline));
}

void HostGraph::find_captured() {
  NameSet own = outline_.initializers;
  own.insert(outline_.inputs.begin(), outline_.inputs.end());
  for (const NodeOutline& node : outline_.nodes)
    own.insert(node.outputs.begin(), node.outputs.end());
  for (const auto& [name, value] : values_) {
    if (!own.contains(name)) outline_.captured.push_back(name);
  }
}

void HostGraph::forget_unchecked_shapes() {
  for (const auto& [tensor, index] : outline_.producers)
    outline_.declarations[tensor].shape.reset();
}

// Empty if it is not known.
std::vector<std::int64_t> HostGraph::known_shape(const Names& tensors, std::size_t place) const {
  if (place >= tensors.size() || tensors[place].empty()) return {};
  return declaration_of(api_, values_.at(tensors[place]))
      .shape.value_or(std::vector<std::int64_t>());
}

from_onnx::Node HostGraph::node(const NodeOutline& outline, Storage& storage) const {
  const OrtNode* source = host_node(outline);
  from_onnx::Node node{
      outline.type, outline.name, ask<int>(api_.Node_GetSinceVersion, source),
      names_of(api_, ask_list<OrtValueInfo>(api_.Node_GetNumInputs, api_.Node_GetInputs, source)),
      names_of(api_,
               ask_list<OrtValueInfo>(api_.Node_GetNumOutputs, api_.Node_GetOutputs, source))};
  const Names subgraphs = from_onnx::subgraph_attributes(node.type);
  for (const OrtOpAttr* attribute :
       ask_list<OrtOpAttr>(api_.Node_GetNumAttributes, api_.Node_GetAttributes, source)) {
    if (std::ranges::count(subgraphs, ask<const char*>(api_.OpAttr_GetName, attribute)) > 0)
      continue;
    node.attributes.push_back(read_attribute(api_, attribute, storage));
  }
  if (!node.inputs.empty()) node.first_input_type = outline_.element_type_of(node.inputs[0]);
  node.first_input_shape = known_shape(node.inputs, 0);
  node.second_input_shape = known_shape(node.inputs, 1);
  return node;
}

Tensor HostGraph::stored(const std::string& name, Storage& storage) const {
  return copy_of(api_, ask<const OrtValue*>(api_.ValueInfo_GetInitializerValue, values_.at(name)),
                 storage);
}

std::unique_ptr<from_onnx::GraphSource> HostGraph::subgraph(const NodeOutline& outline,
                                                            const std::string& attribute) const {
  return std::make_unique<HostGraph>(api_, subgraphs_of(api_, host_node(outline)).at(attribute));
}

}  // namespace winnow::in_onnxruntime
