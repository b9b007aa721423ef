// Checking named attributes against what an operator declares.
#pragma once

#include <span>

#include "base/memory.hpp"
#include "winnow/winnow.h"
#include "winnow_generated.h"

namespace winnow::internal {

// Returns one entry for each declared attribute, in the declared order and of the declared kind,
// copied into `pool`; WINNOW_ATTRIBUTE_NONE marks those not given. A string that has choices also
// gets its choice's number in `integer`.
std::span<winnow_attribute> resolve_attributes(const winnow_op_info& op,
                                               std::span<const winnow_attribute> given, Pool& pool);

// The same from a stored op. An attribute of a built-in operator that has its default counts as
// not given, and one that is a list points into the op.
std::span<winnow_attribute> read_attributes(const schema::Op& stored, const winnow_op_info& op,
                                            Pool& pool);

}  // namespace winnow::internal
