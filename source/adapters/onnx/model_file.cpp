// Parsing a model, and reading its outline and its nodes.
#include "model_file.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "type_inference.hpp"

namespace winnow::from_onnx {
namespace {

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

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

// Its inputs, and the outer tensors that its subgraphs use. The parser bounds the nesting.
Names tensors_read_by(const onnx::NodeProto& node) {
  Names names = present(node.input());
  const auto add_captured = [&](const onnx::GraphProto& graph) {
    NameSet local;
    Names used;
    for (const auto& input : graph.input()) local.insert(input.name());
    for (const auto& tensor : graph.initializer()) local.insert(tensor.name());
    for (const auto& tensor : graph.sparse_initializer()) local.insert(tensor.values().name());
    for (const auto& output : graph.output()) used.push_back(output.name());
    for (const auto& inner : graph.node()) {
      local.insert(inner.output().begin(), inner.output().end());
      for (const std::string& name : tensors_read_by(inner)) used.push_back(name);
    }
    for (const std::string& name : used) {
      if (!local.contains(name)) names.push_back(name);
    }
  };
  for (const auto& attribute : node.attribute()) {
    add_captured(attribute.g());
    for (const auto& graph : attribute.graphs()) add_captured(graph);
  }
  return names;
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

Outline read_outline(const onnx::GraphProto& graph) {
  Outline outline;
  read_declarations(graph, outline);
  for (const auto& input : graph.input()) {
    if (outline.initializers.contains(input.name())) continue;
    outline.inputs.push_back(checked_text(input.name()));
  }
  for (const auto& output : graph.output()) outline.outputs.push_back(checked_text(output.name()));
  for (const auto& node : graph.node()) {
    const std::string prefix = is_default_domain(node.domain()) ? "" : node.domain() + ".";
    outline.nodes.push_back({outline.nodes.size(), checked_text(prefix + node.op_type()),
                             checked_text(node.name()), tensors_read_by(node),
                             present(node.output())});
    declare_cast(node, outline);
  }
  outline.put_in_order();
  infer_types(graph, outline);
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

bool becomes_node(const onnx::NodeProto& node) { return node.op_type() != "Constant"; }

void check_node_count(std::ptrdiff_t count) {
  if (static_cast<std::size_t>(count) <= kNodeLimit) return;
  throw Error(WINNOW_LIMIT_EXCEEDED, std::to_string(count) + " nodes exceed the node limit of " +
                                         std::to_string(kNodeLimit));
}

// A tensor that is damaged, or too large by itself, is refused by name when it is read.
std::uint64_t counted_size(const onnx::TensorProto& tensor) {
  try {
    const std::uint64_t size = byte_size(tensor).value_or(0);
    return size <= kGraphSizeLimit ? size : 0;
  } catch (const Error&) {
    return 0;
  }
}

}  // namespace

ModelFile::ModelFile(std::span<const std::byte> bytes, std::filesystem::path folder, bool is_cut)
    : model_(std::make_unique<onnx::ModelProto>()), folder_(std::move(folder)) {
  if (bytes.size() > kModelSizeLimit) {
    throw Error(WINNOW_LIMIT_EXCEEDED, "it exceeds the limit of 2 GiB for an ONNX file");
  }
  if (!model_->ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    damaged("not an ONNX model, or one that is damaged or cut short");
  }
  // A file that is cut between two fields still parses.
  if (!model_->has_graph()) damaged("not an ONNX model, or one cut short: it has no graph");
  if (model_->opset_import().empty()) damaged("the model names no opset; it may be cut short");
  if (model_->graph().output().empty()) damaged("the model has no outputs");
  for (const auto& opset : model_->opset_import()) {
    if (is_default_domain(opset.domain())) opset_ = opset.version();
  }
  if (!is_cut) check_node_count(std::ranges::count_if(model_->graph().node(), becomes_node));
  outline_ = read_outline(model_->graph());
  for (const auto& tensor : model_->graph().initializer()) initializers_[tensor.name()] = &tensor;
}

ModelFile::~ModelFile() = default;

Node ModelFile::node(const NodeOutline& outline, Storage& storage) const {
  const onnx::NodeProto& source = model_->graph().node(static_cast<int>(outline.position));
  Node node{outline.type, outline.name, opset_, Names(source.input().begin(), source.input().end()),
            Names(source.output().begin(), source.output().end())};
  for (const auto& attribute : source.attribute()) {
    node.attributes.push_back(read_attribute(attribute, folder_, storage));
  }
  if (!node.inputs.empty() && outline_.element_types.contains(node.inputs[0])) {
    node.first_input_type = outline_.element_types.at(node.inputs[0]);
  }
  return node;
}

void ModelFile::check_limits(const Part& part) const {
  std::ptrdiff_t count = 0;
  std::uint64_t bytes = 0;
  for (const std::size_t index : part.nodes) {
    const auto& node = model_->graph().node(static_cast<int>(outline_.nodes[index].position));
    count += becomes_node(node) ? 1 : 0;
    for (const auto& attribute : node.attribute()) bytes += counted_size(attribute.t());
  }
  for (const std::string& name : part.initializers) {
    if (initializers_.contains(name)) bytes += counted_size(*initializers_.at(name));
  }
  check_node_count(count);
  check_graph_size(bytes);
}

Tensor ModelFile::initializer(const std::string& name, Storage& storage) const {
  try {
    return read_tensor(*initializers_.at(name), folder_, storage);
  } catch (const Error& error) {
    throw Error(error.status(), "initialiser '" + name + "': " + error.what());
  }
}

}  // namespace winnow::from_onnx
