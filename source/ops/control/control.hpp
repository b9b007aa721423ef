// What If and Loop share.
#pragma once

#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {

inline constexpr OpTraits kControlTraits{.checks_values = true, .runs_subgraphs = true};
inline constexpr winnow_port kPassedOn = {"x", WINNOW_PORT_OPTIONAL | WINNOW_PORT_VARIADIC};
inline constexpr winnow_port kControlOutputs[] = {{"y", WINNOW_PORT_VARIADIC}};

// How often the variadic input at `port` is given.
inline size_t count_from(const Call& call, size_t port) {
  if (call.has_input(port)) return call.input_count() - port;
  if (call.input_count() > port + 1) reject("input %zu is missing", port);
  return 0;
}

inline void check_subgraph(const Subprogram& subprogram, const char* name, size_t inputs,
                           size_t least_outputs) {
  const winnow_graph_info& info = subprogram.info();
  if (info.input_count == inputs && info.output_count >= least_outputs) return;
  fail(WINNOW_INVALID_GRAPH, "%s has %zu inputs and %zu outputs, but needs %zu and %zu", name,
       info.input_count, info.output_count, inputs, least_outputs);
}

// Even the types of the results depend on the path that a run takes.
inline void leave_outputs_open(Call& call) {
  for (size_t i = 0; i < call.output_count(); ++i)
    call.set_output(i, WINNOW_NONE, {WINNOW_UNKNOWN});
}

inline bool is_true(const Tensor& condition, const char* name) {
  if (condition.dtype != WINNOW_BOOL) {
    reject("%s is %s, but must be bool", name, dtype_name(condition.dtype));
  }
  return *single_value(condition, name).data != std::byte{0};
}

inline void give_output(Call& call, size_t output, const Tensor& result) {
  call.set_output(output, result.dtype, result.shape);
  if (std::byte* target = call.output(output)) copy_dense(result, target, call.executor());
}

}  // namespace winnow::internal
