// Changing the CPU as the library sees it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace winnow::test {

struct VectorTarget {
  std::string name;
  int64_t highway_mask;
};

// Each instruction set that both the library and this CPU have, best first.
const std::vector<VectorTarget>& vector_targets();

// Sessions that are made and run during its life use the target.
class UsingTarget {
 public:
  explicit UsingTarget(const VectorTarget& target);
  UsingTarget(const UsingTarget&) = delete;
  ~UsingTarget();
};

// During its life this thread treats subnormals as zero, as a host built with -ffast-math does. It
// also rounds toward zero, and on x86 traps invalid operations, division by zero and overflow.
class UnusualFloatMode {
 public:
  explicit UnusualFloatMode(bool enabled);
  UnusualFloatMode(const UnusualFloatMode&) = delete;
  ~UnusualFloatMode();

 private:
  uint64_t saved_;
};

}  // namespace winnow::test
