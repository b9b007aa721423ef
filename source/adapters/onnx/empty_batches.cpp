#include "empty_batches.hpp"

#include <algorithm>

namespace winnow::from_onnx {
namespace {

bool is_search(const std::string& type) { return type == "ArgMax" || type == "ArgMin"; }

// The value of the node's attribute of one of these names, if that is one int64.
std::optional<std::int64_t> single_integer(const Node& node, const NameSet& names) {
  for (const Attribute& attribute : node.attributes) {
    const winnow_attribute value = attribute.get();
    if (!names.contains(value.name)) continue;
    if (value.kind == WINNOW_ATTRIBUTE_INT) return value.integer;
    if (value.kind == WINNOW_ATTRIBUTE_INTS && value.count == 1) {
      return *static_cast<const std::int64_t*>(value.data);
    }
    if (value.kind != WINNOW_ATTRIBUTE_TENSOR) continue;
    const Tensor tensor(*static_cast<const winnow_tensor*>(value.data));
    if (tensor.dtype() == WINNOW_INT64 && tensor.size() == 1) return *tensor.data<std::int64_t>();
  }
  return std::nullopt;
}

std::optional<std::int64_t> constant_integer(const GraphSource& source, const std::string& tensor) {
  const Outline& model = source.outline();
  Storage storage;
  Node constant;
  if (model.initializers.contains(tensor)) {
    constant.attributes.emplace_back("value", source.stored(tensor, storage));
  } else if (model.producers.contains(tensor)) {
    const NodeOutline& producer = model.nodes[model.producers.at(tensor)];
    if (producer.type == "Constant") constant = source.node(producer, storage);
  }
  return single_integer(constant, {"value", "value_int", "value_ints"});
}

// False if the declared shape rules out that both the axis and another one are empty.
bool needs_view(const Declaration& declaration, std::int64_t axis) {
  if (!declaration.shape) return true;
  const std::vector<std::int64_t>& shape = *declaration.shape;
  const std::int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank) return false;
  const auto may_be_empty = [](std::int64_t length) { return length <= 0; };
  return may_be_empty(shape[static_cast<std::size_t>(axis < 0 ? axis + rank : axis)]) &&
         std::ranges::count_if(shape, may_be_empty) > 1;
}

std::string add_view(const Node& search, std::int64_t axis, Translator& translator) {
  const std::string& x = search.inputs[0];
  const auto add = [&](const char* role, const char* type, const Names& inputs,
                       const std::vector<Attribute>& attributes = {}) {
    std::string output = translator.new_tensor(x + "/" + role);
    translator.add({type, search.name, kNewestOpset, inputs, {output}, attributes});
    return output;
  };
  const std::string place = add("axis", "Constant", {}, {{"value_ints", {axis}}});
  const std::string one = add("one", "Constant", {}, {{"value_ints", {1}}});
  const std::string shape = add("shape", "Shape", {x});
  const std::string batch = add("batch", "ScatterElements", {shape, place, one});
  const std::string shortest = add("shortest", "ReduceMin", {batch});
  const std::string is_empty = add("is_empty", "Less", {shortest, one});
  const std::string chosen = add("chosen", "Where", {is_empty, batch, shape});
  return add("lines", "Reshape", {x, chosen}, {{"allowzero", 1}});
}

}  // namespace

EmptyBatches::EmptyBatches(const GraphSource& source, const Part& part) : source_(source) {
  const Outline& model = source.outline();
  for (const std::size_t index : part.nodes) {
    if (!is_search(model.nodes[index].type)) continue;
    Storage storage;
    const std::optional<Lines> lines = lines_of(source.node(model.nodes[index], storage));
    if (lines && needs_view(model.declaration_of(lines->first), lines->second)) views_[*lines];
  }
}

// A ReduceMax or ReduceMin of the same lines reads the view too, or it could not merge with the
// search. Its result is empty wherever the view differs from the tensor.
void EmptyBatches::redirect(Node& node, Translator& translator) {
  if (views_.empty()) return;
  const std::optional<Lines> lines = lines_of(node);
  if (!lines || !views_.contains(*lines)) return;
  std::string& view = views_[*lines];
  if (view.empty()) view = add_view(node, lines->second, translator);
  node.inputs[0] = view;
}

std::optional<EmptyBatches::Lines> EmptyBatches::lines_of(const Node& node) {
  if (node.inputs.empty()) return std::nullopt;
  std::optional<std::int64_t> axis;
  if (is_search(node.type)) {
    axis = single_integer(node, {"axis"}).value_or(0);
  } else if (node.type == "ReduceMax" || node.type == "ReduceMin") {
    axis = single_integer(node, {"axes"});
    if (node.inputs.size() > 1 && !node.inputs[1].empty()) {
      const auto [entry, is_new] = constant_axes_.try_emplace(node.inputs[1]);
      if (is_new) entry->second = constant_integer(source_, node.inputs[1]);
      axis = entry->second;
    }
  }
  if (!axis) return std::nullopt;
  return Lines{node.inputs[0], *axis};
}

}  // namespace winnow::from_onnx
