// Tensors for people to read.
#pragma once

#include <cstddef>
#include <functional>
#include <string>

#include "winnow/winnow.h"

namespace winnow::cli {

// "float32 [2, 3]"
std::string format_type(const winnow_tensor& tensor);

// "float32 [batch, ?, 3]", or "any type, any shape". Labels are not yet made printable.
std::string format_type(const winnow_tensor_info& declaration);

// The elements of a dense tensor as nested lists. A large one shows only the ends of each axis.
std::string format_elements(const winnow_tensor& tensor);

// "[1, 2, 3]" on one line; a long list shows only its start.
std::string format_list(std::size_t count, const std::function<std::string(std::size_t)>& item);

}  // namespace winnow::cli
