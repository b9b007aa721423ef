// Notes in one bit each which elements pass a test, and lists those that did.
#pragma once

#include <cstddef>
#include <cstdint>

#include "parallel/executor.hpp"

namespace winnow::internal {

// An element passes if its bits under `mask` lie in [low, high]. The range may wrap around.
struct BitmaskRule {
  uint64_t mask;
  uint64_t low;
  uint64_t high;
};

// Moves from the coordinate `start` along an axis of `length`. What a step carries over to the axis
// before is (step * factor + addend) >> 32.
struct Advance {
  int64_t start;
  int64_t length;
  int64_t factor;
  int64_t addend;
};

class Bitmasker {
 public:
  // Elements are tested this many at a time.
  static constexpr int64_t kGroup = 128;
  // A list needs this much room past its end.
  static constexpr int64_t kListSlack = 16;

  explicit Bitmasker(int item_size);

  static int64_t word_count(int64_t count) { return (count + kGroup - 1) / kGroup * (kGroup / 64); }

  // Writes word_count(count) words, and returns the number of set bits.
  int64_t fill(const std::byte* elements, int64_t count, const BitmaskRule& rule,
               uint64_t* words) const {
    return fill_(elements, count, rule, words);
  }

  // Writes the rising positions of the `set_bits` set bits in `words`.
  void list(const uint64_t* words, int64_t count, int64_t set_bits, uint32_t* positions) const {
    list_(words, count, set_bits, positions);
  }

  // The same two for counts of any size: these look for a cancellation.
  int64_t fill(const std::byte* elements, int64_t count, const BitmaskRule& rule, uint64_t* words,
               const Executor& executor) const;
  void list(const uint64_t* words, int64_t count, int64_t set_bits, uint32_t* positions,
            const Executor& executor) const;

  // Turns leading `steps` into int64 coordinates, in whole vectors, and overwrites them with their
  // carries. Returns how many it has done.
  int64_t advance(const Advance& move, uint32_t* steps, int64_t count,
                  std::byte* coordinates) const {
    return advance_(move, steps, count, coordinates);
  }

  using AdvanceSteps = int64_t (*)(const Advance&, uint32_t*, int64_t, std::byte*);
  using Fill = int64_t (*)(const std::byte*, int64_t, const BitmaskRule&, uint64_t*);
  using List = void (*)(const uint64_t*, int64_t, int64_t, uint32_t*);

 private:
  int item_size_;
  Fill fill_;
  List list_;
  AdvanceSteps advance_;
};

}  // namespace winnow::internal
