// Plain implementations of the operators, written to be read. They use no test framework and none
// of the library's code but the sizes and names of the types.
#pragma once

#include <string>
#include <vector>

#include "reference/array.hpp"
#include "winnow/winnow.hpp"

namespace winnow::reference {

using Attributes = std::vector<Attribute>;

// All outputs of the operator `type`. Throws Refusal for values and shapes that it does not take.
// The attributes' names and kinds, and the inputs' types, must be right.
Arrays run(const std::string& type, const Attributes& attributes, const Arrays& inputs,
           size_t variadic_outputs = 1);

// Where an operator leaves an order open, puts its outputs into one fixed order.
Arrays in_canonical_order(const std::string& type, const Attributes& attributes, Arrays outputs);

}  // namespace winnow::reference
