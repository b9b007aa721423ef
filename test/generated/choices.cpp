#include "generated/choices.hpp"

#include <algorithm>
#include <bit>

namespace winnow::test {

int64_t Choices::between(int64_t least, int64_t most) {
  if (most <= least) return least;
  const uint64_t span = static_cast<uint64_t>(most) - static_cast<uint64_t>(least);
  uint64_t value = 0;
  for (uint64_t left = span; left != 0 && !rest_.empty(); left >>= 8, rest_ = rest_.subspan(1)) {
    value = value << 8 | rest_[0];
  }
  return static_cast<int64_t>(static_cast<uint64_t>(least) +
                              (span == UINT64_MAX ? value : value % (span + 1)));
}

int64_t Choices::size_between(int64_t least, int64_t most) {
  const int64_t span = std::max<int64_t>(most - least, 0);
  const int64_t width =
      between(0, static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(span))));
  return least + between(0, std::min(span, int64_t{1} << width));
}

winnow_dtype Choices::dtype(uint32_t types) {
  std::vector<winnow_dtype> offered;
  for (const winnow_dtype dtype : kAllTypes) {
    if (types == 0 || (types >> dtype & 1) != 0) offered.push_back(dtype);
  }
  return pick(offered);
}

Shape Choices::shape(int64_t rank, int64_t elements) {
  Shape shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    const int64_t length = one_in(40) ? 0 : size_between(1, elements);
    elements /= std::max<int64_t>(length, 1);
    shape.insert(shape.begin() + between(0, axis), length);
  }
  return shape;
}

int64_t Choices::hostile_integer() {
  const uint64_t edge = uint64_t{1}
                        << pick({0, 1, 3, 7, 8, 15, 16, 24, 31, 32, 40, 60, 61, 62, 63});
  const uint64_t near = edge + static_cast<uint64_t>(between(-1, 1));
  return static_cast<int64_t>(one_in(3) ? 0 - near : near);
}

double Choices::hostile_real() {
  const double size = pick({0.0, 0.5, 1.0, 1 - 0x1p-53, 5e-324, 1e-45, 1e-38, 3e38, 1e39, 1e308,
                            0x1p63, kInfinity, kNan});
  return one_in(4) ? -size : size;
}

std::vector<uint8_t> random_bytes(Random& random) {
  std::vector<uint8_t> bytes(512);
  for (uint8_t& byte : bytes) byte = static_cast<uint8_t>(random.bits());
  return bytes;
}

}  // namespace winnow::test
