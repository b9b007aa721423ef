// An operator that a test defines with lambdas and registers as a plugin would.
#pragma once

#include <functional>
#include <span>

#include "support/calls.hpp"
#include "winnow/plugin.h"

namespace winnow::test {

// A winnow::Error thrown by a step becomes its status and message. It must outlive the context.
struct CustomOp {
  using Inputs = std::span<const winnow_tensor>;
  using Step = std::function<void(winnow_call*, Inputs)>;

  // Points into this object.
  winnow_op_definition definition();
  void register_in(const Context& context);

  const char* type = "Custom1";
  std::vector<winnow_port> inputs = {{"x"}};
  std::vector<winnow_port> outputs = {{"y"}};
  std::vector<winnow_attribute_info> attributes;
  std::function<void(std::span<const winnow_attribute>)> create = [](auto) {};
  // By default the output is an int64 of rank 0, which is 42.
  Step resize = [](winnow_call* call, Inputs) { set_output(call, 0, WINNOW_INT64, {}); };
  Step execute = [](winnow_call* call, Inputs) { *int64_output(call, 0) = 42; };
  int live_states = 0;
  winnow_op_info info{};

  static void set_output(winnow_call* call, size_t index, winnow_dtype dtype, const Shape& shape);
  static int64_t* int64_output(winnow_call* call, size_t index);
};

// "Positives": the indices of the positive elements of a dense float32 list. Only a run can tell
// their number.
CustomOp positives_op();

}  // namespace winnow::test
