#pragma once

#include "python.hpp"

namespace winnow::python {

struct ContextHandle {
  static constexpr const char* kCapsuleName = "winnow.context";

  Context context;
  uint64_t memory_limit;
  bool has_plugins;
};

// _native.pyi gives the signatures of these functions.
Reference create_context(PyObject* arguments);
Reference list_operators(PyObject* context);
Reference list_tensor_attributes(PyObject* arguments);

}  // namespace winnow::python
