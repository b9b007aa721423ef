// Winnow wants a tensor aligned to its elements, which the host does not promise.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>

#include "winnow/winnow.h"

namespace winnow::in_onnxruntime {

inline bool is_aligned(const void* data, winnow_dtype dtype) {
  const std::size_t width = winnow_dtype_size(dtype);
  return width == 0 || (reinterpret_cast<std::uintptr_t>(data) & (width - 1)) == 0;
}

// Aligned memory that takes the place of the host's.
class StandIn {
 public:
  StandIn() = default;

  // It holds a copy of the dense tensor.
  static StandIn for_input(const winnow_tensor& tensor) {
    std::size_t size = winnow_dtype_size(tensor.dtype);
    for (int axis = 0; axis < tensor.rank; ++axis) {
      size *= static_cast<std::size_t>(tensor.shape[axis]);
    }
    StandIn stand_in(tensor.data, nullptr, size);
    std::memcpy(stand_in.data(), tensor.data, size);
    return stand_in;
  }
  static StandIn for_output(void* memory, std::size_t size) { return {memory, memory, size}; }

  const void* original() const { return original_; }
  void* data() const { return words_.get(); }
  // It does nothing unless this stands in for an output.
  void copy_back() const {
    if (destination_ != nullptr) std::memcpy(destination_, data(), size_);
  }

 private:
  StandIn(const void* original, void* destination, std::size_t size)
      : original_(original),
        destination_(destination),
        size_(size),
        words_(std::make_unique_for_overwrite<std::uint64_t[]>(size / sizeof(std::uint64_t) + 1)) {}

  const void* original_ = nullptr;
  void* destination_ = nullptr;
  std::size_t size_ = 0;
  std::unique_ptr<std::uint64_t[]> words_;
};

}  // namespace winnow::in_onnxruntime
