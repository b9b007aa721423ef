#include "arrays.hpp"

#include <algorithm>

namespace winnow::python {
namespace {

// What the capsule in an array's __array_struct__ points to.
struct ArrayInterface {
  static constexpr int kNotSwapped = 0x200;

  int two;
  int rank;
  char kind;
  int item_size;
  int flags;
  const intptr_t* shape;
  const intptr_t* byte_strides;
  void* data;
};

// These references last as long as the process.
struct {
  PyObject* array_type;
  PyObject* empty;
  PyObject* interface_name;
  PyObject* find_dtype;
  std::array<PyObject*, WINNOW_BOOL + 1> dtypes;
} numpy;

Reference interface_capsule(PyObject* array) {
  return Reference(PyObject_GetAttr(array, numpy.interface_name));
}

const ArrayInterface& interface_in(const Reference& capsule) {
  const void* interface = PyCapsule_GetPointer(capsule.get(), nullptr);
  if (interface == nullptr) throw PythonError();
  return *static_cast<const ArrayInterface*>(interface);
}

// Looked up on first use, so that only bfloat16 results import ml_dtypes.
PyObject* numpy_dtype(winnow_dtype dtype) {
  PyObject*& known = numpy.dtypes.at(static_cast<size_t>(dtype));
  if (known == nullptr) {
    known = call(numpy.find_dtype, make_text(winnow_dtype_name(dtype)).get()).release();
  }
  return known;
}

bool holds_bfloat16(PyObject* array) {
  Reference object = Reference::share(array);
  for (const char* name : {"dtype", "type", "__name__"}) {
    object = Reference(PyObject_GetAttrString(object.get(), name));
  }
  return PyUnicode_CompareWithASCIIString(object.get(), "bfloat16") == 0;
}

winnow_dtype element_type(PyObject* array, const ArrayInterface& interface) {
  const int size = interface.item_size;
  const auto by_size = [size](winnow_dtype one, winnow_dtype two, winnow_dtype four,
                              winnow_dtype eight) -> winnow_dtype {
    return size == 1 ? one : size == 2 ? two : size == 4 ? four : size == 8 ? eight : WINNOW_NONE;
  };
  switch (interface.kind) {
    case 'f':
      return by_size(WINNOW_NONE, WINNOW_FLOAT16, WINNOW_FLOAT32, WINNOW_FLOAT64);
    case 'i':
      return by_size(WINNOW_INT8, WINNOW_INT16, WINNOW_INT32, WINNOW_INT64);
    case 'u':
      return by_size(WINNOW_UINT8, WINNOW_UINT16, WINNOW_UINT32, WINNOW_UINT64);
    case 'b':
      return WINNOW_BOOL;
    default:
      return size == 2 && holds_bfloat16(array) ? WINNOW_BFLOAT16 : WINNOW_NONE;
  }
}

// Calls numpy.empty or numpy.ndarray, which both start with a shape and a type.
template <typename... Rest>
Reference construct(PyObject* constructor, const Layout& layout, Rest... rest) {
  PyObject* dtype = numpy_dtype(layout.dtype);
  const Reference shape = make_integers(layout.shape.data(), static_cast<size_t>(layout.rank));
  try {
    return call(constructor, shape.get(), dtype, rest...);
  } catch (const PythonError&) {
    if (PyErr_ExceptionMatches(PyExc_ValueError) == 0) throw;
    PyErr_Clear();
    throw Error(WINNOW_LIMIT_EXCEEDED, "a result's shape is too large for a NumPy array");
  }
}

}  // namespace

Layout::Layout(const winnow_tensor& tensor) : dtype(tensor.dtype), rank(tensor.rank) {
  for (int32_t axis = 0; axis < rank; ++axis) shape[axis] = tensor.shape[axis];
}

void import_numpy() {
  numpy.array_type = import_from("numpy", "ndarray").release();
  numpy.empty = import_from("numpy", "empty").release();
  numpy.interface_name = Reference(PyUnicode_InternFromString("__array_struct__")).release();
  numpy.find_dtype = import_from("winnow._tensors", "find_dtype").release();
}

bool is_plain_array(PyObject* object) {
  return reinterpret_cast<PyObject*>(Py_TYPE(object)) == numpy.array_type;
}

winnow_tensor view_array(PyObject* array, Dimensions& shape, Dimensions& strides) {
  const Reference capsule = interface_capsule(array);
  const ArrayInterface& interface = interface_in(capsule);
  if (interface.rank > WINNOW_MAX_RANK) {
    throw Error(WINNOW_LIMIT_EXCEEDED, "the rank is limited to " + std::to_string(WINNOW_MAX_RANK) +
                                           ", but the array has rank " +
                                           std::to_string(interface.rank));
  }
  const winnow_dtype dtype = element_type(array, interface);
  if (dtype == WINNOW_NONE || (interface.flags & ArrayInterface::kNotSwapped) == 0) return {};

  auto address_bits = reinterpret_cast<intptr_t>(interface.data);
  for (int axis = 0; axis < interface.rank; ++axis) {
    shape[axis] = interface.shape[axis];
    strides[axis] = interface.byte_strides[axis] / interface.item_size;
    if (shape[axis] > 1) address_bits |= interface.byte_strides[axis];
  }
  const bool empty = std::count(shape.begin(), shape.begin() + interface.rank, 0) > 0;
  if (!empty && (address_bits & (interface.item_size - 1)) != 0) return {};
  return {empty ? nullptr : interface.data, dtype, interface.rank, shape.data(), strides.data()};
}

NewArray make_array(const Layout& layout) {
  Reference array = construct(numpy.empty, layout);
  void* data = interface_in(interface_capsule(array.get())).data;
  return {std::move(array), static_cast<std::byte*>(data)};
}

Reference make_view(const Layout& layout, PyObject* storage, size_t offset) {
  return construct(numpy.array_type, layout, storage, Reference(PyLong_FromSize_t(offset)).get());
}

}  // namespace winnow::python
