#include "type_inference.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "signatures.hpp"
#include "translation.hpp"

namespace winnow::from_onnx {
namespace {

using Proto = onnx::TensorProto;
using Tensors = google::protobuf::RepeatedPtrField<std::string>;

// What is known of a type.
struct Fact {
  std::int64_t element_type = Proto::UNDEFINED;
  // True if Winnow has every type that it could be.
  bool is_supported = false;
};

// Disjoint sets of tensors that share a type, so that a fact travels against the edges too.
class TypeSets {
 public:
  // Where a model contradicts itself, the earlier fact stands.
  void learn(const std::string& tensor, const Fact& fact) {
    Fact& known = root_of(tensor).fact;
    if (known.element_type == Proto::UNDEFINED) known.element_type = fact.element_type;
    known.is_supported |= fact.is_supported;
  }

  void unite(const std::string& first, const std::string& second) {
    Member& root = root_of(first);
    Member& other = root_of(second);
    if (&root == &other) return;
    other.parent = &root;
    learn(first, other.fact);
  }

  Fact fact_of(const std::string& tensor) { return root_of(tensor).fact; }

 private:
  struct Member {
    Member* parent = nullptr;
    Fact fact;
  };

  Member& root_of(const std::string& tensor) {
    Member* member = &members_[tensor];
    for (; member->parent != nullptr; member = member->parent) {
      if (member->parent->parent != nullptr) member->parent = member->parent->parent;
    }
    return *member;
  }

  std::map<std::string, Member> members_;
};

Fact fact_of_letter(char letter) {
  static const std::map<char, Proto::DataType> kFixed = {{'b', Proto::BOOL},  {'f', Proto::FLOAT},
                                                         {'i', Proto::INT64}, {'s', Proto::STRING},
                                                         {'u', Proto::UINT8}, {'w', Proto::INT32}};
  if (kFixed.contains(letter)) return {kFixed.at(letter)};
  return {.is_supported = letter == 'n' || letter == 'N'};
}

Fact fact_of_value(const onnx::ValueInfoProto& value) {
  return {value.type().tensor_type().elem_type()};
}

std::int64_t type_of_constant(const onnx::AttributeProto& value) {
  if (value.has_t()) return value.t().data_type();
  if (value.has_sparse_tensor()) return value.sparse_tensor().values().data_type();
  if (value.name().starts_with("value_float")) return Proto::FLOAT;
  if (value.name().starts_with("value_int")) return Proto::INT64;
  return value.name().starts_with("value_string") ? Proto::STRING : Proto::UNDEFINED;
}

// The type of the node's first output, if that does not follow from the signature's letters.
std::int64_t stated_type(const onnx::NodeProto& node, const std::string& type) {
  for (const auto& attribute : node.attribute()) {
    if (type == "Constant") return type_of_constant(attribute);
    if (attribute.name() != signature_of(type).type_attribute) continue;
    const std::int64_t stated = attribute.has_t() ? attribute.t().data_type() : attribute.i();
    if (stated != Proto::UNDEFINED) return stated;
  }
  const bool lacks_zero_point = node.input_size() < 3 || node.input(2).empty();
  return type == "QuantizeLinear" && lacks_zero_point ? Proto::UINT8 : Proto::UNDEFINED;
}

void apply_signature(const onnx::NodeProto& node, const std::string& type, TypeSets& sets) {
  std::map<char, std::string> first_with_letter;
  const auto apply = [&](const Tensors& tensors, std::string_view letters, int start) {
    for (int i = start; i < tensors.size(); ++i) {
      const std::string& tensor = tensors.Get(i);
      const char letter = letters[std::min(static_cast<std::size_t>(i), letters.size() - 1)];
      if (tensor.empty()) continue;
      sets.learn(tensor, fact_of_letter(letter));
      if (letter < 'A' || letter > 'Z') continue;
      sets.unite(first_with_letter.try_emplace(letter, tensor).first->second, tensor);
    }
  };
  const Signature signature = signature_of(type);
  const std::int64_t stated = stated_type(node, type);
  if (node.output_size() > 0) sets.learn(node.output(0), {stated});
  apply(node.input(), signature.inputs, 0);
  apply(node.output(), signature.outputs, stated == Proto::UNDEFINED ? 0 : 1);
}

// A subgraph's outputs have the types of its node's, but a Loop's body gives its condition first.
void apply_subgraphs(const onnx::NodeProto& node, const std::string& type, TypeSets& sets) {
  if (type != "If" && type != "Loop" && type != "Scan") return;
  const int first = type == "Loop" ? 1 : 0;
  for (const auto& attribute : node.attribute()) {
    const auto& results = attribute.g().output();
    for (int i = 0; i < std::min(node.output_size(), results.size() - first); ++i) {
      sets.learn(node.output(i), fact_of_value(results.Get(first + i)));
    }
  }
}

// Declarations of computed tensors come last, since tools that edit a model leave stale ones.
TypeSets gather_facts(const onnx::GraphProto& graph, const Outline& outline) {
  TypeSets sets;
  for (const auto& tensor : graph.initializer()) sets.learn(tensor.name(), {tensor.data_type()});
  for (const auto& input : graph.input()) {
    // The caller chooses the type of an input that has none.
    sets.learn(input.name(), input.has_type() ? fact_of_value(input) : Fact{.is_supported = true});
  }
  for (const NodeOutline& node : outline.nodes) {
    const onnx::NodeProto& source = graph.node(static_cast<int>(node.position));
    apply_signature(source, node.type, sets);
    apply_subgraphs(source, node.type, sets);
  }
  for (const auto* list : {&graph.output(), &graph.value_info()}) {
    for (const auto& value : *list) sets.learn(value.name(), fact_of_value(value));
  }
  return sets;
}

}  // namespace

void infer_types(const onnx::GraphProto& graph, Outline& outline) {
  TypeSets sets = gather_facts(graph, outline);
  const auto note = [&](const std::string& tensor) {
    const Fact fact = sets.fact_of(tensor);
    const winnow_dtype dtype = dtype_of_element(fact.element_type);
    if (dtype == WINNOW_NONE && fact.element_type != Proto::UNDEFINED) {
      outline.declarations[tensor].obstacle =
          "Winnow has no type " + element_name(fact.element_type);
    } else if (dtype != WINNOW_NONE || fact.is_supported) {
      outline.element_types[tensor] = dtype;
    }
  };
  for (const std::string& tensor : outline.inputs) note(tensor);
  for (const std::string& tensor : outline.initializers) note(tensor);
  for (const auto& [tensor, index] : outline.producers) note(tensor);
}

}  // namespace winnow::from_onnx
