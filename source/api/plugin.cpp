// Loading plugins, and the functions that plugins call.
#include "runtime/plugin.hpp"

#include "api/boundary.hpp"

using namespace winnow::internal;

namespace {

PluginCall& required_call(winnow_call* handle) {
  return required(reinterpret_cast<PluginCall*>(handle), "call");
}

}  // namespace

winnow_status winnow_context_load_plugin(winnow_context* context, const char* path,
                                         winnow_error* error) {
  return guarded(error, [&] {
    load_plugin(required(unwrap(context), "context"), &required(path, "path"),
                winnow_get_api(WINNOW_API_VERSION), context);
  });
}

winnow_status winnow_context_register_op(winnow_context* context,
                                         const winnow_op_definition* definition,
                                         winnow_error* error) {
  return guarded(error, [&] {
    register_plugin_op(required(unwrap(context), "context"), required(definition, "definition"));
  });
}

winnow_status winnow_call_set_output(winnow_call* call, size_t index, winnow_dtype dtype,
                                     int32_t rank, const int64_t* shape, winnow_error* error) {
  return guarded(error, [&] {
    required_call(call).set_output(index, {nullptr, dtype, rank, shape});
  });
}

winnow_status winnow_call_output_data(winnow_call* call, size_t index, void** data,
                                      winnow_error* error) {
  return guarded(error, [&] {
    void*& result = result_handle(data, "data");
    result = required_call(call).output_data(index);
  });
}

winnow_status winnow_call_parallel_for(winnow_call* call, size_t count, size_t scratch_size,
                                       void (*task)(void* task_data, size_t index, void* scratch),
                                       void* task_data, winnow_error* error) {
  return guarded(error, [&] {
    required_call(call).parallel_for(count, scratch_size, required(task, "task"), task_data);
  });
}
