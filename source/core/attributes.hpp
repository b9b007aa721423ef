// Checking named attributes against what an operator declares.
#pragma once

#include <span>

#include "base/memory.hpp"
#include "winnow/winnow.h"

namespace winnow::internal {

// Returns one entry for each declared attribute, in the declared order and of the declared kind,
// copied into `pool`; WINNOW_ATTRIBUTE_NONE marks those not given. A string that has choices also
// gets its choice's number in `integer`.
std::span<winnow_attribute> resolve_attributes(const winnow_op_info& op,
                                               std::span<const winnow_attribute> given, Pool& pool);

}  // namespace winnow::internal
