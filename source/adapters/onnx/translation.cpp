// One rule for each ONNX operator. Most keep their name, inputs and attributes in Winnow.
#include "translation.hpp"

#include <algorithm>
#include <limits>

#include "draft.hpp"
#include "layer_rules.hpp"

namespace winnow::from_onnx {
namespace {

void unchanged(Draft& node) { node.add_itself(); }

void arg_extreme(Draft& node) {
  node.expect_counts(1, 1);
  node.set({"axis", node.take_integer("axis", 0)});
  node.set({"keepdims", node.take_integer("keepdims", 1) != 0});
  if (node.take_integer("select_last_index", 0) != 0) node.set({"tie", "last"});
  node.add_itself();
}

template <typename T>
void fill_in_bounds(Draft& node, T lowest, T greatest) {
  if (node.inputs.size() > 3 || node.outputs.size() != 1) return;
  node.inputs.resize(3);
  const winnow_dtype dtype = node.first_input_type;
  if (node.inputs[1].empty()) node.inputs[1] = node.new_scalar("min", dtype, lowest);
  if (node.inputs[2].empty()) node.inputs[2] = node.new_scalar("max", dtype, greatest);
}

// For the float attributes that opset 11 made into inputs. A null pointer skips an input.
void attributes_to_inputs(Draft& node, std::initializer_list<const char*> names) {
  node.expect_counts(1, 1);
  for (const char* name : names) {
    const std::optional<Attribute> value = name == nullptr ? std::nullopt : node.take(name);
    node.inputs.push_back(value ? node.new_number(name, value->get().real) : "");
  }
}

void pad(Draft& node) {
  if (node.opset < 11) attributes_to_inputs(node, {nullptr, "value"});
  node.add_itself();
}

// In ONNX a bound that is left out is the type's finite limit, which matters only to an infinity.
void clip(Draft& node) {
  if (node.opset < 11) attributes_to_inputs(node, {"min", "max"});
  using Float = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  const winnow_dtype dtype = node.first_input_type;
  if (dtype == WINNOW_FLOAT64) fill_in_bounds(node, Double::lowest(), Double::max());
  if (dtype == WINNOW_FLOAT32) fill_in_bounds(node, Float::lowest(), Float::max());
  if (dtype == WINNOW_FLOAT16) fill_in_bounds<std::uint16_t>(node, 0xFBFF, 0x7BFF);
  if (dtype == WINNOW_BFLOAT16) fill_in_bounds<std::uint16_t>(node, 0xFF7F, 0x7F7F);
  node.add_itself();
}

// ONNX packs the two values as [off, on], and wraps negative indices from opset 11 on.
void one_hot(Draft& node) {
  node.expect_counts(3, 1);
  const std::string off = node.new_tensor("off");
  const std::string on = node.new_tensor("on");
  node.add("Split", {node.inputs[2]}, {off, on}, {{"split", {1, 1}}});
  node.inputs = {node.inputs[0], node.inputs[1], on, off};
  if (node.opset < 11) node.set({"negative", "off"});
  node.add_itself();
}

// Without its optional inputs, ONNX's operator keeps no box, and lets any overlap suppress.
void suppression(Draft& node) {
  node.set({"max_output", 0});
  node.set({"iou_threshold", 0.0});
  node.add_itself();
}

// Before opset 13, Softmax and its kin work on all axes from `axis` on, as if they were one.
void along_axis(Draft& node) {
  node.expect_counts(1, 1);
  if (node.opset >= 13) return node.add_itself();
  const std::int64_t axis = node.take_integer("axis", 1);
  if (axis == -1) return node.add_itself();
  const std::string shape = node.new_tensor("shape");
  const std::string rows = node.new_tensor("rows");
  const std::string result = node.new_tensor("result");
  node.add("Shape", node.inputs, {shape});
  node.add("Flatten", node.inputs, {rows}, {{"axis", axis}});
  node.add(node.type, {rows}, {result});
  node.add("Reshape", {result, shape}, node.outputs, {{"allowzero", true}});
}

void scatter(Draft& node) {
  node.type = "ScatterElements";
  node.add_itself();
}

void constant(Draft& node) {
  node.expect_counts(0, 1);
  if (node.attributes.size() != 1) refuse("it must have exactly one value");
  const winnow_attribute value = node.attributes[0].get();
  const auto count = static_cast<std::int64_t>(value.count);
  if (value.kind == WINNOW_ATTRIBUTE_TENSOR) {
    node.add_constant(Tensor(*static_cast<const winnow_tensor*>(value.data)));
  } else if (value.kind == WINNOW_ATTRIBUTE_INT) {
    node.add_constant(Tensor(&value.integer, {}));
  } else if (value.kind == WINNOW_ATTRIBUTE_INTS) {
    node.add_constant(Tensor(WINNOW_INT64, value.data, {count}));
  } else if (value.kind == WINNOW_ATTRIBUTE_FLOAT) {
    const auto real = static_cast<float>(value.real);
    node.add_constant(Tensor(&real, {}));
  } else {
    const auto* doubles = static_cast<const double*>(value.data);
    const std::vector<float> reals(doubles, doubles + count);
    node.add_constant(Tensor(reals.data(), {count}));
  }
}

const char* dtype_name_of(std::int64_t element_type) {
  const winnow_dtype dtype = dtype_of_element(element_type);
  if (dtype == WINNOW_NONE) refuse("Winnow has no type " + element_name(element_type));
  return winnow_dtype_name(dtype);
}

// `saturate` and `round_mode` concern only floats of 8 bits or fewer.
void cast(Draft& node) {
  node.take("saturate");
  node.take("round_mode");
  if (node.type == "Cast") node.set({"to", dtype_name_of(node.take_integer("to", 0))});
  node.add_itself();
}

void dequantize(Draft& node) {
  const std::int64_t element_type = node.take_integer("output_dtype", 0);
  if (element_type != 0) node.set({"output_dtype", dtype_name_of(element_type)});
  node.add_itself();
}

// Winnow divides in the scale's type, which is ONNX's default.
void quantize(Draft& node) {
  node.take("saturate");
  if (node.take_integer("precision", 0) != 0) refuse("attribute 'precision' is not supported");
  dequantize(node);
}

void bit_shift(Draft& node) {
  const std::string direction = node.take_text("direction", "");
  if (direction != "LEFT" && direction != "RIGHT") refuse("direction must be LEFT or RIGHT");
  node.set({"direction", direction == "LEFT" ? "left" : "right"});
  node.add_itself();
}

void control(Draft& /*node*/) { refuse("it cannot be translated without its subgraphs"); }

// Winnow always computes 16-bit floats in a wider type, which is what `stash_type` asks for.
void range(Draft& node) {
  node.take("stash_type");
  node.add_itself();
}

struct Rule {
  std::string_view type;
  // Earlier forms of the operator mean something else.
  std::int64_t first_opset;
  // Where ONNX has turned an attribute into an input, Winnow takes both.
  AttributeName attributes[9] = {};
  void (*translate)(Draft&) = unchanged;
};

constexpr auto kInt = WINNOW_ATTRIBUTE_INT;
constexpr auto kInts = WINNOW_ATTRIBUTE_INTS;
constexpr auto kFloat = WINNOW_ATTRIBUTE_FLOAT;
constexpr auto kString = WINNOW_ATTRIBUTE_STRING;
constexpr AttributeName kAlpha = {"alpha", kFloat};
constexpr AttributeName kAutoPad = {"auto_pad", kString};
constexpr AttributeName kDilations = {"dilations", kInts};
constexpr AttributeName kKernel = {"kernel_shape", kInts};
constexpr AttributeName kMode = {"mode", kString};
constexpr AttributeName kPads = {"pads", kInts};
constexpr AttributeName kStrides = {"strides", kInts};
constexpr AttributeName kAxis = {"axis", kInt};
constexpr AttributeName kAxes = {"axes", kInts};
constexpr AttributeName kKeepDims = {"keepdims", kInt};
constexpr AttributeName kLastIndex = {"select_last_index", kInt};
constexpr AttributeName kNoop = {"noop_with_empty_axes", kInt};
constexpr AttributeName kReduction = {"reduction", kString};
constexpr AttributeName kSorted = {"sorted", kInt};
constexpr AttributeName kValue = {"value", WINNOW_ATTRIBUTE_TENSOR};

constexpr Rule kRules[] = {
    {"Abs", 6},
    {"Acos", 7},
    {"Acosh", 9},
    {"Add", 7},
    {"And", 7},
    {"ArgMax", 1, {kAxis, kKeepDims, kLastIndex}, arg_extreme},
    {"ArgMin", 1, {kAxis, kKeepDims, kLastIndex}, arg_extreme},
    {"Asin", 7},
    {"Asinh", 9},
    {"Atan", 7},
    {"Atanh", 9},
    {"BitShift", 11, {{"direction", kString}}, bit_shift},
    {"BitwiseAnd", 18},
    {"BitwiseNot", 18},
    {"BitwiseOr", 18},
    {"BitwiseXor", 18},
    {"Cast", 6, {{"to", kInt}, {"saturate", kInt}, {"round_mode", kString}}, cast},
    {"CastLike", 15, {{"saturate", kInt}, {"round_mode", kString}}, cast},
    {"Ceil", 6},
    {"Celu", 12, {kAlpha}},
    {"Clip", 6, {{"min", kFloat}, {"max", kFloat}}, clip},
    {"Compress", 9, {kAxis}},
    {"Concat", 4, {kAxis}},
    {"Constant",
     1,
     {kValue,
      {"value_int", kInt},
      {"value_ints", kInts},
      {"value_float", kFloat},
      {"value_floats", WINNOW_ATTRIBUTE_FLOATS}},
     constant},
    {"ConstantOfShape", 9, {kValue}},
    {"Conv", 1, {kAutoPad, kDilations, kKernel, kPads, kStrides, {"group", kInt}}, convolution},
    {"Cos", 7},
    {"Cosh", 9},
    {"CumSum", 11, {{"exclusive", kInt}, {"reverse", kInt}}},
    {"DequantizeLinear", 10, {kAxis, {"block_size", kInt}, {"output_dtype", kInt}}, dequantize},
    {"Div", 7},
    {"Elu", 6, {kAlpha}},
    {"Equal", 7},
    {"Erf", 9},
    {"Exp", 6},
    {"Expand", 8},
    {"Flatten", 1, {kAxis}},
    {"Floor", 6},
    {"Gather", 1, {kAxis}},
    {"GatherElements", 11, {kAxis}},
    {"GatherND", 11, {{"batch_dims", kInt}}},
    {"Gelu", 20, {{"approximate", kString}}},
    {"Gemm", 7, {kAlpha, {"beta", kFloat}, {"transA", kInt}, {"transB", kInt}}, gemm},
    {"Greater", 7},
    {"GreaterOrEqual", 12},
    {"HardSigmoid", 6, {kAlpha, {"beta", kFloat}}},
    {"HardSwish", 14},
    {"Hardmax", 1, {kAxis}, along_axis},
    {"Identity", 1},
    {"If", 1, {}, control},
    {"IsInf", 10, {{"detect_negative", kInt}, {"detect_positive", kInt}}},
    {"IsNaN", 9},
    {"LeakyRelu", 6, {kAlpha}},
    {"Less", 7},
    {"LessOrEqual", 12},
    {"Log", 6},
    {"LogSoftmax", 1, {kAxis}, along_axis},
    {"Loop", 1, {}, control},
    {"LpNormalization", 1, {kAxis, {"p", kInt}}, lp_normalization},
    {"MatMul", 1},
    {"Max", 6},
    {"MaxPool",
     1,
     {kAutoPad, kDilations, kKernel, kPads, kStrides, {"ceil_mode", kInt}, {"storage_order", kInt}},
     max_pool},
    {"Mean", 6},
    {"Min", 6},
    {"Mish", 18},
    {"Mod", 10, {{"fmod", kInt}}},
    {"Mul", 7},
    {"Neg", 6},
    {"NonMaxSuppression", 10, {{"center_point_box", kInt}}, suppression},
    {"NonZero", 9},
    {"Not", 1},
    {"OneHot", 9, {kAxis}, one_hot},
    {"Or", 7},
    {"PRelu", 7},
    {"Pad", 2, {kMode, kPads, {"value", kFloat}}, pad},
    {"Pow", 7},
    {"QuantizeLinear",
     10,
     {kAxis, {"block_size", kInt}, {"output_dtype", kInt}, {"saturate", kInt}, {"precision", kInt}},
     quantize},
    {"Range", 11, {{"stash_type", kInt}}, range},
    {"Reciprocal", 6},
    {"ReduceL1", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceL2", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceLogSum", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceLogSumExp", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceMax", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceMean", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceMin", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceProd", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceSum", 1, {kAxes, kKeepDims, kNoop}},
    {"ReduceSumSquare", 1, {kAxes, kKeepDims, kNoop}},
    {"Relu", 6},
    {"Reshape", 5, {{"allowzero", kInt}}},
    {"Resize",
     10,
     {kMode,
      kAxes,
      {"antialias", kInt},
      {"coordinate_transformation_mode", kString},
      {"cubic_coeff_a", kFloat},
      {"exclude_outside", kInt},
      {"extrapolation_value", kFloat},
      {"keep_aspect_ratio_policy", kString},
      {"nearest_mode", kString}},
     resize},
    {"Round", 11},
    {"Scatter", 9, {kAxis}, scatter},
    {"ScatterElements", 11, {kAxis, kReduction}},
    {"ScatterND", 11, {kReduction}},
    {"Selu", 6, {kAlpha, {"gamma", kFloat}}},
    {"Shape", 1, {{"start", kInt}, {"end", kInt}}},
    {"Shrink", 9, {{"bias", kFloat}, {"lambd", kFloat}}},
    {"Sigmoid", 6},
    {"Sign", 9},
    {"Sin", 7},
    {"Sinh", 9},
    {"Size", 1},
    {"Slice", 1, {{"starts", kInts}, {"ends", kInts}, kAxes}},
    {"Softmax", 1, {kAxis}, along_axis},
    {"Softplus", 1},
    {"Softsign", 1},
    {"Split", 2, {kAxis, {"split", kInts}, {"num_outputs", kInt}}},
    {"Sqrt", 6},
    {"Squeeze", 1, {kAxes}},
    {"Sub", 7},
    {"Sum", 6},
    {"Swish", 24, {kAlpha}},
    {"Tan", 7},
    {"Tanh", 6},
    {"ThresholdedRelu", 10, {kAlpha}},
    {"Tile", 6},
    {"TopK", 1, {kAxis, {"k", kInt}, {"largest", kInt}, kSorted}},
    {"Transpose", 1, {{"perm", kInts}}},
    {"Trilu", 14, {{"upper", kInt}}},
    {"Unique", 11, {kAxis, kSorted}},
    {"Unsqueeze", 1, {kAxes}},
    {"Upsample", 7, {kMode, {"scales", WINNOW_ATTRIBUTE_FLOATS}}, upsample},
    {"Where", 9},
    {"Xor", 7},
};

const Rule* find_rule(std::string_view type) {
  for (const Rule& rule : kRules) {
    if (rule.type == type) return &rule;
  }
  return nullptr;
}

void check_attribute(const Rule& rule, const winnow_attribute& given) {
  const std::string name = given.name;
  for (const AttributeName& known : rule.attributes) {
    if (known.name == nullptr || known.name != name) continue;
    if (known.kind != given.kind) refuse("attribute '" + name + "' has the wrong type");
    return;
  }
  refuse("attribute '" + name + "' is not supported");
}

const Rule& checked_rule(const Node& node) {
  const Rule* rule = find_rule(node.type);
  if (rule == nullptr) refuse("no such operator in Winnow");
  if (node.opset < rule->first_opset || node.opset > kNewestOpset) {
    refuse("opset " + std::to_string(node.opset) + " is outside " +
           std::to_string(rule->first_opset) + " to " + std::to_string(kNewestOpset));
  }
  for (const Attribute& attribute : node.attributes) check_attribute(*rule, attribute.get());
  return *rule;
}

// Gives each tensor that is not left out a name of its own, and returns those.
Names rename(Names& tensors, const std::string& stem) {
  Names present;
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    if (!tensors[i].empty()) present.push_back(tensors[i] = stem + std::to_string(i));
  }
  return present;
}

}  // namespace

std::int64_t first_opset(std::string_view type) {
  const Rule* rule = find_rule(type);
  return rule == nullptr ? 0 : rule->first_opset;
}

std::vector<AttributeName> attributes_of(std::string_view type) {
  std::vector<AttributeName> names;
  if (const Rule* rule = find_rule(type)) {
    for (const AttributeName& known : rule->attributes) {
      if (known.name != nullptr) names.push_back(known);
    }
  }
  return names;
}

void check_form(const Node& node) { checked_rule(node); }

void Translator::add(const Node& node) {
  const Rule& rule = checked_rule(node);
  Draft draft(node, builder_, *this);
  rule.translate(draft);
}

std::string Translator::new_tensor(std::string stem) {
  while (!taken_names_.insert(stem).second) stem += std::to_string(taken_names_.size());
  return stem;
}

Graph graph_of_node(const Context& context, Node node) {
  Builder builder(context);
  for (const std::string& input : rename(node.inputs, "input")) builder.add_input(input);
  const Names outputs = rename(node.outputs, "output");
  Translator(builder, {}).add(node);
  for (const std::string& output : outputs) builder.add_output(output);
  return builder.build();
}

}  // namespace winnow::from_onnx
