#include "inputs.hpp"

#include "aligned_copy.hpp"

namespace winnow::python {
namespace {

// The reference lasts as long as the process.
PyObject* prepare_input = nullptr;

std::string dtype_text(PyObject* array) {
  const Reference dtype(PyObject_GetAttrString(array, "dtype"));
  const Reference text(without_unwinding([&] { return PyObject_Str(dtype.get()); }));
  return bytes_of(Reference(PyUnicode_AsUTF8String(text.get())).get());
}

// False for any other object, and for an int that needs more than 64 bits.
bool read_integer(PyObject* object, int64_t& value) {
  if (!PyLong_CheckExact(object)) return false;
  int overflow = 0;
  value = PyLong_AsLongLongAndOverflow(object, &overflow);
  return overflow == 0;
}

}  // namespace

void import_input_conversion() {
  prepare_input = import_from("winnow._tensors", "prepare_input").release();
}

winnow_tensor Input::read(PyObject* object, const winnow_tensor_info& declared) {
  if (object == Py_None) return {};
  try {
    if (unaligned_ != nullptr) return view_dlpack(*unaligned_);
    winnow_tensor tensor{};
    if (is_plain_array(object)) {
      tensor = hold_array(object);
    } else if (declared.dtype == WINNOW_NONE) {
      tensor = hold_numbers(object);
    }
    return tensor.dtype != WINNOW_NONE ? tensor : convert(object, declared);
  } catch (const Error& error) {
    throw Error(error.status(), std::string("'") + declared.name + "': " + error.what());
  }
}

// Parameters come as a float, an int or a short tuple of ints, and making arrays of them would take
// longer than a small run. For any other object the type is WINNOW_NONE.
winnow_tensor Input::hold_numbers(PyObject* object) {
  if (PyFloat_CheckExact(object)) {
    real_ = PyFloat_AsDouble(object);
    return {&real_, WINNOW_FLOAT64};
  }
  if (read_integer(object, integers_[0])) return {integers_.data(), WINNOW_INT64};
  const size_t count = PyTuple_CheckExact(object) ? tuple_size(object) : 0;
  if (count == 0 || count > integers_.size()) return {};
  for (size_t i = 0; i < count; ++i) {
    if (!read_integer(tuple_item(object, i), integers_[i])) return {};
  }
  shape_[0] = static_cast<int64_t>(count);
  return {integers_.data(), WINNOW_INT64, 1, shape_.data()};
}

winnow_tensor Input::hold_array(PyObject* array) {
  array_ = Reference::share(array);
  return view_array(array, shape_, strides_);
}

winnow_tensor Input::convert(PyObject* object, const winnow_tensor_info& declared) {
  const Reference prepared = call(prepare_input, object, make_text(declared.name).get(),
                                  make_text(winnow_dtype_name(declared.dtype)).get());
  PyObject* source = nullptr;
  int lasting = 0;
  unpack(prepared.get(), "Op", &source, &lasting);
  lasting_ = lasting != 0;
  if (!is_plain_array(source)) return take_dlpack(source);
  const winnow_tensor tensor = hold_array(source);
  if (tensor.dtype == WINNOW_NONE) {
    throw Error(WINNOW_UNSUPPORTED, "Winnow has no element type " + dtype_text(source));
  }
  return tensor;
}

// By DLPack's protocol, the consumer renames the capsule and then owes the call of the deleter.
template <typename Managed>
Managed* Input::take(PyObject* capsule, const char* name, const char* used_name) {
  if (PyCapsule_IsValid(capsule, name) == 0) return nullptr;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, name));
  if (PyCapsule_SetName(capsule, used_name) != 0) throw PythonError();
  dlpack_ = std::shared_ptr<Managed>(managed, [](Managed* self) {
    if (self->deleter != nullptr) without_unwinding([&] { self->deleter(self); });
  });
  return managed;
}

winnow_tensor Input::take_dlpack(PyObject* capsule) {
  const DLTensor* source = nullptr;
  if (const auto* versioned = take<DLManagedTensorVersioned>(capsule, "dltensor_versioned",
                                                             "used_dltensor_versioned")) {
    if (versioned->version.major != DLPACK_MAJOR_VERSION) {
      throw Error(WINNOW_UNSUPPORTED, "DLPack: the major version must be 1, but is " +
                                          std::to_string(versioned->version.major));
    }
    source = &versioned->dl_tensor;
  } else if (const auto* legacy = take<DLManagedTensor>(capsule, "dltensor", "used_dltensor")) {
    source = &legacy->dl_tensor;
  } else {
    throw Error(WINNOW_INVALID_ARGUMENT, "not a DLPack capsule, or one that was already used");
  }
  return view_dlpack(*source);
}

winnow_tensor Input::view_dlpack(const DLTensor& source) {
  // The conversion refuses an unaligned address, so it gets none.
  DLTensor layout = source;
  layout.data = nullptr;
  winnow_tensor tensor{};
  checked(winnow_tensor_from_dlpack, &layout, &tensor);
  if (source.data != nullptr)
    tensor.data = static_cast<std::byte*>(source.data) + source.byte_offset;
  // A producer may point to its tensor's own dimensions, which another thread can change mid-run.
  for (int32_t axis = 0; axis < tensor.rank; ++axis) {
    shape_[axis] = tensor.shape[axis];
    if (tensor.strides != nullptr) strides_[axis] = tensor.strides[axis];
  }
  tensor.shape = shape_.data();
  if (tensor.strides != nullptr) tensor.strides = strides_.data();
  if (reinterpret_cast<uintptr_t>(tensor.data) % winnow_dtype_size(tensor.dtype) == 0)
    return tensor;

  if (std::exchange(lasting_, false)) unaligned_ = &source;
  const Dimensions source_strides = strides_;
  if (tensor.strides != nullptr) tensor.strides = source_strides.data();
  AlignedCopy copy = copy_aligned(tensor, strides_);
  array_ = std::move(copy.storage);
  return copy.tensor;
}

Inputs::Inputs(PyObject* objects, const winnow_session_info& session)
    : objects_(objects), session_(session), inputs_(tuple_size(objects)), tensors_(inputs_.size()) {
  read(true);
}

void Inputs::read(bool all) {
  element_count_ = 0;
  // Surplus inputs stay unread; the run refuses them by their count.
  for (size_t i = 0; i < inputs_.size() && i < session_.input_count; ++i) {
    winnow_tensor& tensor = tensors_[i];
    if (all || !inputs_[i].is_lasting()) {
      tensor = inputs_[i].read(tuple_item(objects_, i), session_.inputs[i]);
      lasting_ &= inputs_[i].is_lasting();
    }
    double count = 1;
    for (int32_t axis = 0; axis < tensor.rank; ++axis) {
      count *= static_cast<double>(tensor.shape[axis]);
    }
    element_count_ += count;
  }
}

}  // namespace winnow::python
