// Which instruction set the kernels use.
#pragma once

namespace winnow::internal {

// No kernel uses longer vectors, so buffers can be sized without knowing the instruction set.
inline constexpr int kMaxVectorBytes = 64;

const char* vector_target_name();

}  // namespace winnow::internal
