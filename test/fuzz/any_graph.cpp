#include "fuzz/any_graph.hpp"

#include <cstdio>
#include <cstdlib>
#include <span>

#include "reference/array.hpp"
#include "reference/element.hpp"

namespace winnow::test {
namespace {

using reference::Array;

// Small integers are valid as most indices and parameters.
Array input_for(const winnow_tensor_info& declared, int64_t dynamic_length) {
  reference::Shape shape{dynamic_length, 3};
  if (declared.rank != WINNOW_UNKNOWN) shape.assign(declared.shape, declared.shape + declared.rank);
  double count = 1;
  for (int64_t& length : shape) {
    if (length == WINNOW_UNKNOWN) length = dynamic_length;
    count *= static_cast<double>(length);
  }
  if (count > 4096) return {};
  Array input(declared.dtype != WINNOW_NONE ? declared.dtype : WINNOW_FLOAT32, shape);
  for (int64_t i = 0; i < static_cast<int64_t>(count); ++i) {
    input.set_bits(i, reference::from_integer(input.dtype(), (i + dynamic_length) % 3));
  }
  return input;
}

void run_once(Session& session, int64_t dynamic_length) {
  const winnow_session_info& info = session.info();
  reference::Arrays arrays;
  for (const winnow_tensor_info& declared : std::span(info.inputs, info.input_count)) {
    arrays.push_back(input_for(declared, dynamic_length));
  }
  std::vector<winnow_tensor> views;
  for (const Array& array : arrays) {
    views.push_back(array.dtype() != WINNOW_NONE ? array.tensor() : winnow_tensor{});
  }
  // A Loop may go on for ever.
  int checks_left = 2000;
  const winnow_run_options options{
      .struct_size = sizeof(options),
      .should_cancel = [](void* left) -> int32_t { return --*static_cast<int*>(left) < 0; },
      .should_cancel_user_data = &checks_left};
  for (const Tensor& result : session.run({views.begin(), views.end()}, &options)) {
    const Array copy(result.get());
  }
  std::vector<winnow_tensor> shapes(info.output_count);
  checked(winnow_session_infer_shapes, session.get(), views.data(), views.size(), shapes.data(),
          shapes.size());
}

}  // namespace

const Context& fuzzing_context() {
  static const Context kContext(winnow_context_options{.threads = 1, .memory_limit = 1 << 20});
  return kContext;
}

void expect_refusal(const Error& error) {
  if (error.status() == WINNOW_CANCELLED) return;
  if (error.status() <= WINNOW_LIMIT_EXCEEDED && *error.what() != '\0') return;
  std::fprintf(stderr, "%s: %s\n", winnow_status_name(error.status()), error.what());
  std::abort();
}

void run_any_graph(const Graph& graph) {
  Session session(fuzzing_context(), graph);
  for (const int64_t dynamic_length : {2, 5}) {
    try {
      run_once(session, dynamic_length);
    } catch (const Error& error) {
      expect_refusal(error);
    }
  }
}

}  // namespace winnow::test
