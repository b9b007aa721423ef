// The files that accelerators' tools write: a tensor's elements, row-major, with no header.
#pragma once

#include <string>

#include "npy.hpp"

namespace winnow::cli {

// A dump can start with any bytes, so only its name can tell that it is one.
bool is_named_as_dump(const std::string& path);

// The type and shape are the declaration's, and the file's size gives one dynamic dimension. A .npy
// file under such a name is read as what it is.
npy::Array read_dump(const std::string& path, const winnow_tensor_info& declared);

}  // namespace winnow::cli
