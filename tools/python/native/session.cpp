#include "session.hpp"

#include <deque>

#include "context.hpp"
#include "gil.hpp"
#include "inputs.hpp"

namespace winnow::python {
namespace {

template <typename T, typename Convert>
std::vector<T> numbers_in(PyObject* tuple, Convert convert) {
  std::vector<T> numbers(tuple_size(tuple));
  for (size_t i = 0; i < numbers.size(); ++i) numbers[i] = convert(tuple_item(tuple, i));
  return numbers;
}

// The Python layer has brought `value` to one of the types tested here; a list holds a tensor.
// A new entry of `tensors` keeps that one's elements alive.
Attribute make_attribute(const char* name, PyObject* value, std::deque<Input>& tensors) {
  if (PyBool_Check(value)) return {name, value == Py_True};
  if (PyLong_Check(value)) return {name, PyLong_AsLongLong(value)};
  if (PyFloat_Check(value)) return {name, PyFloat_AsDouble(value)};
  if (PyBytes_Check(value)) return {name, bytes_of(value)};
  if (PyList_Check(value)) {
    const Reference tensor(PySequence_GetItem(value, 0));
    return {name, Tensor(tensors.emplace_back().read(tensor.get(), {.name = name}))};
  }
  if (tuple_size(value) > 0 && PyFloat_Check(tuple_item(value, 0))) {
    return {name, numbers_in<double>(value, PyFloat_AsDouble)};
  }
  return {name, numbers_in<int64_t>(value, PyLong_AsLongLong)};
}

}  // namespace

Reference create_session_for_op(PyObject* arguments) {
  PyObject* context = nullptr;
  const char* type = nullptr;
  PyObject* pairs = nullptr;
  PyObject* outputs = nullptr;
  unpack(arguments, "OyOO", &context, &type, &pairs, &outputs);
  std::deque<Input> tensors;
  std::vector<Attribute> attributes;
  for (size_t i = 0; i < tuple_size(pairs); ++i) {
    const char* name = nullptr;
    PyObject* value = nullptr;
    unpack(tuple_item(pairs, i), "yO", &name, &value);
    attributes.push_back(make_attribute(name, value, tensors));
    if (PyErr_Occurred() != nullptr) throw PythonError();
  }
  const auto& handle = unwrap<ContextHandle>(context);
  return wrap(SessionHandle(Session::for_op(handle.context, type, attributes, bytes_in(outputs)),
                            handle.memory_limit,
                            handle.has_plugins ? Effort::as_last_time : Effort::small));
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
  return wrap(SessionHandle(Session(handle.context, graph, bytes_in(outputs), optimizer),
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
