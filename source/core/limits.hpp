// The limits on a graph and a session. The one on rank is in base/tensor.hpp.
#pragma once

#include "base/error.hpp"

namespace winnow::internal {

inline constexpr uint64_t kMaxGraphBytes = uint64_t{1} << 30;
inline constexpr size_t kMaxNodes = 65'536;
inline constexpr int kMaxSubgraphDepth = 8;
inline constexpr uint64_t kDefaultMemoryLimit = uint64_t{4} << 30;

inline void check_graph_size(uint64_t bytes) {
  if (bytes <= kMaxGraphBytes) return;
  fail(WINNOW_LIMIT_EXCEEDED, "%" PRIu64 " bytes exceed the graph size limit of 1 GiB", bytes);
}

inline void check_node_count(size_t count) {
  if (count <= kMaxNodes) return;
  fail(WINNOW_LIMIT_EXCEEDED, "%zu nodes exceed the node limit of %zu", count, kMaxNodes);
}

}  // namespace winnow::internal
