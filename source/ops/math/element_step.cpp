#include "ops/math/element_step.hpp"

#include "kernels/elementwise/element_function.hpp"
#include "kernels/layout/cost_model.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

using Tag = schema::Parameters;
using Types = ElementwisePlan::Types;
constexpr size_t kOutput = ElementwisePlan::kOutput;

// A row of the table, with the attributes of one node.
struct Row {
  const ElementFunction* function = nullptr;
  std::span<const winnow_port> ports;
  std::array<double, kOutput - 1> constants{};
  bool swaps_inputs = false;
};

template <class... Values>
std::array<double, kOutput - 1> as_constants(Values... values) {
  return {static_cast<double>(values)...};
}

// For an attribute that has no default.
template <class Value>
Value required(flatbuffers::Optional<Value> attribute, const char* name) {
  if (!attribute.has_value()) reject("%s is missing", name);
  return *attribute;
}

// Naming the kernels of an operator that the build leaves out would link them.
consteval bool is_built(Tag tag) {
#define WINNOW_OP(Name) \
  if (tag == Tag::Name) return true;
#include "chosen_ops.inc"
#undef WINNOW_OP
  return false;
}

Row row_of(const schema::Op& node) {
  const Tag tag = node.op_type();
#define WINNOW_OPERATOR(name, ports, monotony, loop, result, operands, expression, ...)      \
  if constexpr (is_built(Tag::name)) {                                                       \
    if (tag == Tag::name) {                                                                  \
      [[maybe_unused]] const auto& op = *static_cast<const schema::name*>(node.op());        \
      return {&element_functions::k##name, element_ports::ports, as_constants(__VA_ARGS__)}; \
    }                                                                                        \
  }
#define WINNOW_MIRROR(name, ports, other)                                                        \
  if constexpr (is_built(Tag::name)) {                                                           \
    if (tag == Tag::name) return {&element_functions::k##other, element_ports::ports, {}, true}; \
  }
#include "kernels/elementwise/operator_table.inc"
  reject("the operator %d is not element-wise", static_cast<int>(tag));
}

// Two operators have forms that are other functions.
const ElementFunction& function_of(const schema::Op& op, const Row& row, const ElementStep& step) {
  if constexpr (is_built(Tag::Mod)) {
    if (op.op_type() == Tag::Mod && op.op_as_Mod()->fmod()) return element_functions::kFmod;
  }
  if constexpr (is_built(Tag::Clip)) {
    if (op.op_type() == Tag::Clip && step.input_count == 2) {
      return step.ports[1] == 1 ? element_functions::kMax : element_functions::kMin;
    }
  }
  return *row.function;
}

ElementStep cast_step(DType from, DType to) {
  if (!is_element_type(to)) reject("to must name an element type");
  const DType source = conversion_kernel(from, to) != nullptr ? from : working_type(from);
  const DType result = conversion_kernel(source, to) != nullptr ? to : DType{WINNOW_FLOAT32};
  return {{conversion_kernel(source, result),
           {{{from, source}, {}, {}, {to, result}}},
           cost::kCastElement},
          1};
}

double nanoseconds_of(const ElementFunction& function, DType working) {
  const int size = element_size(working);
  const bool is_scalar =
      function.is_plain || working == WINNOW_FLOAT64 || (function.divides && size == 8);
  return cost::function_element(size, !is_scalar);
}

// Completes a step whose ports are known.
void choose_recipe(const ElementFunction& function, const Row& row, std::span<const DType> types,
                   ElementStep& step) {
  const auto types_at = [&](size_t input) {
    const DType stored = types[input];
    const winnow_port& port = row.ports[std::min(input, row.ports.size() - 1)];
    return Types{stored, function.moves_bits ? stored : working_type(port, stored)};
  };
  const Types main = types_at(main_port(row.ports));
  ElementwisePlan::Recipe& recipe = step.recipe;
  for (size_t i = 0; i < step.input_count; ++i) recipe.types[i] = types_at(step.ports[i]);
  for (size_t i = step.input_count; i < function.operand_count; ++i) {
    recipe.types[i] = {main.working, main.working};
    step.set_constant(i, step.folds ? 2 : row.constants[i - step.input_count]);
  }
  step.takes_count = step.folds && function.operand_count > step.input_count;
  recipe.types[kOutput] = function.gives_bool ? Types{WINNOW_BOOL, WINNOW_BOOL} : main;
  recipe.kernel = function.kernel(main.working, recipe.types[step.input_count - 1].working);
  recipe.nanoseconds = nanoseconds_of(function, main.working);
}

}  // namespace

void ElementStep::set_constant(size_t operand, double value) {
  const ElementKernel convert = conversion_kernel(WINNOW_FLOAT64, recipe.types[operand].working);
  convert(&constants[operand], 1, &value, nullptr, nullptr);
}

ElementStep element_step(const schema::Op& op, std::span<const DType> types) {
  if (const schema::Cast* cast = op.op_as_Cast()) {
    return cast_step(types[0], static_cast<DType>(cast->to().value_or(schema::DType::any)));
  }
  if (op.op_type() == Tag::CastLike) return cast_step(types[0], types[1]);
  const Row row = row_of(op);
  ElementStep step;
  step.folds = (row.ports.back().flags & WINNOW_PORT_VARIADIC) != 0;
  for (size_t i = 0; i < std::min(types.size(), step.folds ? 2 : kOutput); ++i) {
    if (types[i] != WINNOW_NONE) step.ports[step.input_count++] = i;
  }
  // A fold of one input, or a Clip without bounds, is a copy.
  if (step.input_count == 1 && (step.folds || op.op_type() == Tag::Clip)) {
    return cast_step(types[0], types[0]);
  }
  if (row.swaps_inputs) std::swap(step.ports[0], step.ports[1]);
  choose_recipe(function_of(op, row, step), row, types, step);
  return step;
}

}  // namespace winnow::internal
