// Tensors as a graph file holds them.
#pragma once

#include <span>

#include "base/memory.hpp"
#include "base/tensor.hpp"
#include "winnow_generated.h"

namespace winnow::internal {

// An absent vector is empty.
template <class T>
std::span<const T> span_of(const flatbuffers::Vector<T>* vector) {
  return vector != nullptr ? std::span(vector->data(), vector->size()) : std::span<const T>();
}

inline const char* text_of(const flatbuffers::String* text) {
  return text != nullptr ? text->c_str() : "";
}

// Checks a constant against its shape. The result points into the file where it can, and else
// into `pool`.
Tensor read_constant(const schema::Tensor& stored, Pool& pool);

// Checks a host's tensor and copies it, dense, into `pool`.
const winnow_tensor* copy_tensor(const winnow_tensor& tensor, Pool& pool);

}  // namespace winnow::internal
