// winnow._native. Its functions are typed in _native.pyi, and only the package calls them.
#include "builder.hpp"
#include "context.hpp"
#include "graph_formats.hpp"
#include "run.hpp"
#include "signals.hpp"
#include "step.hpp"

namespace winnow::python {
namespace {

template <Reference (*function)(PyObject*)>
PyObject* entry(PyObject* /*module*/, PyObject* argument) {
  return guarded([&] { return function(argument); });
}

PyObject* run(PyObject* /*module*/, PyObject* const* arguments, Py_ssize_t count) {
  return guarded([&] {
    if (count != 2) throw Error(WINNOW_INVALID_ARGUMENT, "run takes a session and a tuple");
    return run_into_new_arrays(arguments[0], arguments[1]);
  });
}

Reference vector_target(PyObject* /*nothing*/) { return make_text(winnow_vector_target()); }

PyMethodDef functions[] = {
    {"add_constant", entry<add_constant>, METH_VARARGS},
    {"add_declaration", entry<add_declaration>, METH_VARARGS},
    {"add_node", entry<add_node>, METH_VARARGS},
    {"add_subgraph", entry<add_subgraph>, METH_VARARGS},
    {"bind", entry<bind>, METH_VARARGS},
    {"build", entry<build>, METH_O},
    {"create_builder", entry<create_builder>, METH_O},
    {"create_context", entry<create_context>, METH_VARARGS},
    {"create_session_for_graph", entry<create_session_for_graph>, METH_VARARGS},
    {"create_session_for_op", entry<create_session_for_op>, METH_VARARGS},
    {"decode_graph", entry<decode_graph>, METH_VARARGS},
    {"format_json", entry<format_json>, METH_VARARGS},
    {"list_names", entry<list_names>, METH_O},
    {"list_operators", entry<list_operators>, METH_O},
    {"list_tensor_attributes", entry<list_tensor_attributes>, METH_VARARGS},
    {"memory_bytes", entry<memory_bytes>, METH_O},
    {"run", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(run)), METH_FASTCALL},
    {"vector_target", entry<vector_target>, METH_NOARGS,
     "vector_target()\n--\n\nThe instruction set that kernels use on this CPU, such as 'AVX2'."},
    {}};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "winnow._native", nullptr, -1, functions};

void add(const Reference& module, const char* name, const Reference& value) {
  if (PyModule_AddObjectRef(module.get(), name, value.get()) != 0) throw PythonError();
}

Reference create_module() {
  import_numpy();
  import_input_conversion();
  track_main_thread();
  Reference module(PyModule_Create(&definition));
  add(module, "Step", create_step_type());
  add(module, "version", make_text(winnow_version()));
  return module;
}

}  // namespace
}  // namespace winnow::python

PyMODINIT_FUNC PyInit__native() { return winnow::python::guarded(winnow::python::create_module); }
