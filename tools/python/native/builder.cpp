#include "builder.hpp"

#include "attributes.hpp"
#include "context.hpp"

namespace winnow::python {
namespace {

struct BuilderHandle {
  static constexpr const char* kCapsuleName = "winnow.builder";

  Builder builder;
};

Builder& builder_in(PyObject* capsule) { return unwrap<BuilderHandle>(capsule).builder; }

winnow_dtype dtype_named(const std::string& name) {
  if (name.empty()) return WINNOW_NONE;
  for (winnow_dtype dtype = WINNOW_FLOAT64; dtype <= WINNOW_BOOL; ++dtype) {
    if (name == winnow_dtype_name(dtype)) return dtype;
  }
  throw Error(WINNOW_INVALID_ARGUMENT, "'" + name + "' is not a type, such as float32 or int8");
}

Reference none() { return Reference::share(Py_None); }

}  // namespace

Reference create_builder(PyObject* context) {
  return wrap(BuilderHandle{Builder(unwrap<ContextHandle>(context).context)});
}

Reference add_declaration(PyObject* arguments) {
  PyObject* builder = nullptr;
  int is_input = 0;
  const char* dtype = nullptr;
  PyObject* dimensions = nullptr;
  winnow_tensor_info declared{.rank = WINNOW_UNKNOWN};
  unpack(arguments, "OpyyOp", &builder, &is_input, &declared.name, &dtype, &dimensions,
         &declared.optional);
  declared.dtype = dtype_named(dtype);
  std::vector<int64_t> shape;
  std::vector<const char*> labels;
  if (dimensions != Py_None) {
    bool has_label = false;
    for (size_t i = 0; i < tuple_size(dimensions); ++i) {
      long long length = 0;
      unpack(tuple_item(dimensions, i), "Ly", &length, &labels.emplace_back());
      shape.push_back(length);
      has_label |= *labels.back() != '\0';
    }
    declared.rank = static_cast<int32_t>(shape.size());
    declared.shape = shape.data();
    declared.dimension_names = has_label ? labels.data() : nullptr;
  }
  if (is_input != 0) {
    builder_in(builder).add_input(declared);
  } else {
    builder_in(builder).add_output(declared);
  }
  return none();
}

Reference add_constant(PyObject* arguments) {
  PyObject* builder = nullptr;
  const char* name = nullptr;
  PyObject* value = nullptr;
  unpack(arguments, "OyO", &builder, &name, &value);
  Input input;
  builder_in(builder).add_constant(name, Tensor(input.read(value, {.name = name})));
  return none();
}

Reference add_node(PyObject* arguments) {
  PyObject* builder = nullptr;
  const char* type = nullptr;
  PyObject* inputs = nullptr;
  PyObject* outputs = nullptr;
  PyObject* pairs = nullptr;
  const char* name = nullptr;
  unpack(arguments, "OyOOOy", &builder, &type, &inputs, &outputs, &pairs, &name);
  const Attributes attributes(pairs);
  builder_in(builder).add_node(type, bytes_in(inputs), bytes_in(outputs), attributes.get(), name);
  return none();
}

Reference add_subgraph(PyObject* arguments) {
  PyObject* builder = nullptr;
  PyObject* inner = nullptr;
  unpack(arguments, "OO", &builder, &inner);
  return Reference(
      PyLong_FromLongLong(builder_in(builder).add_subgraph(builder_in(inner).build())));
}

Reference build(PyObject* builder) {
  const Graph graph = builder_in(builder).build();
  return make_bytes(graph.info().bytes, graph.info().byte_count);
}

}  // namespace winnow::python
