// winnow.Step: a session bound to its inputs.
#pragma once

#include "python.hpp"

namespace winnow::python {

// Call once, before bind.
Reference create_step_type();

// _native.pyi gives the signature.
Reference bind(PyObject* arguments);

}  // namespace winnow::python
