#include "runtime/single_op.hpp"

#include "runtime/builder.hpp"

namespace winnow::internal {

Shared<Graph> single_op_graph(Context& context, const char* type,
                              std::span<const winnow_attribute> attributes) {
  const Creator& creator = context.registry().require(type);
  const winnow_op_info& op = creator.info();
  Pool pool(context.allocator());
  const std::span inputs = pool.array<const char*>(op.input_count);
  const std::span outputs = pool.array<const char*>(op.output_count);
  Builder builder(context);
  for (size_t i = 0; i < inputs.size(); ++i) {
    inputs[i] = op.inputs[i].name;
    builder.add_input(
        {.name = inputs[i], .rank = WINNOW_UNKNOWN, .optional = creator.is_optional(i) ? 1 : 0});
  }
  for (size_t i = 0; i < outputs.size(); ++i) outputs[i] = op.outputs[i].name;
  builder.add_node({sizeof(winnow_node), type, nullptr, inputs.data(), inputs.size(),
                    outputs.data(), outputs.size(), attributes.data(), attributes.size()});
  for (const char* name : outputs) builder.add_output({.name = name, .rank = WINNOW_UNKNOWN});
  return builder.build();
}

void check_single_op(Context& context, const char* type,
                     std::span<const winnow_attribute> attributes, std::span<const DType> types) {
  const Shared<Graph> graph = single_op_graph(context, type, attributes);
  const Creator& creator = context.registry().require(type);
  try {
    creator.create(*graph->nodes()[0].op, context.allocator());
    creator.check_counts(types.size(), 0);
    Pool pool(context.allocator());
    const std::span inputs = pool.array<const Tensor*>(types.size());
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i] != WINNOW_NONE && !is_element_type(types[i])) {
        reject("%d is not an element type", types[i]);
      }
      const Tensor input{.dtype = types[i]};
      inputs[i] = pool.copy(&input, 1);
    }
    creator.check_types(inputs);
  } catch (const Error& failure) {
    fail_in_node(type, nullptr, failure.status(), failure.what());
  }
}

}  // namespace winnow::internal
