#include <algorithm>

#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

// In range, negative, just out of range, with a fraction, or far out of range.
uint64_t random_index(winnow_dtype dtype, int64_t depth, bool tame, Random& random) {
  if (tame)
    return reference::from_integer(dtype, random.between(0, std::max<int64_t>(depth - 1, 0)));
  if (random.one_in(8)) return special_bits(dtype, random);
  const int64_t index = random.one_in(4)
                            ? random.pick<int64_t>({-depth - 1, -depth, -1, depth - 1, depth})
                            : random.between(-depth - 1, depth);
  if (reference::is_float(dtype) && random.one_in(2)) {
    return reference::from_double(dtype, static_cast<double>(index) + random.fraction());
  }
  // Out of range, though its low half is not.
  const int64_t high = random.one_in(16) ? int64_t{1} << (4 * winnow_dtype_size(dtype)) : 0;
  return reference::from_integer(dtype, index + high);
}

// The problem describes the output.
Case make(const Problem& problem, Random& random) {
  Shape shape = problem.shape.empty() ? Shape{1} : problem.shape;
  const reference::Lines lines(shape, problem.axis);
  shape.erase(shape.begin() + lines.axis);
  Array indices(random.one_in(3) ? random.pick(kFloatTypes) : random.pick(kIntegerTypes), shape);
  const bool tame = random.one_in(3);
  for (int64_t i = 0; i < lines.count; ++i) {
    indices.set_bits(i, random_index(indices.dtype(), lines.length, tame, random));
  }
  Case test{.op = "OneHot", .seed = random.bits()};
  test.inputs.resize(4);
  test.inputs[0] = Input(std::move(indices), problem.layout, random);
  give_parameter(test, "depth", 1, lines.length, random);
  if (problem.axis != -1) test.attributes.emplace_back("axis", problem.axis);
  vary_choice(test, "negative", {"wrap", "off"}, random);
  for (const size_t input : {2, 3}) {
    if (random.one_in(4)) continue;
    Array value(problem.dtype, Shape(random.up_to(1), 1));
    value.set_bits(0, random.pick({random.bits(), special_bits(problem.dtype, random)}));
    test.inputs[input] = std::move(value);
  }
  return test;
}

TEST_SUITE_BEGIN("OneHot");

WINNOW_AXIS_SWEEPS("OneHot", make, 1'000'000)

// The way of writing depends on the bytes in a line, in a plane and in a block.
TEST_CASE("OneHot: depths and inner sizes around the limits of each method") {
  Random random;
  for (const int64_t depth : {1, 2, 3, 8, 16, 17, 33, 64, 65, 255, 256, 65'535, 65'536}) {
    for (const int64_t inner : {1, 2, 5, 15, 16, 17, 33, 63, 65, 1024, 1025, 2049}) {
      if (depth * inner > 600'000) continue;
      const int64_t outer = std::min(2500 / inner + 1, 600'000 / (depth * inner));
      check(make(problem_of(random, random.pick(kAllTypes), {outer, depth, inner}, 1), random));
    }
  }
}

TEST_CASE("OneHot: outputs that are too large for the caches") {
  Random random;
  const auto check_with = [&](winnow_dtype dtype, const Shape& shape) {
    Case test = make(problem_of(random, dtype, shape, 1), random);
    test.inputs[2] = integers(dtype, {}, {0x0102030405060708});
    test.inputs[3] = integers(dtype, {}, {random.pick({0, 0x1234})});
    check(test);
  };
  // Planes of 8 MiB in all, which start anywhere in a cache line.
  check_with(WINNOW_INT8, {1, 250, 34'001});
  check_with(WINNOW_INT16, {3, 200, 7'001});
  check_with(WINNOW_INT32, {20, 100, 1'051});
  check_with(WINNOW_INT64, {1, 21, 50'001});
  // 32 MiB of short, middling and long lines.
  check_with(WINNOW_INT64, {200'001, 7, 3});
  check_with(WINNOW_INT64, {42'001, 101, 1});
  check_with(WINNOW_INT64, {4'201, 1'001, 1});
}

TEST_CASE("OneHot: every 16-bit float as an index") {
  for (const winnow_dtype dtype : {WINNOW_FLOAT16, WINNOW_BFLOAT16}) {
    Array indices(dtype, {1 << 16});
    for (int64_t i = 0; i < indices.count(); ++i) indices.set_bits(i, static_cast<uint64_t>(i));
    check({"OneHot", {{"depth", 5}}, {indices}});
  }
}

TEST_CASE("OneHot: out of range is all off, and -1 wraps") {
  check_gives({"OneHot", {{"depth", 3}}, {int64s({4}, {1, -1, 3, -4})}},
              {float32s({4, 3}, {0, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0})});
}

TEST_CASE("OneHot: four inputs, and -1 as padding") {
  check_gives({"OneHot",
               {{"negative", "off"}},
               {int32s({2}, {1, -1}), int32s({}, {2}), int32s({}, {5}), int32s({}, {-5})}},
              {int32s({2, 2}, {-5, 5, -5, -5})});
}

TEST_CASE("OneHot: fractions are cut toward zero, and NaN is all off") {
  check_gives({"OneHot", {{"depth", 3}}, {float32s({2}, {1.5, 0.25})}},
              {float32s({2, 3}, {0, 1, 0, 1, 0, 0})});
  for (const winnow_dtype dtype : kFloatTypes) {
    check_gives({"OneHot", {}, {reals(dtype, {3}, {-0.5, -2.5, kNan}), reals(dtype, {}, {2.75})}},
                {float32s({3, 2}, {1, 0, 1, 0, 0, 0})});
  }
}

TEST_CASE("OneHot: a large unsigned index is not negative") {
  check_gives({"OneHot", {{"depth", 2}}, {integers(WINNOW_UINT64, {1}, {-1})}},
              {float32s({1, 2}, {0, 0})});
}

TEST_CASE("OneHot: the axis counts in the output's rank") {
  check_gives({"OneHot", {{"depth", 3}, {"axis", -2}}, {int64s({2}, {2, 0})}},
              {float32s({3, 2}, {0, 1, 0, 0, 1, 0})});
}

TEST_CASE("OneHot: on or off alone sets the type") {
  check_gives({"OneHot", {{"depth", 2}}, {int64s({}, {1}), Array(), int32s({}, {7})}},
              {int32s({2}, {0, 7})});
  check_gives({"OneHot", {{"depth", 2}}, {int64s({}, {1}), Array(), Array(), int32s({}, {7})}},
              {int32s({2}, {7, 1})});
}

TEST_CASE("OneHot: no indices, or no depth") {
  check_gives({"OneHot", {{"depth", 3}}, {int64s({0}, {})}}, {float32s({0, 3}, {})});
  check_gives({"OneHot", {{"depth", 0}}, {int64s({2}, {0, -1})}}, {float32s({2, 0}, {})});
}

TEST_CASE("OneHot: an output past a limit is refused") {
  const Array indices = int64s({2}, {0, 1});
  check_refused({"OneHot", {{"depth", int64_t{1} << 40}}, {indices}}, WINNOW_LIMIT_EXCEEDED,
                {"memory limit"});
  check_refused({"OneHot", {{"depth", INT64_MAX}}, {indices}}, WINNOW_LIMIT_EXCEEDED, {"overflow"});
  check_refused({"OneHot", {{"depth", 2}}, {Array(WINNOW_INT64, Shape(8, 1))}},
                WINNOW_LIMIT_EXCEEDED, {"rank"});
}

TEST_CASE("OneHot: bad arguments are refused") {
  const Array indices = int64s({2}, {0, 1});
  const Array three = int64s({}, {3});
  const winnow_status invalid = WINNOW_INVALID_ARGUMENT;
  check_refused({"OneHot", {}, {indices}}, invalid, {"depth is missing"});
  check_refused({"OneHot", {{"depth", -1}}, {indices}}, invalid, {"depth = -1"});
  check_refused({"OneHot", {}, {indices, float32s({}, {kNan})}}, invalid, {"depth = nan"});
  check_refused({"OneHot", {}, {indices, indices}}, invalid, {"depth", "[2]"});
  check_refused({"OneHot", {{"axis", 2}}, {indices, three}}, invalid, {"axis = 2"});
  check_refused({"OneHot", {{"axis", -3}}, {indices, three}}, invalid, {"axis = -3"});
  check_refused({"OneHot", {{"negative", "clip"}}, {indices, three}}, invalid,
                {"negative", "clip", "wrap, off"});
  check_refused({"OneHot", {}, {indices, three, indices, three}}, invalid, {"on", "[2]"});
  check_refused({"OneHot", {}, {indices, three, three, int64s({0}, {})}}, invalid, {"off", "[0]"});
  check_refused({"OneHot", {}, {indices, three, three, float32s({}, {0})}}, invalid,
                {"int64", "float32"});
  check_refused({"OneHot", {}, {Array(WINNOW_BOOL, {2}), three}}, WINNOW_UNSUPPORTED,
                {"indices", "bool"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
