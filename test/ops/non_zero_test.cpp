// NonZero, Compress and Hardmax: the operators that read or write masks.
#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

// Zeros of either sign, and at a random density anything else.
Input mask(winnow_dtype dtype, const Shape& shape, Random& random) {
  Array x(dtype, shape);
  const uint64_t sign = reference::is_float(dtype) ? uint64_t{1} << (8 * x.item_size() - 1) : 0;
  const auto rarity = static_cast<uint64_t>(random.size_between(1, 2000));
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    const uint64_t one_bit = uint64_t{1} << random.up_to(8 * x.item_size() - 1);
    x.set_bits(i, random.one_in(rarity) ? one_bit : random.bits() & sign);
  }
  return {x, random_layout(random), random};
}

Case non_zero_case(const Shape& shape, Random& random) {
  Case test{.op = "NonZero",
            .inputs = {mask(random.pick(kAllTypes), shape, random)},
            .seed = random.bits()};
  vary_index_type(test, random.one_in(2) ? 1 : 100'000, random);
  return test;
}

Problem random_problem(int64_t elements, Random& random) {
  const auto rank = static_cast<int>(random.between(0, 5));
  const int axes = std::max(rank, 1);
  return problem_of(random, random.pick(kAllTypes), random_shape(random, rank, elements),
                    random.between(-axes, axes - 1));
}

TEST_SUITE_BEGIN("NonZero");

TEST_CASE("NonZero: every length") {
  Random random;
  for (const int64_t length : edge_sizes(random, 1 << 14)) check(non_zero_case({length}, random));
}

TEST_CASE("NonZero: random ranks and strides") {
  Random random;
  for (int i = random.scaled(300); i > 0; --i) {
    const auto rank = static_cast<int>(random.between(0, 8));
    check(non_zero_case(random_shape(random, rank, random.size_between(1, 30'000)), random));
  }
}

TEST_CASE("NonZero: every coordinate, with rows around a tile's length") {
  for (const int64_t width : {3, 8191, 8192, 8193, 20'000}) {
    const Shape shape = {2, 30'000 / width + 1, width};
    check({"NonZero", {}, {integers(WINNOW_BOOL, shape, Shape(reference::product(shape), 1))}});
  }
}

TEST_CASE("NonZero: work that threads share") {
  Random random;
  check({"NonZero", {}, {mask(WINNOW_FLOAT64, {600, 700}, random)}});
}

TEST_CASE("NonZero: known answers") {
  check_gives({"NonZero", {}, {float32s({2, 3}, {0, kNan, -0.0, 1e-45, 0, -2})}},
              {int64s({2, 3}, {0, 1, 1, 1, 0, 2})});
  check_gives({"NonZero", {}, {float32s({}, {1})}}, {int64s({0, 1}, {})});
  check_gives({"NonZero", {}, {float32s({}, {0})}}, {int64s({0, 0}, {})});
  check_gives({"NonZero", {}, {counting({4, 0})}}, {int64s({2, 0}, {})});
  check_refused({"NonZero", {{"index_type", "uint8"}}, {counting({257, 2})}},
                WINNOW_INVALID_ARGUMENT, {"uint8", "257"});
}

TEST_CASE("NonZero: one session with changing counts") {
  Random random;
  std::vector<Case> tests;
  for (int i = 0; i < 12; ++i)
    tests.push_back({"NonZero", {}, {mask(WINNOW_BOOL, {9, 70}, random)}});
  check_in_one_session(tests);
}

TEST_CASE("Compress: random problems") {
  Random random;
  for (int i = random.scaled(400); i > 0; --i) {
    const Problem problem = random_problem(random.size_between(1, 30'000), random);
    Case test = case_of("Compress", problem, random);
    test.attributes.clear();
    int64_t length = reference::product(problem.shape);
    if (random.one_in(2)) {
      test.attributes.emplace_back("axis", problem.axis);
      length = problem.length();
    }
    Array condition(WINNOW_BOOL, {random.one_in(3) ? random.between(0, length + 2) : length});
    for (int64_t j = 0, count = condition.count(); j < count; ++j) {
      condition.set_bits(j, random.one_in(2) ? random.bits() : 0);
    }
    test.inputs.emplace_back(condition, random_layout(random), random);
    check(test);
  }
}

TEST_CASE("Compress: a condition of another length") {
  const auto bools = [](const Shape& values) {
    return integers(WINNOW_BOOL, {std::ssize(values)}, values);
  };
  const Array x = counting({2, 2});
  check_gives({"Compress", {}, {x, bools({0, 1, 1})}}, {float32s({2}, {1, 2})});
  check_gives({"Compress", {{"axis", 1}}, {x, bools({0, 1, 0})}}, {float32s({2, 1}, {1, 3})});
  check_refused({"Compress", {{"axis", 1}}, {x, bools({0, 1, 1})}}, WINNOW_INVALID_ARGUMENT,
                {"condition[2]", "only 2"});
  check_refused({"Compress", {}, {x, Array(WINNOW_BOOL, {2, 2})}}, WINNOW_INVALID_ARGUMENT,
                {"condition", "[2, 2]"});
}

TEST_CASE("Hardmax: random problems") {
  Random random;
  for (int i = random.scaled(300); i > 0; --i) {
    const int64_t elements = random.one_in(40) ? 400'000 : random.size_between(1, 10'000);
    check(case_of("Hardmax", random_problem(elements, random), random));
  }
}

TEST_CASE("Hardmax: the first largest wins, or the first NaN") {
  check_gives({"Hardmax", {}, {float32s({2, 3}, {1, 4, 4, 9, -kNan, kNan})}},
              {float32s({2, 3}, {0, 1, 0, 0, 1, 0})});
  check_gives({"Hardmax", {}, {counting({2, 0})}}, {counting({2, 0})});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
