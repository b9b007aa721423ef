#include "graph_formats.hpp"

#include "context.hpp"
#include "graph_json.hpp"
#include "input_file.hpp"

namespace winnow::python {

Reference decode_graph(PyObject* arguments) {
  PyObject* context = nullptr;
  const char* path = nullptr;
  PyObject* file = nullptr;
  unpack(arguments, "OyO", &context, &path, &file);
  const std::span bytes = view_bytes(file);
  try {
    const cli::GraphFormat format = cli::format_of_graph(path, bytes);
    if (format == cli::GraphFormat::binary) return Reference::share(file);
    if (format == cli::GraphFormat::onnx) return Reference::share(Py_None);
    const Graph graph =
        cli::parse_graph_json(unwrap<ContextHandle>(context).context, cli::as_text(bytes));
    return make_bytes(graph.info().bytes, graph.info().byte_count);
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Error(WINNOW_INVALID_GRAPH, error.what());
  }
}

Reference format_json(PyObject* arguments) {
  PyObject* context = nullptr;
  PyObject* file = nullptr;
  unpack(arguments, "OO", &context, &file);
  const std::span bytes = view_bytes(file);
  const std::string json = cli::format_graph_json(
      Graph(unwrap<ContextHandle>(context).context, bytes.data(), bytes.size()));
  return make_bytes(json.data(), json.size());
}

}  // namespace winnow::python
