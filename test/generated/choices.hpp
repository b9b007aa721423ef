// Decisions read from bytes: a fuzzer's, or random ones. Past the end every decision is the
// plainest.
#pragma once

#include <span>

#include "support/arrays.hpp"
#include "support/random.hpp"

namespace winnow::test {

class Choices {
 public:
  explicit Choices(std::span<const uint8_t> bytes) : rest_(bytes) {}

  bool is_spent() const { return rest_.empty(); }

  // All ranges include both ends. An empty one gives `least`.
  int64_t between(int64_t least, int64_t most);
  bool one_in(int64_t chances) { return between(1, chances) == chances; }
  // Each order of magnitude is about as likely as any other.
  int64_t size_between(int64_t least, int64_t most);

  template <class List>
  auto pick(const List& choices) {
    return std::begin(choices)[between(0, std::ssize(choices) - 1)];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  // One of a set in the form of winnow_port::dtypes.
  winnow_dtype dtype(uint32_t types);
  // With `elements` at most. Now and then it is empty.
  Shape shape(int64_t rank, int64_t elements);
  // Values at which sizes overflow or conversions go wrong, and their neighbours.
  int64_t hostile_integer();
  double hostile_real();
  // For bulk data, which would use the bytes up.
  Random random() { return Random(static_cast<uint64_t>(between(0, 65'535))); }

 private:
  std::span<const uint8_t> rest_;
};

// Enough for a few nodes.
std::vector<uint8_t> random_bytes(Random& random);

}  // namespace winnow::test
