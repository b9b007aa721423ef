#include <algorithm>
#include <bit>

#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

// Division by a reciprocal goes wrong first around powers of two, and at the top of the range.
Shape random_dims(int64_t room, Random& random) {
  Shape dims(random.one_in(2) ? 1 + random.up_to(2) : 1 + random.up_to(WINNOW_MAX_RANK - 1));
  for (size_t i = 0; i < dims.size(); ++i) {
    const int64_t any = random.size_between(1, room);
    const auto power = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(any)));
    const int64_t last = i + 1 == dims.size() ? room : any;
    dims[i] = std::clamp<int64_t>(
        random.pick({any, last, power + random.between(-1, 1), random.between(1, 100)}), 1, room);
    room /= dims[i];
    std::swap(dims[i], dims[random.up_to(i)]);
  }
  return dims;
}

// Often a multiple of a stride, or one less: the places where a coordinate steps.
Array random_indices(winnow_dtype dtype, const Shape& shape, const Shape& dims, Random& random) {
  const int64_t most = std::min(reference::product(dims) - 1, largest_integer(dtype));
  Shape strides = {1};
  for (size_t i = dims.size(); i > 1; --i) strides.push_back(strides.back() * dims[i - 1]);
  Array indices(dtype, shape);
  for (int64_t i = indices.count() - 1; i >= 0; --i) {
    const int64_t any = random.one_in(8) ? most : random.between(0, most);
    const int64_t step = any - any % random.pick(strides);
    const int64_t index = random.pick({any, step, std::max<int64_t>(step - 1, 0)});
    indices.set_bits(i, static_cast<uint64_t>(index));
  }
  return indices;
}

Case make(winnow_dtype dtype, const Shape& shape, Random& random) {
  const int64_t room = random.pick<int64_t>(
      {largest_integer(dtype), largest_integer(dtype), 1 << 24, int64_t{1} << 33, INT64_MAX});
  const Shape dims = random_dims(room, random);
  Case test{.op = "UnravelIndex", .seed = random.bits()};
  Array indices = random_indices(dtype, shape, dims, random);
  test.inputs.emplace_back(std::move(indices), random_layout(random), random);
  give_list(test, "dims", 1, dims, random);
  return test;
}

Case make_any(Random& random) {
  const winnow_dtype dtype = random.pick(kIntegerTypes);
  const int rank = static_cast<int>(random.between(0, WINNOW_MAX_RANK - 1));
  return make(dtype, random_shape(random, rank, 3000), random);
}

TEST_SUITE_BEGIN("UnravelIndex");

TEST_CASE("UnravelIndex: every number of indices") {
  Random random;
  for (const int64_t count : edge_sizes(random)) {
    for (const winnow_dtype dtype : kIntegerTypes) {
      if (count < 5000 || random.one_in(4)) check(make(dtype, {count}, random));
    }
  }
}

TEST_CASE("UnravelIndex: every divisor") {
  Random random;
  for (const int64_t divisor : edge_sizes(random, int64_t{1} << 61)) {
    if (divisor == 0) continue;
    for (const winnow_dtype dtype : kIntegerTypes) {
      const Shape dims = {std::max<int64_t>(largest_integer(dtype) / divisor, 1), divisor};
      check({.op = "UnravelIndex",
             .attributes = {{"dims", dims}},
             .inputs = {random_indices(dtype, {100}, dims, random)},
             .seed = random.bits()});
    }
  }
}

TEST_CASE("UnravelIndex: random ranks and strides") {
  Random random;
  for (int i = random.scaled(3000); i > 0; --i) check(make_any(random));
}

TEST_CASE("UnravelIndex: work that threads share") {
  Random random;
  for (int i = random.scaled(8); i > 0; --i) {
    const Shape shape = {random.between(1, 3), random.between(150'000, 200'000)};
    Case test = make(kIntegerTypes[i % kIntegerTypes.size()], shape, random);
    test.every_pair = true;
    check(test);
  }
}

TEST_CASE("UnravelIndex: one session with changing inputs") {
  Random random;
  for (int i = random.scaled(30); i > 0; --i) {
    std::vector<Case> tests;
    for (int run = 0; run < 16; ++run) {
      tests.push_back(random.one_in(2) ? make_any(random) : make(WINNOW_INT64, {40}, random));
    }
    check_in_one_session(tests);
  }
}

TEST_CASE("UnravelIndex: a bad index is found at any place") {
  Random random;
  std::vector<int64_t> counts = edge_sizes(random);
  counts.insert(counts.end(), 3, 500'000);
  for (const int64_t count : counts) {
    if (count == 0) continue;
    const winnow_dtype dtype = random.pick(kIntegerTypes);
    Array indices(dtype, {count});
    // Past the end, negative or huge, or in range but for a high bit.
    const uint64_t high_bit = uint64_t{1} << (8 * indices.item_size() - 2);
    const uint64_t bad = random.pick<uint64_t>({60, UINT64_MAX, high_bit, 2 * high_bit});
    indices.set_bits(random.pick<int64_t>({0, count - 1, random.between(0, count - 1)}), bad);
    const Layout layout = random.pick({Layout::dense, Layout::stepped, Layout::reversed});
    check_refused({.op = "UnravelIndex",
                   .attributes = {{"dims", {6, 10}}},
                   .inputs = {Input(indices, layout, random)},
                   .seed = random.bits()},
                  WINNOW_INVALID_ARGUMENT, {"60"});
  }
}

TEST_CASE("UnravelIndex: the first of several bad indices is named") {
  for (const int64_t dimension : {int64_t{10}, int64_t{1} << 40, int64_t{1} << 60}) {
    Array indices(WINNOW_INT64, {400'000});
    for (int64_t i = 99'001; i < indices.count(); i += 1000) {
      indices.set_bits(i, static_cast<uint64_t>(-2 * i));
    }
    check_refused({.op = "UnravelIndex",
                   .attributes = {{"dims", Shape{6, dimension}}},
                   .inputs = {indices},
                   .every_pair = true},
                  WINNOW_INVALID_ARGUMENT, {"index -198002", "position 99001"});
  }
}

// The product decides in which lanes vectors divide.
TEST_CASE("UnravelIndex: products around the limits of each method") {
  Random random;
  for (const int bits : {15, 16, 22, 23, 24, 31, 32, 49, 50}) {
    for (int i = random.scaled(100); i > 0; --i) {
      const int64_t limit = int64_t{1} << bits;
      const int64_t divisor = random.size_between(1, limit);
      const winnow_dtype dtype =
          bits <= 16 ? WINNOW_UINT16 : (bits <= 32 ? WINNOW_UINT32 : WINNOW_INT64);
      const Shape dims = {limit / divisor + random.between(0, 1), divisor};
      check({.op = "UnravelIndex",
             .attributes = {{"dims", dims}},
             .inputs = {random_indices(random.pick({dtype, dtype, winnow_dtype{WINNOW_INT64}}),
                                       {200}, dims, random)},
             .seed = random.bits()});
    }
  }
}

TEST_CASE("UnravelIndex: outputs that are too large for the caches") {
  Random random;
  for (const winnow_dtype dtype : {WINNOW_INT32, WINNOW_INT64}) {
    for (const int64_t dimension : {5, 70}) {
      const Shape dims = {3, 4, 5, 6, 7, 3, dimension, dimension * dimension};
      const int64_t count = (2 << 20) / winnow_dtype_size(dtype) + 16;
      check({.op = "UnravelIndex",
             .attributes = {{"dims", dims}},
             .inputs = {random_indices(dtype, {count}, dims, random)},
             .seed = random.bits()});
    }
  }
}

TEST_CASE("UnravelIndex: dims as an input") {
  check_gives({"UnravelIndex", {}, {int32s({3}, {22, 41, 37}), int32s({2}, {7, 6})}},
              {int32s({2, 3}, {3, 6, 6, 4, 5, 1})});
}

TEST_CASE("UnravelIndex: int32 dims whose product passes int32") {
  check_gives({"UnravelIndex", {}, {int32s({1}, {65537}), int32s({3}, {2, 65536, 65536})}},
              {int32s({3, 1}, {0, 1, 1})});
}

TEST_CASE("UnravelIndex: one index, no index, and no dimension") {
  check_gives({"UnravelIndex", {{"dims", {2, 3}}}, {int64s({}, {5})}}, {int64s({2}, {1, 2})});
  check_gives({"UnravelIndex", {{"dims", {2, 3}}}, {int64s({0}, {})}}, {int64s({2, 0}, {})});
  check_gives({"UnravelIndex", {{"dims", Shape()}}, {int64s({1}, {0})}}, {int64s({0, 1}, {})});
}

TEST_CASE("UnravelIndex: bad arguments are refused") {
  const Array one = int64s({1}, {1});
  const winnow_status invalid = WINNOW_INVALID_ARGUMENT;
  const Attributes grid = {{"dims", {2, 3}}};
  check_refused({"UnravelIndex", grid, {int64s({1}, {6})}}, invalid, {"6"});
  check_refused({"UnravelIndex", grid, {int64s({2}, {0, -17})}}, invalid, {"-17"});
  check_refused({"UnravelIndex", grid, {integers(WINNOW_UINT64, {1}, {-1})}}, invalid,
                {"18446744073709551615"});
  check_refused({"UnravelIndex", {{"dims", Shape()}}, {one}}, invalid, {"1"});
  check_refused({"UnravelIndex", {{"dims", {3, 0}}}, {one}}, invalid, {"dims", "[3, 0]"});
  check_refused({"UnravelIndex", {{"dims", {-2, -3}}}, {one}}, invalid, {"dims", "[-2, -3]"});
  check_refused({"UnravelIndex", {{"dims", {INT64_MAX, 2}}}, {one}}, invalid, {"dims"});
  check_refused({"UnravelIndex", {}, {one}}, invalid, {"dims is missing"});
  check_refused({"UnravelIndex", {}, {one, int64s({1, 2}, {2, 3})}}, invalid, {"dims", "[1, 2]"});
  check_refused({"UnravelIndex", {{"dims", Shape(9, 2)}}, {one}}, WINNOW_LIMIT_EXCEEDED, {"rank"});
  check_refused({"UnravelIndex", grid, {Array(WINNOW_INT64, Shape(8, 1))}}, WINNOW_LIMIT_EXCEEDED,
                {"rank"});
  check_refused({"UnravelIndex", grid, {float32s({1}, {1})}}, WINNOW_UNSUPPORTED,
                {"indices", "float32"});
  check_refused({"UnravelIndex", {}, {one, float32s({1}, {2})}}, WINNOW_UNSUPPORTED,
                {"dims", "float32"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
