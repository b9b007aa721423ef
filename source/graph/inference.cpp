#include "graph/inference.hpp"

#include "core/stored_tensor.hpp"
#include "graph/evaluation.hpp"

namespace winnow::internal::ir {
namespace {

using Tag = schema::Parameters;

template <class Test>
bool all_inputs(const Node& node, const Test& test) {
  for (size_t port = 0; port < node.inputs.size(); ++port) {
    if (const Value* input = node.input(port); input != nullptr && !test(*input, port))
      return false;
  }
  return true;
}

Shape unknown_shape(int64_t rank) {
  Shape shape;
  while (shape.rank() < rank) shape.append(WINNOW_UNKNOWN);
  return shape;
}

void set_layout(Value& value, DType dtype, const Shape& shape) {
  value.dtype = dtype;
  value.has_rank = true;
  value.shape = shape;
}

// Resizes the node as if each unknown dimension had this length.
bool resize_with(Evaluation& evaluation, const Node& node, int64_t length) {
  for (size_t port = 0; port < node.inputs.size(); ++port) {
    const Value* input = node.input(port);
    if (input == nullptr) continue;
    Shape shape = input->shape;
    int64_t size = element_size(input->dtype);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      if (shape[axis] == WINNOW_UNKNOWN) shape[axis] = length;
      if (multiply_overflows(size, std::max<int64_t>(shape[axis], 1), size)) return false;
    }
    evaluation.inputs()[port] = dense_tensor(input->data, input->dtype, shape);
  }
  return evaluation.resize();
}

void infer_static(Graph& graph, Node& node) {
  Evaluation evaluation(node, graph.allocator());
  node.is_checked = resize_with(evaluation, node, 0);
  if (!node.is_checked) return;
  for (size_t port = 0; port < node.outputs.size(); ++port) {
    const Tensor& output = evaluation.outputs()[port];
    set_layout(*node.outputs[port], output.dtype, output.shape);
    node.outputs[port]->is_fixed |= node.traits().reads_only_shapes;
  }
  const bool has_data =
      node.traits().reads_only_shapes ||
      all_inputs(node, [](const Value& input, size_t) { return input.is_constant; });
  if (!has_data || !evaluation.execute()) return;
  for (size_t port = 0; port < node.outputs.size(); ++port) {
    graph.replace(node.outputs[port], graph.constant(evaluation.outputs()[port]));
  }
}

// An output's dimensions never shrink as the inputs' grow, unless they shrink to 0. So one that is
// the same, and not 0, for empty and for long inputs is the same for all.
void infer_by_probing(Graph& graph, Node& node) {
  constexpr int64_t kLong = 5040;  // divisible by much, so that most reshapes succeed
  // The lengths decide which axes a Squeeze without a list removes.
  if (const auto* squeeze = node.op->op_as_Squeeze()) {
    const Value* axes = node.input(1);
    if (axes != nullptr ? axes->shape.count() == 0 : span_of(squeeze->axes()).empty()) return;
  }
  Evaluation least(node, graph.allocator());
  Evaluation most(node, graph.allocator());
  const bool has_most = resize_with(most, node, kLong);
  const bool has_least = resize_with(least, node, 0);
  if (!has_most && !has_least && !resize_with(least, node, 1)) return;
  for (size_t port = 0; port < node.outputs.size(); ++port) {
    const Tensor& output = (has_most ? most : least).outputs()[port];
    Shape shape = unknown_shape(output.rank());
    for (int axis = 0; axis < shape.rank() && has_most && has_least; ++axis) {
      const int64_t length = output.shape[axis];
      if (length != 0 && length == least.outputs()[port].shape[axis]) shape[axis] = length;
    }
    set_layout(*node.outputs[port], output.dtype, shape);
  }
}

// The length of a list whose elements are not known, or -1.
int64_t length_of(const Value* list) {
  const bool is_known = list != nullptr && list->is_static() && list->rank() == 1;
  return is_known && list->shape[0] <= kMaxRank ? list->shape[0] : -1;
}

// Only the axes that a Slice names can change.
Shape shape_after_slice(const Node& node) {
  Shape shape = node.input(0)->shape;
  const Value* axes = node.input(3);
  if (length_of(axes) < 0 || !axes->is_constant) return unknown_shape(shape.rank());
  for (int64_t i = 0; i < axes->shape[0]; ++i) {
    const int64_t axis = load_integer(axes->dtype, axes->tensor().element(i));
    if (axis < -shape.rank() || axis >= shape.rank()) return unknown_shape(shape.rank());
    shape[static_cast<int>(axis < 0 ? axis + shape.rank() : axis)] = WINNOW_UNKNOWN;
  }
  return shape;
}

// For a node that can't be resized yet, because a run computes a value that sets its shape.
void infer_rank(Node& node) {
  const Value* x = node.input(0);
  if (x == nullptr) return;
  Value& output = *node.outputs[0];
  const int64_t listed = length_of(node.input(1));
  switch (node.tag()) {
    case Tag::Slice:
      return set_layout(output, x->dtype, shape_after_slice(node));
    case Tag::Reshape:
      if (listed >= 0) set_layout(output, x->dtype, unknown_shape(listed));
      return;
    case Tag::Expand:
      if (listed < 0) return;
      return set_layout(output, x->dtype, unknown_shape(std::max<int64_t>(listed, x->rank())));
    case Tag::TopK:
      if (x->rank() == 0) return;
      if (node.op->op_as_TopK()->index_type() == schema::IndexType::int64) {
        set_layout(*node.outputs[1], WINNOW_INT64, unknown_shape(x->rank()));
      }
      [[fallthrough]];
    case Tag::Pad:
    case Tag::Tile:
      return set_layout(output, x->dtype, unknown_shape(x->rank()));
    default:
      return;
  }
}

}  // namespace

void declare(Value& input, const winnow_tensor_info& declaration) {
  if (declaration.optional != 0) return;
  input.dtype = declaration.dtype;
  input.has_rank = declaration.rank != WINNOW_UNKNOWN;
  if (!input.has_rank) return;
  input.shape = Shape(std::span(declaration.shape, static_cast<size_t>(declaration.rank)));
}

void make_constant(Value& value, const Tensor& tensor) {
  set_layout(value, tensor.dtype, tensor.shape);
  value.is_constant = value.is_fixed = true;
  value.data = tensor.data;
}

void infer(Graph& graph, Node& node) {
  if (!node.creator->is_pure()) return;
  const bool is_fixed = all_inputs(node, [](const Value& input, size_t) { return input.is_fixed; });
  for (Value* output : node.outputs) output->is_fixed = is_fixed;
  const auto can_resize = [&](const Value& input, size_t port) {
    return input.is_constant ||
           (node.creator->input_port(port).flags & WINNOW_PORT_SETS_SHAPE) == 0;
  };
  if (!all_inputs(node, [](const Value& input, size_t) { return input.has_type_and_rank(); }))
    return;
  if (!all_inputs(node, can_resize)) return infer_rank(node);
  if (all_inputs(node, [](const Value& input, size_t) { return input.is_static(); })) {
    infer_static(graph, node);
  } else {
    infer_by_probing(graph, node);
  }
}

}  // namespace winnow::internal::ir
