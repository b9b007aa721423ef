// The operators in this build.
#pragma once

#include "core/registry.hpp"

namespace winnow::internal {

void register_built_ins(Registry& registry);

}  // namespace winnow::internal
