#include "support/custom_op.hpp"

#include <algorithm>
#include <cstdio>

namespace winnow::test {
namespace {

winnow_status report(const std::function<void()>& action, winnow_error* error) {
  const Error outcome = error_of(action);
  std::snprintf(error->message, sizeof error->message, "%s", outcome.what());
  return outcome.status();
}

winnow_status create_state(void* user_data, const winnow_attribute* attributes, size_t count,
                           void** state, winnow_error* error) {
  auto& op = *static_cast<CustomOp*>(user_data);
  return report(
      [&] {
        op.create({attributes, count});
        ++op.live_states;
        *state = &op;
      },
      error);
}

template <CustomOp::Step CustomOp::*step>
winnow_status take_step(void* state, winnow_call* call, const winnow_tensor* inputs, size_t count,
                        winnow_error* error) {
  return report([&] { (static_cast<CustomOp*>(state)->*step)(call, {inputs, count}); }, error);
}

}  // namespace

winnow_op_definition CustomOp::definition() {
  info = {sizeof info,    type,           nullptr,           inputs.data(),    inputs.size(),
          outputs.data(), outputs.size(), attributes.data(), attributes.size()};
  return {.struct_size = sizeof(winnow_op_definition),
          .api_version = WINNOW_API_VERSION,
          .info = &info,
          .user_data = this,
          .create = create_state,
          .resize = take_step<&CustomOp::resize>,
          .execute = take_step<&CustomOp::execute>,
          .destroy = [](void* state) { --static_cast<CustomOp*>(state)->live_states; }};
}

void CustomOp::register_in(const Context& context) {
  const winnow_op_definition copy = definition();
  checked(winnow_context_register_op, context.get(), &copy);
}

void CustomOp::set_output(winnow_call* call, size_t index, winnow_dtype dtype, const Shape& shape) {
  checked(winnow_call_set_output, call, index, dtype, static_cast<int32_t>(shape.size()),
          shape.data());
}

int64_t* CustomOp::int64_output(winnow_call* call, size_t index) {
  void* data = nullptr;
  checked(winnow_call_output_data, call, index, &data);
  return static_cast<int64_t*>(data);
}

CustomOp positives_op() {
  CustomOp op{.type = "Positives", .inputs = {{"x", 0, 1U << WINNOW_FLOAT32}}};
  op.resize = [](winnow_call* call, CustomOp::Inputs) {
    CustomOp::set_output(call, 0, WINNOW_INT64, {WINNOW_UNKNOWN});
  };
  op.execute = [](winnow_call* call, CustomOp::Inputs inputs) {
    std::vector<int64_t> found;
    for (int64_t i = 0; i < inputs[0].shape[0]; ++i) {
      if (static_cast<const float*>(inputs[0].data)[i] > 0) found.push_back(i);
    }
    CustomOp::set_output(call, 0, WINNOW_INT64, {std::ssize(found)});
    std::copy(found.begin(), found.end(), CustomOp::int64_output(call, 0));
  };
  return op;
}

}  // namespace winnow::test
