// The operators that compute, element by element and along axes.
#pragma once

#include <functional>
#include <map>

#include "reference/call.hpp"

namespace winnow::reference {

using Operator = std::function<Arrays(const Call&)>;

const std::map<std::string, Operator>& arithmetic_operators();

}  // namespace winnow::reference
