// Detect, ResizeArgMax and CtcGreedy.
#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

constexpr winnow_status kInvalid = WINNOW_INVALID_ARGUMENT;
constexpr winnow_dtype kCompactTypes[] = {WINNOW_FLOAT32, WINNOW_FLOAT16, WINNOW_BFLOAT16,
                                          WINNOW_INT8,    WINNOW_UINT8,   WINNOW_INT16,
                                          WINNOW_UINT16};

uint64_t bits_of(winnow_dtype dtype, int64_t value) {
  return reference::is_float(dtype) ? reference::from_double(dtype, static_cast<double>(value))
                                    : reference::from_integer(dtype, value);
}

// Half of the time with the channels last in memory.
Input laid_out(const Array& array, Random& random) {
  if (random.one_in(2) || array.count() == 0) return {array, random_layout(random), random};
  Input input(array);
  input.strides = array.shape();
  input.strides[1] = 1;
  int64_t stride = array.shape()[1];
  for (size_t axis = input.strides.size() - 1; axis >= 2; stride *= array.shape()[axis--])
    input.strides[axis] = stride;
  input.strides[0] = stride;
  return input;
}

// Boxes crowd a small picture. Most scores are low, and a few are special values.
Case detect_case(const Shape& shape, Random& random) {
  const winnow_dtype dtype = random.pick(kCompactTypes);
  Array head(dtype, shape);
  for (int64_t i = 0, count = head.count(); i < count; ++i) {
    const bool is_score = i / shape[2] % shape[1] >= 4;
    const bool is_high = !is_score || random.one_in(static_cast<uint64_t>(3 * shape[1]));
    const bool is_special = is_score && random.one_in(static_cast<uint64_t>(20 * shape[1]));
    head.set_bits(i, is_special ? special_bits(dtype, random)
                                : bits_of(dtype, random.between(0, is_high ? 40 : 5)));
  }
  Case test{"Detect", {}, {laid_out(head, random)}};
  test.seed = random.bits();
  const double scale = reference::is_float(dtype) ? 1 : random.pick({1.0, 0.1, 1 / 255.0});
  if (!reference::is_float(dtype))
    test.attributes = {
        {"scale", scale},
        {"zero_point", random.between(reference::is_signed_integer(dtype) ? -3 : 0, 3)}};
  give_real(test, "score_threshold", 1, scale * random.pick({5.0, 9.0, 30.0, 0.0, -kInfinity, 1e9}),
            random);
  if (random.one_in(2))
    give_real(test, "iou_threshold", 2, random.pick({0.0, 0.25, 0.7, 1.0}), random);
  if (shape[2] > 300 || random.one_in(2))
    test.attributes.emplace_back("max_detections", random.between(0, 70));
  vary_flag(test, "class_agnostic", random);
  return test;
}

// Small integers and scales that are powers of two leave nothing to rounding.
Case resize_case(const Shape& shape, Random& random) {
  const winnow_dtype dtype = random.pick(kCompactTypes);
  Array x(dtype, shape);
  for (int64_t i = 0, count = x.count(); i < count; ++i)
    x.set_bits(i, bits_of(dtype, random.between(-9, 9) + (dtype == WINNOW_UINT16 ? 9 : 0)));
  const bool aligns = random.one_in(2);
  Shape size;
  for (const int64_t length : {shape[2], shape[3]}) {
    const int64_t spans = aligns ? length - 1 : length;
    const int64_t scaled =
        spans % 4 == 0 && random.one_in(2) ? spans / 4 : spans * random.pick({1, 2, 8});
    size.push_back(scaled + (aligns ? 1 : 0));
  }
  Case test{"ResizeArgMax", {{"align_corners", aligns}}, {laid_out(x, random)}};
  test.seed = random.bits();
  give_list(test, "size", 1, size, random);
  vary_index_type(test, shape[1], random);
  return test;
}

Case ctc_case(const Shape& shape, Random& random) {
  Case test = case_of("CtcGreedy", problem_of(random, random.pick(kAllTypes), shape, -1), random);
  test.attributes = {{"blank", random.between(-shape[2], shape[2] - 1)}};
  Shape lengths;
  for (int64_t i = 0; i < shape[0]; ++i) lengths.push_back(random.between(0, shape[1]));
  if (random.one_in(2)) test.inputs.emplace_back(int32s({shape[0]}, lengths));
  return test;
}

TEST_SUITE_BEGIN("fused");

TEST_CASE("Detect: every number of classes and of candidates") {
  Random random;
  for (const int64_t size : edge_sizes(random, 512)) {
    if (size < 140)
      check(detect_case({random.between(0, 2), 5 + size, random.between(1, 40)}, random));
    check(detect_case({random.between(1, 2), random.pick({5, 7, 24}), size}, random));
  }
}

TEST_CASE("ResizeArgMax: the first NaN wins, and opposite infinities in two classes make none") {
  const Array x = float32s({1, 3, 2, 2},
                           {1, kInfinity, 1, kInfinity, 9, -kInfinity, 9, -kInfinity, 0, 0, 0, 0});
  check({"ResizeArgMax", {{"size", {1, 1}}}, {x}});
  check_gives({"ResizeArgMax", {{"size", {1, 3}}}, {float32s({1, 4, 1, 1}, {7, kNan, 9, kNan})}},
              {int64s({1, 1, 3}, {1, 1, 1})});
}

TEST_CASE("ResizeArgMax: random sizes") {
  Random random;
  for (const int64_t size : edge_sizes(random, 256)) {
    if (size == 0 || size > 150) continue;
    check(resize_case({random.between(0, 2), random.between(1, 4), random.between(1, 2), size},
                      random));
    check(resize_case({1, size, random.between(1, 4), random.between(1, 3)}, random));
    if (size < 40) check(resize_case({1, 3, size, 2}, random));
  }
}

TEST_CASE("CtcGreedy: random sizes") {
  Random random;
  for (const int64_t size : edge_sizes(random, 512)) {
    check(ctc_case({random.between(0, 3), size, random.size_between(1, 40)}, random));
  }
}

TEST_CASE("fused tails: work that threads share") {
  Random random;
  for (int i = random.scaled(3); i > 0; --i) check(detect_case({3, 84, 9000}, random));
  check(resize_case({2, 5, 41, 47}, random));
  check(ctc_case({2, 100, 4000}, random));
}

TEST_CASE("fused tails: small answers") {
  check_gives(
      {"CtcGreedy", {}, {float32s({1, 5, 2}, {0, 1, 0, 1, 1, 0, 0, 1, 1, 0})}},
      {int64s({1, 5}, {1, 1, -1, -1, -1}), int64s({1, 5}, {0, 3, -1, -1, -1}), int64s({1}, {2})});
  check_gives({"ResizeArgMax", {{"size", {1, 4}}}, {float32s({1, 2, 1, 2}, {4, 0, 3.5, 3})}},
              {int64s({1, 1, 4}, {0, 1, 1, 1})});
  // Three equal boxes: the second is of another class, and the third is suppressed.
  const Array head =
      float32s({1, 6, 3}, {5, 5, 5, 5, 5, 5, 2, 2, 2, 4, 4, 4, 0.5, 0, 0.375, 0, 0.75, 0});
  check_gives(
      {"Detect", {{"max_detections", 3}}, {head}},
      {float32s({1, 3, 4}, {4, 3, 6, 7, 4, 3, 6, 7, 0, 0, 0, 0}), float32s({1, 3}, {0.75, 0.5, 0}),
       int64s({1, 3}, {1, 0, -1}), int64s({1, 3}, {1, 0, -1}), int64s({1}, {2})});
}

TEST_CASE("fused tails: bad input is refused") {
  const Array head = counting({1, 6, 2});
  check_refused({"Detect", {}, {counting({1, 4, 2})}}, kInvalid, {"[1, 4, 2]"});
  check_refused({"Detect", {{"iou_threshold", 2.0}}, {head}}, kInvalid, {"iou_threshold = 2"});
  check_refused({"Detect", {{"score_threshold", kNan}}, {head}}, kInvalid, {"score_threshold"});
  check_refused({"Detect", {{"max_detections", -1}}, {head}}, kInvalid, {"max_detections = -1"});
  check_refused({"Detect", {{"scale", 0.5}}, {head}}, kInvalid, {"scale = 0.5", "float32"});
  check_refused({"Detect", {{"scale", 0.0}}, {Array(WINNOW_INT8, {1, 6, 2})}}, kInvalid,
                {"scale = 0"});
  check_refused({"Detect", {{"zero_point", 128}}, {Array(WINNOW_INT8, {1, 6, 2})}}, kInvalid,
                {"zero_point = 128", "int8"});
  check_refused({"Detect", {{"zero_point", -128}}, {Array(WINNOW_UINT8, {1, 6, 2})}}, kInvalid,
                {"zero_point = -128", "uint8"});
  check_refused({"ResizeArgMax", {}, {counting({1, 2, 2, 2})}}, kInvalid, {"size is missing"});
  check_refused({"ResizeArgMax", {{"size", {2, -1}}}, {counting({1, 2, 2, 2})}}, kInvalid,
                {"[2, -1]"});
  check_refused({"ResizeArgMax", {{"size", {2, 2}}}, {counting({1, 2, 0, 2})}}, kInvalid,
                {"[1, 2, 0, 2]"});
  check_refused({"CtcGreedy", {{"blank", 2}}, {head}}, kInvalid, {"blank = 2"});
  check_refused({"CtcGreedy", {}, {head, int32s({1}, {7})}}, kInvalid, {"lengths has 7", "[0, 6]"});
  check_refused({"CtcGreedy", {}, {head, int32s({2}, {1, 1})}}, kInvalid, {"lengths", "[2]"});
}

TEST_CASE("CtcGreedy: one item's length may be a single value, and a bad one is quoted in full") {
  check({"CtcGreedy", {}, {counting({1, 4, 3}), int64s({}, {2})}});
  check_refused({"CtcGreedy", {}, {counting({1, 4, 3}), integers(WINNOW_UINT64, {1}, {-1})}},
                kInvalid, {"18446744073709551615"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
