// Every element maps to a signed integer key of its own width, and the larger key wins. So one
// kernel for each width serves all types and both directions.
#pragma once

#include <algorithm>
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

  bool is_nan(int64_t key) const { return merges && size > 1 && key == nan_key; }

  int size;
  bool merges;        // whether several bit patterns share a key: floats and bool
  int64_t flip = 0;   // bits to toggle first
  int64_t top = 0;    // no key is larger
  int64_t floor = 0;  // no key is smaller

  // A float's key is its signed magnitude plus `zero_key`, held between `floor` and `top`. That sum
  // puts one infinity at the end of the range, so the NaNs beyond it wrap around to join the
  // others.
  int64_t zero_key = 0;
  int64_t nan_key = 0;
};

struct Best {
  int64_t key;
  int64_t index;
};

// An Order, for elements as wide as `Bits`.
template <class Bits, bool kMerging>
struct Keys {
  using Key = Bits;
  static constexpr bool kIsFloat = kMerging && sizeof(Key) > 1;
  static constexpr bool kIsBool = kMerging && sizeof(Key) == 1;
  static constexpr Key kSign = std::numeric_limits<Key>::min();

  Keys() = default;
  explicit Keys(const Order& order)
      : flip(static_cast<Key>(order.flip)),
        top(static_cast<Key>(order.top)),
        floor(static_cast<Key>(order.floor)),
        zero_key(static_cast<Key>(order.zero_key)),
        nan_key(static_cast<Key>(order.nan_key)) {}

  Key at(const void* elements, int64_t index) const {
    const auto bits = load<Key>(elements, index);
    const auto flipped = static_cast<Key>((kIsBool ? Key{bits != 0} : bits) ^ flip);
    if constexpr (!kIsFloat) return flipped;
    const auto sum =
        static_cast<uint64_t>(signed_magnitude(flipped)) + static_cast<uint64_t>(zero_key);
    return std::max(std::min(static_cast<Key>(sum), top), floor);
  }

  // Whether one bit pattern alone has this key.
  bool is_unique(Key key) const { return kIsFloat ? key != zero_key && key != nan_key : !kIsBool; }

  // That bit pattern.
  Key bits_of(Key key) const {
    return static_cast<Key>((kIsFloat ? signed_magnitude(static_cast<Key>(key - zero_key)) : key) ^
                            flip);
  }

  // From sign and magnitude to two's complement, or back.
  static Key signed_magnitude(Key bits) { return bits < 0 ? static_cast<Key>(kSign - bits) : bits; }

  Key flip = 0;
  Key top = 0;
  Key floor = 0;
  Key zero_key = 0;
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
