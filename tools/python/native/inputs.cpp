#include "inputs.hpp"

#include "winnow/dlpack.h"

namespace winnow::python {
namespace {

// The reference lasts as long as the process.
PyObject* prepare_input = nullptr;

std::string dtype_text(PyObject* array) {
  const Reference dtype(PyObject_GetAttrString(array, "dtype"));
  const Reference text(without_unwinding([&] { return PyObject_Str(dtype.get()); }));
  return bytes_of(Reference(PyUnicode_AsUTF8String(text.get())).get());
}

}  // namespace

void import_input_conversion() {
  prepare_input = import_from("winnow._tensors", "prepare_input").release();
}

winnow_tensor Input::read(PyObject* object, const winnow_tensor_info& declared) {
  if (object == Py_None) return {};
  try {
    const winnow_tensor tensor = is_plain_array(object) ? hold_array(object) : winnow_tensor{};
    return tensor.dtype != WINNOW_NONE ? tensor : convert(object, declared);
  } catch (const Error& error) {
    throw Error(error.status(), std::string("'") + declared.name + "': " + error.what());
  }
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
  winnow_tensor tensor{};
  checked(winnow_tensor_from_dlpack, source, &tensor);
  // A producer may point to its tensor's own dimensions, which another thread can change mid-run.
  for (int32_t axis = 0; axis < tensor.rank; ++axis) {
    shape_[axis] = tensor.shape[axis];
    if (tensor.strides != nullptr) strides_[axis] = tensor.strides[axis];
  }
  tensor.shape = shape_.data();
  if (tensor.strides != nullptr) tensor.strides = strides_.data();
  return tensor;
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
