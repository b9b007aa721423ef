#include "support/thinned_sweeps.hpp"

namespace winnow::test {
namespace {

Case make_flat(const Problem& problem, Random& random) {
  Case test = case_of("Unique", problem, random);
  test.attributes.clear();
  vary_flag(test, "sorted", random);
  return test;
}

// Slices are copies of a few, and some then differ in one element.
Case make_slices(const Problem& problem, Random& random) {
  Array x = patterned(problem.dtype, problem.shape, problem.axis, problem.pattern, random);
  const reference::Lines lines(problem.shape, problem.axis);
  for (int64_t slice = 1; slice < lines.length && lines.count > 0; ++slice) {
    const int64_t source = random.between(0, slice);
    const int64_t kept = random.between(0, 2 * lines.count);
    for (int64_t line = 0; line < lines.count; ++line) {
      if (line != kept) x.set_bits(lines.index(line, slice), x.bits(lines.index(line, source)));
    }
  }
  Case test{"Unique", {{"axis", problem.axis}}, {Input(x, problem.layout, random)}};
  test.seed = random.bits();
  vary_flag(test, "sorted", random);
  return test;
}

TEST_SUITE_BEGIN("Unique");

TEST_CASE("Unique: elements") { check_thinned_sweeps(60, make_flat); }
TEST_CASE("Unique: slices") { check_thinned_sweeps(60, make_slices); }
TEST_CASE("Unique: many elements") { check_long_lines(41'000, make_flat); }
TEST_CASE("Unique: one session with changing inputs") { check_changing_sample(make_flat); }

TEST_CASE("Unique: many slices") {
  Random random;
  for (const winnow_dtype dtype : {WINNOW_UINT8, WINNOW_FLOAT32, WINNOW_INT64}) {
    check(make_slices(problem_of(random, dtype, {41'000, 3}, 0), random));
  }
}

TEST_CASE("Unique: NaNs merge") {
  check_gives({"Unique", {}, {float32s({6}, {3, kNan, 1, 3, kNan, 1})}},
              {float32s({3}, {1, 3, kNan}), int64s({3}, {2, 0, 1}), int64s({6}, {1, 2, 0, 1, 2, 0}),
               int64s({3}, {2, 2, 2})});
}

TEST_CASE("Unique: in order of appearance, with the first one's bits") {
  check_gives({"Unique", {{"sorted", false}}, {float32s({2, 2}, {2, -0.0, 0.0, 1})}},
              {float32s({3}, {2, -0.0, 1}), int64s({3}, {0, 1, 3}), int64s({4}, {0, 1, 1, 2}),
               int64s({3}, {1, 2, 1})});
}

TEST_CASE("Unique: columns are ordered from the top") {
  check_gives({"Unique", {{"axis", 1}}, {int32s({2, 3}, {1, 0, 1, -5, 7, -5})}},
              {int32s({2, 2}, {0, 1, 7, -5}), int64s({2}, {1, 0}), int64s({3}, {1, 0, 1}),
               int64s({2}, {1, 2})});
}

TEST_CASE("Unique: empty inputs") {
  check_gives({"Unique", {}, {counting({3, 0})}}, {counting({0}), int64s({0}, {})});
  check_gives({"Unique", {{"axis", 1}}, {counting({3, 0})}}, {counting({3, 0}), int64s({0}, {})});
  check_gives({"Unique", {{"axis", 0}}, {counting({3, 0})}},
              {counting({1, 0}), int64s({1}, {0}), int64s({3}, {0, 0, 0}), int64s({1}, {3})});
}

TEST_CASE("Unique: an axis past the rank is refused") {
  check_refused({"Unique", {{"axis", 1}}, {counting({3})}}, WINNOW_INVALID_ARGUMENT, {"axis = 1"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
