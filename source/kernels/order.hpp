// Every element maps to a signed integer key of its own width, and the larger key wins. So one
// kernel for each width serves all types and both directions, and no floating-point mode of the
// host can change an answer.
#pragma once

#include <limits>

#include "base/dtype.hpp"

namespace winnow::internal {

enum class Prefer : uint8_t { largest, smallest };
enum class Nans : uint8_t { win, lose };

struct Order {
  Order(DType dtype, Prefer prefer, Nans nans);

  // With NaN above +inf, as in a sort.
  static Order sorting(DType dtype, Prefer prefer) {
    return {dtype, prefer, prefer == Prefer::largest ? Nans::win : Nans::lose};
  }

  // The order of this one's keys: they are their own keys.
  Order of_keys() const;

  bool is_nan(int64_t key) const { return infinity != 0 && key == nan_key; }

  int size;
  bool merges;           // whether several bit patterns share a key: floats and bool
  int64_t flip = 0;      // toggled in an integer or bool; negative to negate a float
  int64_t infinity = 0;  // its bits, for floats
  int64_t nan_key = 0;
  int64_t top = 0;  // no key is larger
};

// An Order, for elements as wide as `Bits`.
template <class Bits, bool kMerging>
struct Keys {
  using Key = Bits;
  static constexpr bool kIsFloat = kMerging && sizeof(Key) > 1;
  static constexpr bool kIsBool = kMerging && sizeof(Key) == 1;
  static constexpr Key kMagnitude = std::numeric_limits<Key>::max();

  Keys() = default;
  explicit Keys(const Order& order)
      : flip(static_cast<Key>(order.flip)),
        infinity(static_cast<Key>(order.infinity)),
        nan_key(static_cast<Key>(order.nan_key)) {}

  Key at(const void* elements, int64_t index) const {
    const auto bits = load<Key>(elements, index);
    if constexpr (kIsFloat) {
      const auto magnitude = static_cast<Key>(bits & kMagnitude);
      const auto number = static_cast<Key>((bits ^ flip) < 0 ? -magnitude : magnitude);
      return magnitude > infinity ? nan_key : number;
    } else {
      return static_cast<Key>((kIsBool ? Key{bits != 0} : bits) ^ flip);
    }
  }

  // Whether one bit pattern alone has this key.
  bool is_unique(Key key) const { return kIsFloat ? key != 0 && key != nan_key : !kIsBool; }

  // That bit pattern.
  Key bits_of(Key key) const {
    if constexpr (kIsFloat) {
      return static_cast<Key>((key < 0 ? -key : key) | ((key ^ flip) & ~kMagnitude));
    } else {
      return static_cast<Key>(key ^ flip);
    }
  }

  Key flip = 0;
  Key infinity = 0;
  Key nan_key = 0;
};

template <class Key>
using PlainKeys = Keys<Key, false>;

// Calls `visit` with a value of the Keys type that serves `order`.
template <class Visit>
decltype(auto) with_keys(const Order& order, Visit&& visit) {
  return with_width(order.size, [&]<class Key>(Key) {
    return order.merges ? visit(Keys<Key, true>()) : visit(Keys<Key, false>());
  });
}

}  // namespace winnow::internal
