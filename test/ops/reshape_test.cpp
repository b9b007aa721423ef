#include <numeric>

#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

Case make(const Problem& problem, Random& random) {
  Case test = case_of("Reshape", problem, random);
  test.attributes.clear();
  int64_t rest = reference::product(problem.shape);
  Shape shape;
  for (int64_t i = random.between(0, 4); i > 0; --i) {
    const int64_t like_before = problem.shape.empty() ? 1 : random.pick(problem.shape);
    shape.push_back(
        std::gcd(rest, random.pick<int64_t>({1, 2, 3, 12, std::max<int64_t>(like_before, 1)})));
    rest /= shape.back();
  }
  shape.insert(shape.begin() + random.between(0, std::ssize(shape)), random.one_in(2) ? -1 : rest);
  give_list(test, "shape", 1, shape, random);
  vary_flag(test, "allowzero", random);
  return test;
}

TEST_SUITE_BEGIN("Reshape");

TEST_CASE("Reshape: every row length") { check_each(row_length_sweep, make); }
TEST_CASE("Reshape: random ranks and strides") { check_each(random_problems, make); }
TEST_CASE("Reshape: work that threads share") { check_threaded(400'000, make); }
TEST_CASE("Reshape: one session with changing inputs") { check_changing_inputs(make); }

TEST_CASE("Reshape: 0 copies a dimension, and -1 stands for the rest") {
  check_gives({"Reshape", {{"shape", {0, -1}}}, {counting({2, 3, 4})}}, {counting({2, 12})});
  check_gives({"Reshape", {{"shape", Shape()}}, {counting({1, 1})}}, {counting({})});
  check_gives({"Reshape", {{"shape", {3, 0}}, {"allowzero", true}}, {counting({0, 4})}},
              {counting({3, 0})});
}

TEST_CASE("Reshape: a bad shape is refused") {
  const Array x = counting({2, 3});
  const winnow_status invalid = WINNOW_INVALID_ARGUMENT;
  check_refused({"Reshape", {}, {x}}, invalid, {"shape is missing"});
  check_refused({"Reshape", {{"shape", {4, -1}}}, {x}}, invalid, {"[4, -1]", "[2, 3]"});
  check_refused({"Reshape", {{"shape", {2, 2}}}, {x}}, invalid, {"[2, 2]", "[2, 3]"});
  check_refused({"Reshape", {{"shape", {-1, -1}}}, {x}}, invalid, {"[-1, -1]"});
  check_refused({"Reshape", {{"shape", {-2, -3}}}, {x}}, invalid, {"[-2, -3]"});
  check_refused({"Reshape", {{"shape", {2, 3, 0}}}, {x}}, invalid, {"[2, 3, 0]", "rank 2"});
  check_refused({"Reshape", {{"shape", {0, -1}}}, {counting({0, 3})}}, invalid, {"[0, -1]"});
  check_refused({"Reshape", {{"shape", Shape(9, 1)}}, {x}}, WINNOW_LIMIT_EXCEEDED, {"rank"});
  check_refused({"Reshape", {{"shape", {INT64_MAX, 4}}}, {x}}, WINNOW_LIMIT_EXCEEDED, {"overflow"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
