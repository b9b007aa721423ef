// The ways in which an input's elements can lie in memory.
#pragma once

#include "support/arrays.hpp"
#include "support/guarded_memory.hpp"
#include "support/random.hpp"

namespace winnow::test {

enum class Layout {
  dense,
  padded,      // gaps between rows
  stepped,     // gaps between the elements of a row too
  transposed,  // axes in another order
  reversed,    // negative strides
  broadcast,   // zero strides
  windows,     // rows that overlap
  tangled      // several of these at once
};

// Dense half of the time.
Layout random_layout(Random& random);
// Never dense by design, though it may come out so.
Layout strided_layout(Random& random);

struct Input {
  Input() = default;
  // Dense. Implicit, so that a list of arrays is a list of inputs.
  Input(Array array) : values(std::move(array)) {}
  // Where the layout gives several elements one address, they become equal.
  Input(Array array, Layout layout, Random& random);

  Array values;
  Shape strides;            // none: the library gets null
  size_t misalignment = 0;  // in elements, from a multiple of 64 bytes
};

// An input in guarded memory. The gaps between its elements are guarded too.
class PlacedInput {
 public:
  // Borrows `input`.
  explicit PlacedInput(const Input& input, Fence fence = Fence::none);

  winnow_tensor tensor() const;
  // Call it after the last run: it lifts the poison from the gaps.
  bool is_unchanged() const;

 private:
  const Input& input_;
  GuardedBuffer buffer_;
  uint8_t* origin_;
  std::vector<uint8_t> snapshot_;
};

}  // namespace winnow::test
