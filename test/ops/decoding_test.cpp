// Resize, MaxPool, KeepPeaks and MatMul.
#include "kernels/layout/method_choice.hpp"
#include "support/calls.hpp"
#include "support/machine.hpp"
#include "support/patterns.hpp"
#include "support/sweeps.hpp"

namespace winnow::test {
namespace {

constexpr winnow_status kInvalid = WINNOW_INVALID_ARGUMENT;
constexpr winnow_dtype kImageTypes[] = {WINNOW_FLOAT32, WINNOW_FLOAT32,  WINNOW_FLOAT64,
                                        WINNOW_FLOAT16, WINNOW_BFLOAT16, WINNOW_INT8,
                                        WINNOW_UINT8};
constexpr winnow_dtype kFactorTypes[] = {WINNOW_FLOAT32, WINNOW_FLOAT32, WINNOW_FLOAT32,
                                         WINNOW_FLOAT64, WINNOW_FLOAT16, WINNOW_BFLOAT16,
                                         WINNOW_INT32,   WINNOW_UINT64};
constexpr const char* kConventions[] = {
    "half_pixel",         "align_corners",        "asymmetric",        "half_pixel_symmetric",
    "pytorch_half_pixel", "tf_half_pixel_for_nn", "tf_crop_and_resize"};

// Sums of these are exact, and so are their blends by halves and quarters.
Array small_integers(winnow_dtype dtype, const Shape& shape, Random& random) {
  Array x(dtype, shape);
  for (int64_t i = 0, count = x.count(); i < count; ++i)
    x.set_bits(i, reference::from_integer(dtype, random.between(-8, 8)));
  return x;
}

// Every operation on these rounds, and some are NaN, infinite or otherwise special.
Array awkward_reals(const Shape& shape, uint64_t specials_one_in, Random& random) {
  Array x(WINNOW_FLOAT32, shape);
  for (int64_t i = 0, count = x.count(); i < count; ++i) {
    x.set_bits(i, random.one_in(specials_one_in) ? special_bits(WINNOW_FLOAT32, random)
                                                 : 0x3F9E3779 + random.up_to(5));
  }
  return x;
}

Array any_pattern(winnow_dtype dtype, const Shape& shape, Random& random) {
  return patterned(dtype, shape, -1, random_pattern(random), random);
}

Case case_with(const char* op, const Attributes& attributes, const Arrays& inputs, Random& random) {
  Case test{op, attributes, {}};
  for (const Array& input : inputs) test.inputs.emplace_back(input, random_layout(random), random);
  test.seed = random.bits();
  return test;
}

Array result_of(const char* op, const Attributes& attributes, const Arrays& inputs) {
  const Context context(1);
  Builder builder(context);
  std::vector<std::string> names;
  while (names.size() < inputs.size()) {
    names.push_back("x" + std::to_string(names.size()));
    builder.add_input(names.back());
  }
  builder.add_node(op, names, {"y"}, attributes);
  builder.add_output("y");
  Session session(context, builder.build());
  return run(session, inputs)[0];
}

Case nearest_case(const Shape& shape, const Shape& sizes, Random& random) {
  Case test = case_with("Resize", {{"coordinate_transformation_mode", random.pick(kConventions)}},
                        {any_pattern(random.pick(kAllTypes), shape, random)}, random);
  vary_choice(test, "nearest_mode", {"round_prefer_ceil", "floor", "ceil"}, random);
  std::vector<double> roi(2 * shape.size());
  for (double& edge : roi) edge = random.pick({0.0, 1.0, 0.25, -0.5, 1.25});
  test.inputs.emplace_back(float32s({std::ssize(roi)}, roi));
  test.attributes.emplace_back("extrapolation_value", 1.0);
  give_list(test, "sizes", 3, sizes, random);
  return test;
}

Case linear_case(const Shape& shape, const std::vector<double>& scales, Random& random) {
  Case test = case_with("Resize", {{"mode", "linear"}, {"scales", scales}},
                        {small_integers(random.pick(kImageTypes), shape, random)}, random);
  vary_choice(test, "coordinate_transformation_mode", {"asymmetric", "pytorch_half_pixel"}, random);
  test.tolerance = Tolerance{0, 1e-30};
  return test;
}

Case pool_case(const Shape& shape, Random& random) {
  const auto pair = [&](int64_t most) {
    return Shape{random.size_between(1, most), random.size_between(1, most)};
  };
  Case test = case_with("MaxPool", {{"kernel_shape", pair(5)}, {"strides", pair(6)}},
                        {any_pattern(random.pick(kImageTypes), shape, random)}, random);
  if (random.one_in(3)) test.attributes.emplace_back("dilations", pair(3));
  if (random.one_in(4)) {
    test.attributes.emplace_back("auto_pad", random.pick({"same_upper", "same_lower"}));
  } else {
    Shape pads(4);
    for (int64_t& pad : pads) pad = random.between(0, 3);
    test.attributes.emplace_back("pads", pads);
  }
  vary_flag(test, "ceil_mode", random);
  vary_flag(test, "storage_order", random);
  test.tolerance = Tolerance{};
  return test;
}

Case product_case(const Shape& a, const Shape& b, Random& random) {
  const winnow_dtype dtype = random.pick(kFactorTypes);
  return case_with("MatMul", {},
                   {small_integers(dtype, a, random), small_integers(dtype, b, random)}, random);
}

TEST_SUITE_BEGIN("decoding");

TEST_CASE("Resize: nearest, in every convention, type and width") {
  Random random;
  for (const int64_t size : edge_sizes(random, 4096)) {
    if (size == 0) continue;
    const int64_t channels = random.size_between(1, 9);
    check(nearest_case({2, size}, {random.between(1, 3), random.between(0, 2 * size)}, random));
    check(nearest_case({3, size, channels}, {2, random.size_between(1, size), channels}, random));
  }
}

TEST_CASE("Resize: linear, along any axes") {
  Random random;
  for (const int64_t size : edge_sizes(random, 2048)) {
    check(linear_case({1, 2, 2, size}, {1, 1, 2, random.pick({0.25, 1.0, 2.0, 4.0})}, random));
    check(linear_case({1, 2, 3, size}, {1, 2, random.pick({0.5, 2.0}), 1}, random));
  }
  for (int i = random.scaled(60); i > 0; --i) {
    const Shape shape = random_shape(random, static_cast<int>(random.between(1, 5)), 200);
    std::vector<double> scales(shape.size());
    for (double& scale : scales) scale = random.pick({0.5, 1.0, 2.0});
    check(linear_case(shape, scales, random));
  }
}

TEST_CASE("Resize: linear, in every convention and at any ratio") {
  Random random;
  for (int i = random.scaled(150); i > 0; --i) {
    const Shape shape{random.between(1, 5), random.size_between(1, 60)};
    const std::vector<double> scales{0.3 + 2 * random.fraction(), 0.1 + 3 * random.fraction()};
    Case test =
        case_with("Resize",
                  {{"mode", "linear"},
                   {"scales", scales},
                   {"extrapolation_value", -2.5},
                   {"coordinate_transformation_mode", random.pick(kConventions)}},
                  {small_integers(random.pick({WINNOW_FLOAT32, WINNOW_FLOAT64}), shape, random),
                   float32s({4}, {0.25, random.pick({-0.25, 1.25}), 1, 0.5})},
                  random);
    test.tolerance = Tolerance{0, 1e-3};
    check(test);
  }
}

TEST_CASE("Resize and ArgMax give ResizeArgMax's result, whatever the rounding") {
  Random random;
  for (const VectorTarget& target : vector_targets()) {
    const UsingTarget using_target(target);
    for (int i = random.scaled(150); i > 0; --i) {
      const Array x = awkward_reals({2, 4, random.size_between(1, 9), random.size_between(1, 200)},
                                    random.pick({20U, 1000U}), random);
      Shape size{random.size_between(1, 20), random.size_between(1, 1200)};
      for (size_t axis = 0; axis < 2; ++axis) {
        if (random.one_in(4)) size[axis] = x.shape()[2 + axis];
      }
      const std::string convention = kConventions[random.up_to(2)];
      INFO(target.name, " ", convention, " ", describe(x.shape()), describe(size), rerun_command());
      const Array resized = result_of("Resize",
                                      {{"mode", "linear"},
                                       {"axes", {2, 3}},
                                       {"sizes", size},
                                       {"coordinate_transformation_mode", convention}},
                                      {x});
      REQUIRE(result_of("ArgMax", {{"axis", 1}}, {resized}) ==
              result_of("ResizeArgMax",
                        {{"size", size},
                         {"align_corners", convention == "align_corners"},
                         {"asymmetric", convention == "asymmetric"}},
                        {x}));
    }
  }
}

TEST_CASE("MaxPool and KeepPeaks: every width") {
  Random random;
  for (const int64_t size : edge_sizes(random, 4096)) {
    check(pool_case({random.between(1, 2), 2, random.between(1, 6), size}, random));
    Case peaks = case_with(
        "KeepPeaks", {{"kernel_shape", {random.pick({1, 3, 5}), random.pick({1, 3, 9})}}},
        {any_pattern(WINNOW_FLOAT32, {1, 2, random.between(1, 5), size}, random)}, random);
    peaks.tolerance = Tolerance{};
    check(peaks);
  }
}

TEST_CASE("KeepPeaks has the bits of the four operators that it stands for") {
  Random random;
  for (const VectorTarget& target : vector_targets()) {
    const UsingTarget using_target(target);
    for (const int64_t width : {1, 7, 50}) {
      const Array x = awkward_reals({2, 3, 20, width}, 4, random);
      const Array pooled =
          result_of("MaxPool", {{"kernel_shape", {3, 5}}, {"pads", {1, 2, 1, 2}}}, {x});
      const Array mask =
          result_of("Cast", {{"to", "float32"}}, {result_of("Equal", {}, {pooled, x})});
      CHECK(result_of("KeepPeaks", {{"kernel_shape", {3, 5}}}, {x}) ==
            result_of("Mul", {}, {x, mask}));
    }
  }
}

TEST_CASE("MatMul: every size of each axis, and stacks") {
  Random random;
  for (const int64_t size : edge_sizes(random, 512)) {
    const int64_t few = random.size_between(1, 20);
    const int64_t other = random.size_between(1, 20);
    check(product_case({size, few}, {few, other}, random));
    check(product_case({few, size}, {size, other}, random));
    check(product_case({few, other}, {other, size}, random));
  }
  for (int i = random.scaled(60); i > 0; --i) {
    const Shape a = random.pick<Shape>({{5}, {7, 5}, {3, 1, 5}, {2, 1, 4, 5}, {2, 3, 9, 5}});
    check(product_case(a, random.pick<Shape>({{5}, {5, 18}, {3, 5, 2}, {2, 1, 5, 1}}), random));
  }
}

TEST_CASE("MatMul: a result has the same bits alone and by either method") {
  Random random;
  for (const VectorTarget& target : vector_targets()) {
    const UsingTarget using_target(target);
    for (const int64_t depth : {3, 32, 300}) {
      const auto rarity = static_cast<uint64_t>(2 * depth);
      const Array a = awkward_reals({129, depth}, rarity, random);
      const Array b = awkward_reals({depth, 83}, rarity, random);
      const Array whole = result_of("MatMul", {}, {a, b});
      for (const bool transposes : {false, true}) {
        const internal::ForcedTechnique forced(internal::Technique::columns, transposes);
        CHECK(result_of("MatMul", {}, {a, b}) == whole);
        const auto part = [](const Array& x, int64_t axis, int64_t index) {
          return reference::run("Gather", {{"axis", axis}}, {x, int64s({1}, {index})})[0];
        };
        const int64_t index = random.between(0, 82);
        CHECK(result_of("MatMul", {}, {part(a, 0, index), b}) == part(whole, 0, index));
        CHECK(result_of("MatMul", {}, {a, part(b, 1, index)}) == part(whole, 1, index));
      }
    }
  }
}

TEST_CASE("decoding: work that threads share") {
  Random random;
  check(nearest_case({3, 100, 700}, {3, 150, 1100}, random));
  check(linear_case({1, 3, 60, 600}, {1, 1, 2, 2}, random));
  check(pool_case({2, 20, 200, 90}, random));
  check(product_case({130, 32}, {32, 1500}, random));
  check(product_case({40'000, 16}, {16}, random));
}

TEST_CASE("decoding: small answers") {
  check_gives({"Resize", {{"mode", "linear"}, {"sizes", {4}}}, {float32s({2}, {-3, 5})}},
              {float32s({4}, {-3, -1, 3, 5})});
  check_gives(
      {"Resize", {}, {counting({2}), float32s({0}, {}), float32s({0}, {}), int64s({1}, {4})}},
      {float32s({4}, {0, 0, 1, 1})});
  check_gives({"ResizeArgMax",
               {{"size", {1, 8}}, {"asymmetric", true}},
               {float32s({1, 2, 1, 2}, {3, 0, 0, 2})}},
              {int64s({1, 1, 8}, {0, 0, 0, 1, 1, 1, 1, 1})});
  check_gives({"MaxPool", {{"kernel_shape", {1, 2}}}, {float32s({1, 1, 1, 4}, {1, 3, 3, 2})}},
              {float32s({1, 1, 1, 3}, {3, 3, 3}), int64s({1, 1, 1, 3}, {1, 1, 2})});
  check_gives({"KeepPeaks", {{"kernel_shape", {1, 3}}}, {float32s({1, 1, 1, 4}, {1, 3, 3, 2})}},
              {float32s({1, 1, 1, 4}, {0, 3, 3, 0})});
  check_gives({"MatMul", {}, {counting({2, 3}), counting({3})}}, {float32s({2}, {5, 14})});
}

TEST_CASE("decoding: refusals") {
  const Array x = counting({1, 1, 2, 2});
  check_refused({"Resize", {}, {x}}, kInvalid, {"one of scales and sizes"});
  check_refused({"Resize", {{"sizes", {2, 2}}}, {x}}, kInvalid, {"2 entries", "4 axes"});
  check_refused({"Resize", {{"scales", std::vector{kNan}}}, {counting({2})}}, kInvalid,
                {"positive"});
  check_refused({"Resize", {{"sizes", {2}}}, {counting({0})}}, kInvalid, {"no element"});
  check_refused({"Resize", {{"mode", "linear"}, {"sizes", {2}}}, {int32s({1}, {1})}}, kInvalid,
                {"int32"});
  check_refused(
      {"ResizeArgMax", {{"size", {2, 2}}, {"asymmetric", true}, {"align_corners", true}}, {x}},
      kInvalid, {"not both"});
  check_refused({"MaxPool", {}, {x}}, kInvalid, {"kernel_shape is missing"});
  check_refused({"MaxPool", {{"kernel_shape", {1, 9}}}, {x}}, kInvalid, {"does not fit"});
  check_refused({"MaxPool", {{"kernel_shape", {1, 1}}, {"strides", {1, 0}}}, {x}}, kInvalid,
                {"below 1"});
  check_refused({"KeepPeaks", {{"kernel_shape", {3, 2}}}, {x}}, kInvalid, {"odd"});
  check_refused({"MatMul", {}, {x, counting({3})}}, kInvalid, {"[1, 1, 2, 2]", "[3]"});
  check_refused({"MatMul", {}, {counting({2, 1, 1}), counting({3, 1, 1})}}, kInvalid,
                {"broadcast"});
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
