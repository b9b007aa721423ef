// The operators that compute, apart from those of elementwise.hpp.
#pragma once

#include <map>

#include "reference/numbers.hpp"

namespace winnow::reference {

uint64_t cast_element(winnow_dtype from, winnow_dtype to, uint64_t bits);

const std::map<std::string, Operator>& arithmetic_operators();

}  // namespace winnow::reference
