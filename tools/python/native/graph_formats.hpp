// Graph files, through the command line's code, so that both take the same ones.
#pragma once

#include "python.hpp"

namespace winnow::python {

// _native.pyi gives the signatures of these functions.
Reference decode_graph(PyObject* arguments);
Reference format_json(PyObject* arguments);

}  // namespace winnow::python
