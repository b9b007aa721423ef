#pragma once

#include "python.hpp"

namespace winnow::python {

// _native.pyi gives the signatures of these functions.
Reference create_builder(PyObject* context);
Reference add_declaration(PyObject* arguments);
Reference add_constant(PyObject* arguments);
Reference add_node(PyObject* arguments);
Reference add_subgraph(PyObject* arguments);
Reference build(PyObject* builder);

}  // namespace winnow::python
