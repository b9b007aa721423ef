#include "context.hpp"

namespace winnow::python {
namespace {

// A tensor has no Python default; it is listed as None, like a value without one.
Reference default_value(const winnow_attribute& value) {
  switch (value.kind) {
    case WINNOW_ATTRIBUTE_INT:
      return Reference(PyLong_FromLongLong(value.integer));
    case WINNOW_ATTRIBUTE_FLOAT:
      return Reference(PyFloat_FromDouble(value.real));
    case WINNOW_ATTRIBUTE_BOOL:
      return Reference::share(value.integer != 0 ? Py_True : Py_False);
    case WINNOW_ATTRIBUTE_STRING:
      return make_text(static_cast<const char*>(value.data));
    case WINNOW_ATTRIBUTE_INTS:
      return make_integers(static_cast<const int64_t*>(value.data), value.count);
    case WINNOW_ATTRIBUTE_FLOATS:
      return make_tuple(value.count, [&](size_t i) {
        return Reference(PyFloat_FromDouble(static_cast<const double*>(value.data)[i]));
      });
    default:
      return Reference::share(Py_None);
  }
}

Reference describe(const winnow_op_info& op) {
  const Reference attributes = make_tuple(op.attribute_count, [&](size_t i) {
    const winnow_attribute_info& attribute = op.attributes[i];
    return pack(make_text(attribute.name), default_value(attribute.default_value));
  });
  return pack(make_text(op.type), make_text(op.summary), make_names(op.inputs, op.input_count),
              make_names(op.outputs, op.output_count), attributes);
}

}  // namespace

Reference create_context(PyObject* arguments) {
  int threads = 0;
  unsigned long long memory_limit = 0;
  PyObject* plugins = nullptr;
  unpack(arguments, "iKO", &threads, &memory_limit, &plugins);
  Context context(winnow_context_options{.struct_size = sizeof(winnow_context_options),
                                         .threads = threads,
                                         .memory_limit = memory_limit});
  for (const std::string& path : bytes_in(plugins)) context.load_plugin(path);
  return wrap(ContextHandle{std::move(context), memory_limit, tuple_size(plugins) > 0});
}

Reference list_tensor_attributes(PyObject* arguments) {
  PyObject* context = nullptr;
  const char* type = nullptr;
  unpack(arguments, "Oy", &context, &type);
  const winnow_op_info& op = unwrap<ContextHandle>(context).context.op(type);
  std::vector<const char*> names;
  for (size_t i = 0; i < op.attribute_count; ++i) {
    if (op.attributes[i].kind == WINNOW_ATTRIBUTE_TENSOR) names.push_back(op.attributes[i].name);
  }
  return make_list(names.size(), [&](size_t i) { return make_text(names[i]); });
}

Reference list_operators(PyObject* context) {
  const auto ops = unwrap<ContextHandle>(context).context.ops();
  return make_tuple(ops.size(), [&](size_t i) { return describe(*ops[i]); });
}

}  // namespace winnow::python
