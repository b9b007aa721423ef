#include "ops/built_ins.hpp"

namespace winnow::internal {

// CMakeLists.txt in this folder holds the list, and writes a WINNOW_OP line for each operator that
// the build has chosen.
#define WINNOW_OP(Name) \
  template <>           \
  BuiltIn define<schema::Name>();
#include "chosen_ops.inc"
#undef WINNOW_OP

void register_built_ins(Registry& registry) {
#define WINNOW_OP(Name) registry.add(define<schema::Name>());
#include "chosen_ops.inc"
#undef WINNOW_OP
}

}  // namespace winnow::internal
