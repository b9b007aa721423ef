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

// Each count of distinct keys is at or past what one size of hash table takes.
TEST_CASE("Unique: keys that lie far apart, up to and past the room of the hash tables") {
  Random random;
  for (const auto& [count, distinct] :
       {std::pair{140'000, 1024}, {140'000, 1025}, {530'000, 3000}}) {
    std::vector<int64_t> values;
    // Only the later members have the later keys, so that threads' tables overflow when merged.
    for (int64_t i = 0; i < count; ++i)
      values.push_back((i * distinct / count * 7919 % distinct - 500) * 600'011);
    const winnow_dtype dtype = random.pick({WINNOW_INT32, WINNOW_INT64});
    check({"Unique", {{"sorted", distinct != 3000}}, {integers(dtype, {count}, values)}});
  }
}

TEST_CASE("Unique: few keys that collide in the hash table are sorted") {
  // The inverse of the hash's multiplier: its small multiples all hash to the first entry.
  constexpr uint64_t kInverse = 0xF1DE'83E1'9937'733D;
  static_assert(kInverse * 0x9E37'79B9'7F4A'7C15 == 1);
  Array x(WINNOW_INT64, {70'000});
  for (int64_t i = 0; i < 70'000; ++i) x.set_bits(i, ~(static_cast<uint64_t>(i % 100) * kInverse));
  check({"Unique", {}, {x}});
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
