#include "session.hpp"

#include "attributes.hpp"
#include "context.hpp"
#include "gil.hpp"

namespace winnow::python {
namespace {

constexpr int32_t kShapeVariants = 4;

}  // namespace

Reference create_session_for_op(PyObject* arguments) {
  PyObject* context = nullptr;
  const char* type = nullptr;
  PyObject* pairs = nullptr;
  PyObject* outputs = nullptr;
  unpack(arguments, "OyOO", &context, &type, &pairs, &outputs);
  const Attributes attributes(pairs);
  const auto& handle = unwrap<ContextHandle>(context);
  return wrap(SessionHandle(
      Session::for_op(handle.context, type, attributes.get(), bytes_in(outputs)),
      handle.memory_limit, handle.has_plugins ? Effort::as_last_time : Effort::small));
}

Reference create_session_for_graph(PyObject* arguments) {
  PyObject* context = nullptr;
  PyObject* file = nullptr;
  PyObject* outputs = nullptr;
  int optimize = 0;
  unpack(arguments, "OOOp", &context, &file, &outputs, &optimize);
  const auto& handle = unwrap<ContextHandle>(context);
  const std::span bytes = view_bytes(file);
  const Graph graph(handle.context, bytes.data(), bytes.size());
  const Effort effort = bytes.size() >= kManyGraphBytes ? Effort::large : Effort::as_last_time;
  const Optimizer optimizer = optimize != 0 ? Optimizer::on : Optimizer::off;
  return wrap(
      SessionHandle(Session(handle.context, graph, bytes_in(outputs), optimizer, kShapeVariants),
                    handle.memory_limit, effort));
}

Reference list_names(PyObject* session) {
  const winnow_session_info& info = unwrap<SessionHandle>(session).info;
  return pack(make_names(info.inputs, info.input_count),
              make_names(info.outputs, info.output_count));
}

Reference memory_bytes(PyObject* session) {
  return Reference(PyLong_FromUnsignedLongLong(unwrap<SessionHandle>(session).info.memory_bytes));
}

}  // namespace winnow::python
