#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

Case make(const Problem& problem, Random& random) {
  Case test = case_of("Mode", problem, random);
  vary_flag(test, "keepdims", random);
  vary_index_type(test, problem.length(), random);
  return test;
}

TEST_SUITE_BEGIN("Mode");

WINNOW_AXIS_SWEEPS("Mode", make, 300'000)

TEST_CASE("Mode: counts do not wrap") {
  for (const winnow_dtype dtype : {WINNOW_UINT8, WINNOW_FLOAT16, WINNOW_INT32, WINNOW_FLOAT64}) {
    for (const int64_t count : {128, 256, 32'768, 65'536}) {
      std::vector<int64_t> votes(static_cast<size_t>(count), 9);
      votes.insert(votes.end(), {3, 3});
      check_gives({"Mode", {}, {integers(dtype, {count + 2}, votes)}},
                  {integers(dtype, {}, {9}), int64s({}, {count - 1})});
    }
  }
}

TEST_CASE("Mode: labels at the edges of 16 bits, and one just past them") {
  Random random(1);
  for (const winnow_dtype dtype : {WINNOW_INT32, WINNOW_INT64, WINNOW_UINT32, WINNOW_UINT64}) {
    for (const int64_t stray : {0LL, 32'768LL, -32'769LL, 65'536LL, 1LL << 32}) {
      for (const int64_t axis : {0, 1}) {
        const bool is_signed = dtype == WINNOW_INT32 || dtype == WINNOW_INT64;
        const int64_t labels[] = {0, 1, 32'767, is_signed ? -32'768 : 2, is_signed ? -1 : 3};
        std::vector<int64_t> votes(70 * 90);
        for (int64_t& vote : votes) vote = labels[random.between(0, 4)];
        for (size_t i = 4000; i < 4500; i += 2) votes[i] = stray;
        check({"Mode", {{"axis", axis}}, {integers(dtype, {70, 90}, votes)}});
      }
    }
  }
}

TEST_CASE("Mode: the parts of a long row are counted in different ways") {
  constexpr int64_t kLength = 1 << 18;
  // The spacing and the number of the values in each half: tables, hash tables, or too many.
  const int64_t halves[][4] = {{1, 900, 1, 1000},
                               {1, 900, 99'991, 1000},
                               {99'991, 500, 99'991, 700},
                               {1, 60'000, -1, 60'000},
                               {7919, 200'000, 1, 5}};
  Random random(1);
  for (const auto& half : halves) {
    std::vector<int64_t> votes(kLength);
    for (int64_t i = 0; i < kLength; ++i) {
      const int64_t* kind = half + (i < kLength / 2 ? 0 : 2);
      votes[static_cast<size_t>(i)] = kind[0] * random.between(0, kind[1] - 1);
    }
    check({"Mode", {}, {integers(WINNOW_INT32, {kLength}, votes)}});
  }
}

TEST_CASE("Mode: floats that are whole numbers, but for a stray") {
  Random random(1);
  for (const winnow_dtype dtype : {WINNOW_FLOAT32, WINNOW_FLOAT64}) {
    for (const double first : {-9.0, 0x1p22 - 9, -0x1p22 - 9, -0x3p22 - 9, -0x1p24, 0x1p51 - 9}) {
      for (const double stray : {first, first + 0.5, 1e-42, -0.0, 1e30, kInfinity, kNan}) {
        const int64_t length = random.one_in(12) ? 1 << 18 : random.between(130, 700);
        std::vector<double> votes(static_cast<size_t>(length));
        for (double& vote : votes) vote = first + static_cast<double>(random.between(0, 18));
        std::fill_n(votes.begin() + 20, random.between(1, length / 8), stray);
        check({"Mode", {}, {reals(dtype, {length}, votes)}});
      }
    }
  }
}

TEST_CASE("Mode: NaN does not break the count") {
  check_gives({"Mode", {}, {float32s({7}, {3, kNan, 1, 3, kNan, 1, 3})}},
              {float32s({}, {3}), int64s({}, {6})});
}

TEST_CASE("Mode: NaNs are one value, above all others") {
  check_gives({"Mode", {}, {float32s({3}, {kNan, 1, -kNan})}},
              {float32s({}, {-kNan}), int64s({}, {2})});
  check_gives({"Mode", {}, {float32s({2}, {-kNan, kInfinity})}}, {float32s({}, {kInfinity})});
}

TEST_CASE("Mode: signed zeros are one value, and the last one gives the bits") {
  check_gives({"Mode", {}, {float32s({3}, {0.0, -1, -0.0})}},
              {float32s({}, {-0.0}), int64s({}, {2})});
}

TEST_CASE("Mode: all true bytes are one value") {
  check_gives({"Mode", {}, {integers(WINNOW_BOOL, {5}, {1, 0, 2, 128, 0})}},
              {integers(WINNOW_BOOL, {}, {128}), int64s({}, {3})});
}

TEST_CASE("Mode: the smallest of tied values, at its last place") {
  check_gives({"Mode", {}, {int64s({5}, {7, 4, 7, 4, 9})}}, {int64s({}, {4}), int64s({}, {3})});
}

TEST_CASE("Mode: the index does not change past 16 elements") {
  check_gives({"Mode", {}, {Array(WINNOW_FLOAT32, {17})}}, {float32s({}, {0}), int64s({}, {16})});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
