// The first check of a graph file: that its bytes are safe to read through the generated accessors.
#pragma once

#include <cstdint>
#include <span>

#include "winnow_generated.h"

namespace winnow::internal {

// `bytes` is aligned to 8 and within the size limit. On return every offset is in bounds and
// aligned, every enum value and union tag is known, every op has its table, and no string holds a
// null character.
const schema::Graph& verify_graph(std::span<const uint8_t> bytes);

}  // namespace winnow::internal
