#include "model/type_inference.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>

#include "model/graph_reader.hpp"
#include "model/signatures.hpp"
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
  // A subgraph's sets start from what `outer` knows.
  explicit TypeSets(TypeSets* outer = nullptr) : outer_(outer) {}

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

  // The tensor is this graph's own, whatever an outer one of that name is.
  void define(const std::string& tensor) { members_[tensor]; }

 private:
  struct Member {
    Member* parent = nullptr;
    Fact fact;
  };

  Member& root_of(const std::string& tensor) {
    const auto [entry, is_new] = members_.try_emplace(tensor);
    Member* member = &entry->second;
    if (is_new && outer_ != nullptr) member->fact = outer_->fact_of(tensor);
    for (; member->parent != nullptr; member = member->parent) {
      if (member->parent->parent != nullptr) member->parent = member->parent->parent;
    }
    return *member;
  }

  TypeSets* outer_;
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

void apply_node(const onnx::NodeProto& node, TypeSets& sets);

// Declarations of computed tensors come last, since tools that edit a model leave stale ones.
void apply_declarations(const onnx::GraphProto& graph, TypeSets& sets) {
  for (const auto* list : {&graph.output(), &graph.value_info()}) {
    for (const auto& value : *list) sets.learn(value.name(), fact_of_value(value));
  }
}

void apply_subgraph(const onnx::NodeProto& node, bool is_loop, const onnx::GraphProto& graph,
                    TypeSets& outer) {
  TypeSets sets(&outer);
  for (const auto& inner : graph.node()) {
    for (const std::string& output : inner.output()) sets.define(output);
  }
  for (const auto& tensor : graph.initializer()) {
    sets.define(tensor.name());
    sets.learn(tensor.name(), {tensor.data_type()});
  }
  for (int i = 0; i < graph.input_size(); ++i) {
    const std::string& input = graph.input(i).name();
    sets.define(input);
    sets.learn(input, fact_of_value(graph.input(i)));
    if (is_loop && i < 2) sets.learn(input, fact_of_letter(i == 0 ? 'i' : 'b'));
    if (is_loop && i >= 2 && i < node.input_size()) sets.learn(input, outer.fact_of(node.input(i)));
  }
  for (const auto& inner : graph.node()) apply_node(inner, sets);
  apply_declarations(graph, sets);
  // Its outputs have the types of its node's, but a Loop's body gives its condition first.
  const int first = is_loop ? 1 : 0;
  for (int i = 0; i < std::min(node.output_size(), graph.output_size() - first); ++i) {
    outer.learn(node.output(i), sets.fact_of(graph.output(first + i).name()));
  }
}

void apply_node(const onnx::NodeProto& node, TypeSets& sets) {
  const std::string type = type_of(node);
  apply_signature(node, type, sets);
  if (type != "If" && type != "Loop" && type != "Scan") return;
  for (const auto& attribute : node.attribute()) {
    apply_subgraph(node, type == "Loop", attribute.g(), sets);
  }
}

TypeSets gather_facts(const onnx::GraphProto& graph, const Outline& outline) {
  TypeSets sets;
  for (const auto& [tensor, dtype] : outline.element_types) {
    sets.learn(tensor, {element_of_dtype(dtype), true});
  }
  for (const auto& tensor : graph.initializer()) sets.learn(tensor.name(), {tensor.data_type()});
  for (const auto& input : graph.input()) {
    // The caller chooses the type of an input that has none.
    sets.learn(input.name(), input.has_type() ? fact_of_value(input) : Fact{.is_supported = true});
  }
  for (const NodeOutline& node : outline.nodes) {
    apply_node(graph.node(static_cast<int>(node.position)), sets);
  }
  apply_declarations(graph, sets);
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
