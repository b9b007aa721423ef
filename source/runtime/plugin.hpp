// Operators written in C, and the libraries that bring them.
#pragma once

#include "runtime/context.hpp"
#include "winnow/plugin.h"

namespace winnow::internal {

void register_plugin_op(Context& context, const winnow_op_definition& definition);

// `handle` is the C name of `context`, and `api` the table, both for the plugin to call back with.
void load_plugin(Context& context, const char* path, const winnow_api* api, winnow_context* handle);

// What a plugin's `winnow_call` points to. It checks what a built-in operator is trusted with.
class PluginCall {
 public:
  PluginCall(Call& call, bool executing, bool may_cancel)
      : call_(call), executing_(executing), may_cancel_(may_cancel) {}

  void set_output(size_t index, const winnow_tensor& layout);
  void* output_data(size_t index);
  void parallel_for(size_t count, size_t scratch_size, void (*task)(void*, size_t, void*),
                    void* task_data);

 private:
  void check_output(size_t index) const;
  void check_executing(const char* function) const;

  Call& call_;
  bool executing_;
  bool may_cancel_;
};

}  // namespace winnow::internal
