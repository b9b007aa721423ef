#include "python.hpp"

#include <chrono>
#include <cstring>
#include <new>
#include <thread>

namespace winnow::python {
namespace {

void raise_error(winnow_status status, const char* message) {
  try {
    const Reference type = import_from("winnow._errors", "Error");
    const bool is_memory_limit =
        status == WINNOW_LIMIT_EXCEEDED && std::strstr(message, "memory limit") != nullptr;
    const Reference text(PyUnicode_FromFormat(
        "%s%s", message, is_memory_limit ? " (the keyword memory_limit=BYTES sets it)" : ""));
    const Reference error =
        call(type.get(), make_text(winnow_status_name(status)).get(), text.get());
    PyErr_SetObject(type.get(), error.get());
  } catch (const PythonError&) {
    // What kept the error from being made is raised in its place.
  }
}

}  // namespace

void sleep_forever() {
  for (;;) std::this_thread::sleep_for(std::chrono::hours(1));
}

size_t tuple_size(PyObject* tuple) {
  const Py_ssize_t size = PyTuple_Size(tuple);
  if (size < 0) throw PythonError();
  return static_cast<size_t>(size);
}

Reference import_from(const char* module, const char* name) {
  const Reference imported(without_unwinding([&] { return PyImport_ImportModule(module); }));
  return Reference(PyObject_GetAttrString(imported.get(), name));
}

Reference make_text(const char* text) {
  if (text == nullptr) text = "";
  const auto length = static_cast<Py_ssize_t>(std::strlen(text));
  return Reference(PyUnicode_DecodeUTF8(text, length, "replace"));
}

Reference make_integers(const int64_t* values, size_t count) {
  return make_tuple(count, [&](size_t i) { return Reference(PyLong_FromLongLong(values[i])); });
}

std::span<const std::byte> view_bytes(PyObject* bytes) {
  char* data = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(bytes, &data, &size) != 0) throw PythonError();
  return std::as_bytes(std::span(data, static_cast<size_t>(size)));
}

Reference make_bytes(const void* data, size_t size) {
  return Reference(
      PyBytes_FromStringAndSize(static_cast<const char*>(data), static_cast<Py_ssize_t>(size)));
}

std::string bytes_of(PyObject* bytes) {
  char* text = nullptr;
  if (PyBytes_AsStringAndSize(bytes, &text, nullptr) != 0) throw PythonError();
  return text;
}

std::vector<std::string> bytes_in(PyObject* tuple) {
  std::vector<std::string> items(tuple_size(tuple));
  for (size_t i = 0; i < items.size(); ++i) items[i] = bytes_of(tuple_item(tuple, i));
  return items;
}

void raise_current_exception() {
  try {
    throw;
  } catch (const PythonError&) {
    if (PyErr_ExceptionMatches(PyExc_MemoryError) == 0) return;
    PyErr_Clear();
    raise_error(WINNOW_OUT_OF_MEMORY, "out of memory");
  } catch (const Error& error) {
    raise_error(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    raise_error(WINNOW_OUT_OF_MEMORY, "out of memory");
  } catch (const std::exception& error) {
    raise_error(WINNOW_INTERNAL_ERROR, error.what());
  }
}

}  // namespace winnow::python
