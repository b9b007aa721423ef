// The oldest format that holds a graph. A library skips the fields that it doesn't know, so only
// the version keeps it from running a graph that it would misread.
#pragma once

#include "winnow_generated.h"

namespace winnow::internal {

inline constexpr uint32_t kNewestFormat = 2;

// `graph` has been verified, or was written here. The version that it states plays no part.
uint32_t needed_format(const schema::Graph& graph);

}  // namespace winnow::internal
