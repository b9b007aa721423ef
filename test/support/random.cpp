#include "support/random.hpp"

#include <algorithm>
#include <bit>

namespace winnow::test {

int64_t Random::size_between(int64_t least, int64_t most) {
  const auto span = static_cast<uint64_t>(most - least);
  const uint64_t width = up_to(static_cast<uint64_t>(std::bit_width(span)));
  return least + static_cast<int64_t>(up_to(std::min(span, uint64_t{1} << width)));
}

}  // namespace winnow::test
