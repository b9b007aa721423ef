// Owned references, calls and errors over CPython's C API. The module keeps to the limited API.
#pragma once

// Python 3.13's headers ignore PY_SSIZE_T_CLEAN, so a module built with them fails on 3.12 at any
// format with a '#'. The macro is left out so that such a format fails in every build before 3.13.
#include <Python.h>

#include <exception>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "winnow/winnow.hpp"

namespace winnow::python {

// Thrown while a Python exception is set.
struct PythonError : std::exception {};

class Reference {
 public:
  Reference() = default;
  // Takes over the result of a C API call, and throws if that failed.
  explicit Reference(PyObject* result) : object_(result) {
    if (result == nullptr) throw PythonError();
  }
  static Reference share(PyObject* object) { return Reference(Py_NewRef(object)); }
  Reference(Reference&& other) noexcept : object_(other.release()) {}
  Reference& operator=(Reference&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Reference() { Py_XDECREF(object_); }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_ = nullptr;
};

[[noreturn]] void sleep_forever();

// Once the interpreter is shutting down, CPython before 3.14 ends a daemon thread that asks for the
// GIL by unwinding its stack. That would drop references without the GIL, and abort the process at
// the library's exception barrier. So such a thread sleeps until exit, as it does from 3.14 on.
template <typename Function>
auto without_unwinding(Function function) {
  try {
    return function();
  } catch (...) {
    sleep_forever();
  }
}

template <typename... Arguments>
Reference call(PyObject* function, Arguments... arguments) {
  return Reference(without_unwinding([&] {
    PyObject* const list[] = {arguments...};
    return PyObject_Vectorcall(function, list, sizeof...(arguments), nullptr);
  }));
}

template <typename... Targets>
void unpack(PyObject* tuple, const char* format, Targets*... targets) {
  if (PyArg_ParseTuple(tuple, format, targets...) == 0) throw PythonError();
}

// Sets item i of a new tuple or list to make_item(i).
template <typename SetItem, typename MakeItem>
Reference filled(PyObject* created, size_t count, SetItem set_item, MakeItem make_item) {
  Reference sequence(created);
  for (size_t i = 0; i < count; ++i) {
    set_item(created, static_cast<Py_ssize_t>(i), make_item(i).release());
  }
  return sequence;
}

template <typename MakeItem>
Reference make_tuple(size_t count, MakeItem make_item) {
  return filled(PyTuple_New(static_cast<Py_ssize_t>(count)), count, PyTuple_SetItem, make_item);
}

template <typename MakeItem>
Reference make_list(size_t count, MakeItem make_item) {
  return filled(PyList_New(static_cast<Py_ssize_t>(count)), count, PyList_SetItem, make_item);
}

template <typename... Items>
Reference pack(const Items&... items) {
  return Reference(PyTuple_Pack(sizeof...(items), items.get()...));
}

size_t tuple_size(PyObject* tuple);
// Borrowed. `index` is below the tuple's size.
inline PyObject* tuple_item(PyObject* tuple, size_t index) {
  return PyTuple_GetItem(tuple, static_cast<Py_ssize_t>(index));
}

Reference import_from(const char* module, const char* name);
// Null gives "". Names come from files and plugins, so bad UTF-8 is replaced rather than refused.
Reference make_text(const char* text);
Reference make_integers(const int64_t* values, size_t count);
// The view is valid for as long as the object lives.
std::span<const std::byte> view_bytes(PyObject* bytes);
Reference make_bytes(const void* data, size_t size);
std::string bytes_of(PyObject* bytes);
std::vector<std::string> bytes_in(PyObject* tuple);

template <typename Named>
Reference make_names(const Named* items, size_t count) {
  return make_tuple(count, [&](size_t i) { return make_text(items[i].name); });
}

// Turns the C++ exception being handled into a Python one.
void raise_current_exception();

// The body of each function that Python calls.
template <typename Body>
PyObject* guarded(Body body) {
  try {
    return body().release();
  } catch (const std::exception&) {
    raise_current_exception();
    return nullptr;
  }
}

// Handles reach Python as capsules; the classes around them are written in Python.
template <typename T>
Reference wrap(T value) {
  auto owned = std::make_unique<T>(std::move(value));
  Reference capsule(PyCapsule_New(owned.get(), T::kCapsuleName, [](PyObject* self) {
    delete static_cast<T*>(PyCapsule_GetPointer(self, T::kCapsuleName));
  }));
  static_cast<void>(owned.release());
  return capsule;
}

template <typename T>
T& unwrap(PyObject* capsule) {
  void* pointer = PyCapsule_GetPointer(capsule, T::kCapsuleName);
  if (pointer == nullptr) throw PythonError();
  return *static_cast<T*>(pointer);
}

}  // namespace winnow::python
