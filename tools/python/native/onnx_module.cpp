// winnow._onnx. It is apart from _native so that protobuf enters only a process that loads an ONNX
// model, and so that the rest of the package works where protobuf is missing.
#include "importer.hpp"
#include "python.hpp"

namespace winnow::python {
namespace {

PyObject* convert(PyObject* /*module*/, PyObject* arguments) {
  return guarded([&] {
    PyObject* model = nullptr;
    const char* folder = nullptr;
    unpack(arguments, "Oy", &model, &folder);
    const Graph graph =
        from_onnx::import_model(Context(1), view_bytes(model), {.folder = folder}).tail;
    return make_bytes(graph.info().bytes, graph.info().byte_count);
  });
}

PyMethodDef functions[] = {{"convert", convert, METH_VARARGS}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "winnow._onnx", nullptr, -1, functions};

}  // namespace
}  // namespace winnow::python

PyMODINIT_FUNC PyInit__onnx() { return PyModule_Create(&winnow::python::definition); }
