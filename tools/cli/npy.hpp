// NumPy's .npy files. NumPy has no bfloat16; its two-byte void type stands for it, as in ml_dtypes.
// Bad input throws std::runtime_error, whose message may quote bytes of the file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "winnow/winnow.h"

namespace winnow::npy {

struct Array {
  winnow_dtype dtype = WINNOW_NONE;
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;  // in elements; empty unless the file is in Fortran order
  std::vector<std::byte> bytes;       // in this machine's byte order

  // The result points into this object.
  winnow_tensor view() const {
    return {bytes.data(), dtype, static_cast<std::int32_t>(shape.size()), shape.data(),
            strides.empty() ? nullptr : strides.data()};
  }
};

// The array in the bytes of a .npy file, which need not be trusted or aligned.
Array parse(std::span<const std::byte> file);

// Likewise, but the array takes over the memory, so that a large one is held only once.
Array decode(std::vector<std::byte> file);

// The array in the file at `path`. Messages name the path.
Array read(const std::string& path);

// A dense tensor's .npy file is its header followed by its payload, which is not copied.
std::string header(const winnow_tensor& tensor);
std::span<const std::byte> payload(const winnow_tensor& tensor);

}  // namespace winnow::npy
