// The operators that compute, apart from those of elementwise.hpp.
#pragma once

#include <map>

#include "reference/numbers.hpp"

namespace winnow::reference {

const std::map<std::string, Operator>& arithmetic_operators();

}  // namespace winnow::reference
