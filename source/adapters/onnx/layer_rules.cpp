#include "layer_rules.hpp"

#include <numeric>

namespace winnow::from_onnx {
namespace {

using Integers = std::vector<std::int64_t>;

bool all_are(const Integers& values, std::int64_t wanted) {
  return std::ranges::all_of(values, [&](std::int64_t value) { return value == wanted; });
}

Integers axes_from(std::int64_t first, std::size_t count) {
  Integers axes(count);
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

// Gives the bias, or "" if there is none.
std::string take_bias(Draft& node) {
  if (node.inputs.size() == 2) node.inputs.emplace_back();
  node.expect_counts(3, 1);
  return node.inputs[2];
}

// Gives the number of spatial axes.
std::size_t check_pointwise(Draft& node) {
  Integers kernel = node.take_integers("kernel_shape");
  if (kernel.empty() && node.second_input_shape.size() > 2) {
    kernel.assign(node.second_input_shape.begin() + 2, node.second_input_shape.end());
  }
  if (kernel.empty() || kernel.size() + 2 > WINNOW_MAX_RANK || !all_are(kernel, 1) ||
      !all_are(node.take_integers("strides"), 1) || !all_are(node.take_integers("pads"), 0) ||
      node.take_integer("group", 1) != 1) {
    refuse("only a 1 x 1 kernel without strides, padding or groups is supported");
  }
  return kernel.size();
}

// From opset 29 on, a Gemm's first input may be a vector or a stack of matrices.
std::size_t rank_of_a(const Draft& node) {
  if (node.opset < 29) return 2;
  if (node.first_input_shape.empty()) refuse("transA needs the rank of A; declare it in the model");
  return node.first_input_shape.size();
}

std::string transposed(Draft& node, const std::string& tensor, std::size_t rank) {
  if (rank < 2) return tensor;
  Integers order = axes_from(0, rank);
  std::swap(order[rank - 2], order[rank - 1]);
  return node.step("transposed", "Transpose", {tensor}, {{"perm", order}});
}

std::string scaled(Draft& node, const std::string& tensor, const char* attribute, double factor) {
  if (factor == 1) return tensor;
  return node.step("scaled", "Mul", {tensor, node.new_number(attribute, factor)});
}

void add_asymmetric(Draft& node, const std::string& x, const std::string& scales,
                    const std::string& y, const char* nearest_mode) {
  std::vector<Attribute> attributes = node.attributes;
  attributes.emplace_back("coordinate_transformation_mode", "asymmetric");
  attributes.emplace_back("nearest_mode", nearest_mode);
  node.add("Resize", {x, "", scales}, {y}, attributes);
}

// Opset 10 leaves the nearest element open. ONNX Runtime rounds up along the axes that shrink, and
// down along the others.
void first_resize(Draft& node, const std::string& mode) {
  node.expect_counts(2, 1);
  std::string x = node.inputs[0];
  std::string scales = node.inputs[1];
  if (mode == "nearest") {
    const std::string one = node.new_scalar("one", WINNOW_FLOAT32, 1.0F);
    x = node.new_tensor("shrunk");
    add_asymmetric(node, node.inputs[0], node.step("down", "Min", {scales, one}), x, "ceil");
    scales = node.step("up", "Max", {scales, one});
  }
  add_asymmetric(node, x, scales, node.outputs[0], "floor");
}

}  // namespace

// The channels move next to the last axis, so the other spatial axes act as a stack of matrices and
// no shape has to be computed.
void convolution(Draft& node) {
  const std::string bias = take_bias(node);
  const std::size_t spatial = check_pointwise(node);
  Integers there = axes_from(0, spatial + 2);
  Integers back = there;
  std::rotate(there.begin() + 1, there.begin() + 2, there.end() - 1);
  std::rotate(back.begin() + 1, back.end() - 2, back.end() - 1);
  const std::string weights =
      node.step("weights", "Squeeze", {node.inputs[1]}, {{"axes", axes_from(2, spatial)}});
  const std::string columns =
      node.step("columns", "Transpose", {node.inputs[0]}, {{"perm", there}});
  std::string y = node.step("product", "MatMul", {weights, columns});
  if (!bias.empty()) {
    y = node.step("sum", "Add", {y, node.step("bias", "Unsqueeze", {bias}, {{"axes", {1}}})});
  }
  node.add("Transpose", {y}, node.outputs, {{"perm", back}});
}

void gemm(Draft& node) {
  const std::string bias = take_bias(node);
  std::string a = node.inputs[0];
  std::string b = node.inputs[1];
  if (node.take_integer("transA", 0) != 0) a = transposed(node, a, rank_of_a(node));
  if (node.take_integer("transB", 0) != 0) b = transposed(node, b, 2);
  std::string y = node.step("product", "MatMul", {a, b});
  y = scaled(node, y, "alpha", node.take_real("alpha", 1));
  const double beta = node.take_real("beta", 1);
  if (bias.empty() || beta == 0) return node.add("Identity", {y}, node.outputs);
  node.add("Add", {y, scaled(node, bias, "beta", beta)}, node.outputs);
}

// A line whose norm is 0 gives zeros.
void lp_normalization(Draft& node) {
  node.expect_counts(1, 1);
  const std::int64_t order = node.take_integer("p", 2);
  if (order != 1 && order != 2) refuse("p must be 1 or 2");
  const std::string norm = node.step("norm", order == 1 ? "ReduceL1" : "ReduceL2", node.inputs,
                                     {{"axes", {node.take_integer("axis", -1)}}});
  const std::string is_zero = node.step("is_zero", "Equal", {norm, node.new_number("zero", 0)});
  const std::string quotient = node.step("quotient", "Div", {node.inputs[0], norm});
  node.add("Where", {is_zero, norm, quotient}, node.outputs);
}

void max_pool(Draft& node) {
  const Integers kernel = node.take_integers("kernel_shape");
  if (kernel.size() != 2) refuse("only a window of two axes is supported");
  node.set({"kernel_shape", kernel});
  const std::string padding = node.take_text("auto_pad", "NOTSET");
  if (padding == "SAME_UPPER") {
    node.set({"auto_pad", "same_upper"});
  } else if (padding == "SAME_LOWER") {
    node.set({"auto_pad", "same_lower"});
  } else if (padding == "VALID") {
    node.take("pads");
  } else if (padding != "NOTSET") {
    refuse("auto_pad '" + padding + "' is not supported");
  }
  node.add_itself();
}

// `cubic_coeff_a` and `exclude_outside` matter only to cubic and antialiased resizes.
void resize(Draft& node) {
  const std::string mode = node.take_text("mode", "nearest");
  if (mode == "cubic") refuse("the cubic mode is not supported");
  if (node.take_integer("antialias", 0) != 0) refuse("antialias is not supported");
  node.take("cubic_coeff_a");
  node.take("exclude_outside");
  node.set({"mode", mode});
  if (node.opset < 11) return first_resize(node, mode);
  node.add_itself();
}

// Before opset 9 the scales are an attribute, which Winnow's Resize has too.
void upsample(Draft& node) {
  node.expect_counts(node.opset < 9 ? 1 : 2, 1);
  node.inputs.resize(2);
  add_asymmetric(node, node.inputs[0], node.inputs[1], node.outputs[0], "floor");
}

}  // namespace winnow::from_onnx
