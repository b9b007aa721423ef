#include "model/graph_reader.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "model/model_file.hpp"
#include "model/type_inference.hpp"

namespace winnow::from_onnx {
namespace {

// Text goes on through a C interface, where a null byte would cut it short.
const std::string& checked_text(const std::string& text) {
  if (text.find('\0') != std::string::npos) damaged("a name or a string holds a null byte");
  return text;
}

Declaration declare_tensor(std::int64_t element_type, int rank) {
  Declaration declaration{.dtype = dtype_of_element(element_type)};
  if (declaration.dtype == WINNOW_NONE && element_type != onnx::TensorProto::UNDEFINED) {
    declaration.obstacle = "Winnow has no type " + element_name(element_type);
  } else if (rank > WINNOW_MAX_RANK) {
    declaration.obstacle = "rank " + std::to_string(rank) + " exceeds the rank limit of " +
                           std::to_string(WINNOW_MAX_RANK);
  }
  return declaration;
}

Declaration declare(const onnx::TypeProto& type) {
  if (type.value_case() == onnx::TypeProto::VALUE_NOT_SET) return {};
  if (!type.has_tensor_type()) {
    return {.obstacle = "Winnow has no sequences, maps, optionals or sparse tensors"};
  }
  const auto& tensor = type.tensor_type();
  Declaration declaration = declare_tensor(tensor.elem_type(), tensor.shape().dim_size());
  if (!tensor.has_shape()) return declaration;
  declaration.shape.emplace();
  for (const auto& dimension : tensor.shape().dim()) {
    const bool is_fixed = dimension.has_dim_value() && dimension.dim_value() >= 0;
    declaration.shape->push_back(is_fixed ? dimension.dim_value() : WINNOW_UNKNOWN);
    declaration.dimension_names.push_back(checked_text(dimension.dim_param()));
  }
  return declaration;
}

Names present(const google::protobuf::RepeatedPtrField<std::string>& tensors) {
  Names names;
  for (const std::string& tensor : tensors) {
    if (!tensor.empty()) names.push_back(checked_text(tensor));
  }
  return names;
}

NameSet captured_by(const onnx::GraphProto& graph, NameSet& types);

// The outer tensors that its subgraphs use. It adds their operators to `types`. The parser and the
// inliner bound the nesting.
NameSet captured_by(const onnx::NodeProto& node, NameSet& types) {
  NameSet names;
  for (const auto& attribute : node.attribute()) {
    names.merge(captured_by(attribute.g(), types));
    for (const auto& graph : attribute.graphs()) names.merge(captured_by(graph, types));
  }
  return names;
}

NameSet captured_by(const onnx::GraphProto& graph, NameSet& types) {
  NameSet used;
  for (const auto& output : graph.output()) used.insert(checked_text(output.name()));
  for (const auto& node : graph.node()) {
    types.insert(type_of(node));
    for (const std::string& input : present(node.input())) used.insert(input);
    used.merge(captured_by(node, types));
  }
  for (const auto& input : graph.input()) used.erase(input.name());
  for (const auto& tensor : graph.initializer()) used.erase(tensor.name());
  for (const auto& tensor : graph.sparse_initializer()) used.erase(tensor.values().name());
  for (const auto& node : graph.node()) {
    for (const std::string& output : node.output()) used.erase(output);
  }
  return used;
}

NodeOutline outline_of(const onnx::NodeProto& source, std::size_t position) {
  NodeOutline node{position, checked_text(type_of(source)), checked_text(source.name()),
                   present(source.input()), present(source.output())};
  const NameSet captured = captured_by(source, node.inner_types);
  node.captured.assign(captured.begin(), captured.end());
  node.inputs.insert(node.inputs.end(), captured.begin(), captured.end());
  return node;
}

// Empty if it is not known.
std::vector<std::int64_t> known_shape(const Outline& outline, const std::string& tensor) {
  if (outline.stored_shapes.contains(tensor)) return outline.stored_shapes.at(tensor);
  return outline.declaration_of(tensor).shape.value_or(std::vector<std::int64_t>());
}

void capture(const onnx::GraphProto& graph, const Outline& outer, Outline& outline) {
  NameSet types;
  for (const std::string& tensor : captured_by(graph, types)) {
    outline.captured.push_back(tensor);
    if (outer.element_types.contains(tensor)) {
      outline.element_types[tensor] = outer.element_types.at(tensor);
    }
    if (outer.stored_shapes.contains(tensor)) {
      outline.declarations[tensor].shape = outer.stored_shapes.at(tensor);
      outline.declarations[tensor].dimension_names.clear();
    }
  }
}

void read_declarations(const onnx::GraphProto& graph, Outline& outline) {
  for (const auto* list : {&graph.value_info(), &graph.output(), &graph.input()}) {
    for (const auto& value : *list) {
      if (value.has_type()) outline.declarations[value.name()] = declare(value.type());
    }
  }
  const auto add_initializer = [&](const std::string& name, const Declaration& declaration) {
    if (!outline.initializers.insert(checked_text(name)).second) {
      damaged("tensor '" + name + "' is defined twice");
    }
    outline.declarations[name] = declaration;
  };
  for (const auto& tensor : graph.initializer()) {
    add_initializer(tensor.name(), declare_tensor(tensor.data_type(), tensor.dims_size()));
  }
  for (const auto& tensor : graph.sparse_initializer()) {
    add_initializer(tensor.values().name(), {.obstacle = "Winnow has no sparse tensors"});
  }
}

// A cast counts as a declaration of its output.
void declare_cast(const onnx::NodeProto& node, Outline& outline) {
  if (node.op_type() != "Cast" || node.output_size() != 1) return;
  for (const auto& attribute : node.attribute()) {
    if (attribute.name() != "to") continue;
    outline.declarations.emplace(node.output(0), declare_tensor(attribute.i(), 0));
  }
}

// So does a QuantizeLinear, since that is where a quantised model is cut.
void declare_quantized(Outline& outline) {
  for (const NodeOutline& node : outline.nodes) {
    if (node.type != "QuantizeLinear" || node.outputs.empty()) continue;
    const std::string& output = node.outputs[0];
    outline.declarations.emplace(output, Declaration{.dtype = outline.element_type_of(output)});
  }
}

Outline read_outline(const onnx::GraphProto& graph, const Outline* outer) {
  Outline outline;
  read_declarations(graph, outline);
  if (outer != nullptr) capture(graph, *outer, outline);
  for (const auto& input : graph.input()) {
    if (outline.initializers.contains(input.name())) continue;
    outline.inputs.push_back(checked_text(input.name()));
  }
  for (const auto& output : graph.output()) outline.outputs.push_back(checked_text(output.name()));
  for (const auto& node : graph.node()) {
    outline.nodes.push_back(outline_of(node, outline.nodes.size()));
    declare_cast(node, outline);
  }
  outline.put_in_order();
  infer_types(graph, outline);
  declare_quantized(outline);
  return outline;
}

Attribute read_attribute(const onnx::AttributeProto& attribute, const std::filesystem::path& folder,
                         Storage& storage) {
  const std::string& name = checked_text(attribute.name());
  switch (attribute.type()) {
    case onnx::AttributeProto::INT:
      return {name, attribute.i()};
    case onnx::AttributeProto::FLOAT:
      return {name, attribute.f()};
    case onnx::AttributeProto::STRING:
      return {name, checked_text(attribute.s())};
    case onnx::AttributeProto::INTS:
      return {name, std::vector<std::int64_t>(attribute.ints().begin(), attribute.ints().end())};
    case onnx::AttributeProto::FLOATS:
      return {name, std::vector<double>(attribute.floats().begin(), attribute.floats().end())};
    case onnx::AttributeProto::TENSOR:
      return {name, read_tensor(attribute.t(), folder, storage)};
    default:
      throw Error(WINNOW_UNSUPPORTED, "attribute '" + name + "' is not supported");
  }
}

}  // namespace

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

std::string type_of(const onnx::NodeProto& node) {
  return is_default_domain(node.domain()) ? node.op_type() : node.domain() + "." + node.op_type();
}

GraphReader::GraphReader(const onnx::GraphProto& graph, std::filesystem::path folder,
                         std::int64_t opset, const Outline* outer)
    : graph_(graph),
      folder_(std::move(folder)),
      opset_(opset),
      outline_(read_outline(graph, outer)) {
  for (const auto& tensor : graph.initializer()) stored_[tensor.name()] = &tensor;
  for (const NodeOutline& node : outline_.nodes) {
    const onnx::NodeProto& source = source_of(node);
    if (node.type != "Constant" || node.outputs.size() != 1) continue;
    if (source.attribute_size() == 1 && source.attribute(0).has_t()) {
      stored_[node.outputs[0]] = &source.attribute(0).t();
    }
  }
  for (const auto& [name, tensor] : stored_) {
    outline_.stored_shapes[name].assign(tensor->dims().begin(), tensor->dims().end());
  }
}

const onnx::NodeProto& GraphReader::source_of(const NodeOutline& outline) const {
  return graph_.node(static_cast<int>(outline.position));
}

Node GraphReader::node(const NodeOutline& outline, Storage& storage) const {
  const onnx::NodeProto& source = source_of(outline);
  Node node{outline.type, outline.name, opset_, Names(source.input().begin(), source.input().end()),
            Names(source.output().begin(), source.output().end())};
  const Names subgraphs = subgraph_attributes(node.type);
  for (const auto& attribute : source.attribute()) {
    if (std::ranges::count(subgraphs, attribute.name()) > 0) continue;
    node.attributes.push_back(read_attribute(attribute, folder_, storage));
  }
  if (!node.inputs.empty()) node.first_input_type = outline_.element_type_of(node.inputs[0]);
  if (!node.inputs.empty()) node.first_input_shape = known_shape(outline_, node.inputs[0]);
  if (node.inputs.size() > 1) node.second_input_shape = known_shape(outline_, node.inputs[1]);
  return node;
}

Tensor GraphReader::stored(const std::string& name, Storage& storage) const {
  try {
    return read_tensor(*stored_.at(name), folder_, storage);
  } catch (const Error& error) {
    throw Error(error.status(), "initialiser '" + name + "': " + error.what());
  }
}

std::unique_ptr<GraphSource> GraphReader::subgraph(const NodeOutline& outline,
                                                   const std::string& attribute) const {
  for (const auto& candidate : source_of(outline).attribute()) {
    if (candidate.name() != attribute || !candidate.has_g()) continue;
    return std::make_unique<GraphReader>(candidate.g(), folder_, opset_, &outline_);
  }
  throw Error(WINNOW_UNSUPPORTED, "it has no " + attribute);
}

}  // namespace winnow::from_onnx
