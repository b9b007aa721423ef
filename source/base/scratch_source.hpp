// Where a kernel's plan gets its working memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace winnow::internal {

// Both functions give uninitialised memory that is aligned to a cache line and lasts until the node
// has run. Asking the same function again may move it. Only the run's own thread may ask, outside
// any parallel loop.
class ScratchSource {
 public:
  virtual std::byte* scratch(int64_t size) = 0;

  // A second block, for a method that the data has chosen. It leaves the first as it is.
  virtual std::byte* extra_scratch(int64_t size) = 0;

 protected:
  ~ScratchSource() = default;
};

}  // namespace winnow::internal
