// KthValue and Median.
#include "support/thinned_sweeps.hpp"

namespace winnow::test {
namespace {

Case make_median(const Problem& problem, Random& random) {
  Case test = case_of("Median", problem, random);
  vary_flag(test, "keepdims", random);
  vary_index_type(test, problem.length(), random);
  return test;
}

Case make_kth(const Problem& problem, Random& random) {
  Case test = make_median(problem, random);
  test.op = "KthValue";
  const int64_t length = std::max<int64_t>(problem.length(), 1);
  const int64_t k =
      random.one_in(4) ? random.pick({int64_t{1}, length}) : random.between(1, length);
  give_parameter(test, "k", 1, k, random);
  return test;
}

TEST_SUITE_BEGIN("KthValue");

TEST_CASE("KthValue: lengths, types, patterns and strides") { check_thinned_sweeps(24, make_kth); }
TEST_CASE("KthValue: long lines") { check_long_lines(110'000, make_kth); }
TEST_CASE("KthValue: one session with changing inputs") { check_changing_sample(make_kth); }
TEST_CASE("Median: lengths, types, patterns and strides") { check_thinned_sweeps(32, make_median); }
TEST_CASE("Median: long lines") { check_long_lines(17'000, make_median); }

TEST_CASE("Median: a sample that misleads") {
  // The elements that a long row's sample takes are all on one side of the rest.
  constexpr int64_t kGap = 20;
  for (const int64_t sampled : {-1, 1 << 20}) {
    Shape values(1024 * kGap);
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<int64_t>(i * 7919 % 5003);
    for (int64_t i = 0; i < 1024; ++i) {
      values[static_cast<size_t>(i * kGap + ((i * 40'503 & 0xFFFF) * kGap >> 16))] = sampled;
    }
    check({"Median", {}, {int32s({1024 * kGap}, values)}});
  }
}

TEST_CASE("Median: the first NaN wins") {
  check_gives({"Median", {}, {float32s({5}, {9, kNan, 1, 4, 2})}},
              {float32s({}, {kNan}), int64s({}, {1})});
}

TEST_CASE("Median: the lower middle of the stable sort") {
  check_gives({"Median", {}, {int32s({4}, {5, 5, 9, 5})}}, {int32s({}, {5}), int64s({}, {1})});
}

TEST_CASE("KthValue: NaNs come last") {
  const Array x = float32s({3}, {-kNan, 4, 1});
  check_gives({"KthValue", {{"k", 2}}, {x}}, {float32s({}, {4}), int64s({}, {1})});
  check_gives({"KthValue", {{"k", 3}}, {x}}, {float32s({}, {-kNan}), int64s({}, {0})});
}

TEST_CASE("KthValue: k must name a place") {
  const Array x = counting({5});
  check_refused({"KthValue", {{"k", 0}}, {x}}, WINNOW_INVALID_ARGUMENT, {"k = 0"});
  check_refused({"KthValue", {{"k", 6}}, {x}}, WINNOW_INVALID_ARGUMENT, {"k = 6", "5 elements"});
  check_refused({"KthValue", {}, {x}}, WINNOW_INVALID_ARGUMENT, {"k is missing"});
  check_refused({"Median", {}, {counting({2, 0})}}, WINNOW_INVALID_ARGUMENT, {"axis 1", "empty"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
