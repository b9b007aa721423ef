#include "attributes.hpp"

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

Attributes::Attributes(PyObject* pairs) {
  for (size_t i = 0; i < tuple_size(pairs); ++i) {
    const char* name = nullptr;
    PyObject* value = nullptr;
    unpack(tuple_item(pairs, i), "yO", &name, &value);
    attributes_.push_back(make_attribute(name, value, tensors_));
    if (PyErr_Occurred() != nullptr) throw PythonError();
  }
}

}  // namespace winnow::python
