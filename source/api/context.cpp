// Contexts and the operators that they offer.
#include "api/boundary.hpp"

using namespace winnow::internal;

winnow_status winnow_context_create(const winnow_context_options* options, winnow_context** context,
                                    winnow_error* error) {
  return guarded(error, [&] {
    winnow_context*& result = result_handle(context, "context");
    const Shared<Context> made = Context::create(read_versioned(options, "the context options"));
    result = reinterpret_cast<winnow_context*>(made.new_reference());
  });
}

void winnow_context_destroy(winnow_context* context) {
  if (context != nullptr) unwrap(context)->release();
}

const winnow_op_info* winnow_op_at(const winnow_context* context, size_t index) {
  if (context == nullptr) return nullptr;
  const Registry& registry = unwrap(context)->registry();
  return index < registry.size() ? &registry.at(index).info() : nullptr;
}

winnow_status winnow_op_find(const winnow_context* context, const char* type,
                             const winnow_op_info** info, winnow_error* error) {
  return guarded(error, [&] {
    const winnow_op_info*& result = result_handle(info, "info");
    const Registry& registry = required(unwrap(context), "context").registry();
    result = &registry.require(&required(type, "type")).info();
  });
}

winnow_status winnow_op_check(winnow_context* context, const char* type,
                              const winnow_attribute* attributes, size_t attribute_count,
                              const winnow_dtype* input_types, size_t input_count,
                              winnow_error* error) {
  return guarded(error, [&] {
    check_single_op(context_or_default(context)->environment(), &required(type, "type"),
                    required_list(attributes, attribute_count, "attributes"),
                    required_list(input_types, input_count, "input_types"));
  });
}
