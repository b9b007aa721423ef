// Runs of nodes become one fused operator where that has the same bits, and only there.
#include "optimize/tails.hpp"

namespace winnow::test {
namespace {

TEST_SUITE_BEGIN("optimize");

TEST_CASE("MaxPool, Equal, Cast and Mul become KeepPeaks if the windows are centred") {
  Random random;
  for (const Shape& pads : {Shape{1, 2, 1, 2}, Shape{0, 2, 2, 2}}) {
    for (const bool swaps : {false, true}) {
      Tail t;
      const Named x = t.input({2, 3, 17, 33});
      const Named pooled = t("MaxPool", {x}, {{"kernel_shape", {3, 5}}, {"pads", pads}});
      const Named equal = swaps ? t("Equal", {x, pooled}) : t("Equal", {pooled, x});
      const Named mask = t("Cast", {equal}, {{"to", "float32"}});
      t.output({swaps ? t("Mul", {mask, x}) : t("Mul", {x, mask})});
      CHECK(t.count_of("KeepPeaks") == pads[0]);
      t.check_same_bits(random);
    }
  }
}

TEST_CASE("a linear Resize and an ArgMax of its classes become ResizeArgMax") {
  Random random;
  const std::pair<Attribute, int> sizes[] = {{{"sizes", {31, 40}}, 1},
                                             {{"sizes", {4, 11}}, 1},
                                             {{"scales", std::vector{3.0, 2.0}}, 1},
                                             {{"scales", std::vector{2.5, 1.5}}, 0}};
  for (const char* mode : {"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"}) {
    for (const auto& [size, fused] : sizes) {
      Tail t;
      const Named resized =
          t("Resize", {t.input({2, 5, 9, 11})},
            {{"mode", "linear"}, {"coordinate_transformation_mode", mode}, {"axes", {2, 3}}, size});
      t.output({t("ArgMax", {resized}, {{"axis", -3}, {"keepdims", true}})});
      CHECK(t.count_of("ResizeArgMax") == fused);
      t.check_same_bits(random);
    }
  }
}

TEST_CASE("what lies between two 8-bit tensors becomes a table, or nothing") {
  Random random;
  for (const winnow_dtype dtype : {WINNOW_INT8, WINNOW_UINT8}) {
    Tail t;
    const auto convert = [&](const char* type, const Named& x, double scale) {
      return t(type, {x, t.real(scale), t.constant(integers(dtype, {}, {20}))});
    };
    const Named boxes = convert("DequantizeLinear", t.input({1, 4, 9, 11}, dtype), 0.02);
    const Named logits = convert("DequantizeLinear", t.input({1, 30, 9, 11}, dtype), 0.1);
    const Named coarse = convert("QuantizeLinear", t("Sigmoid", {logits}), 0.01);
    const Named joined = t.concat({boxes, convert("DequantizeLinear", coarse, 0.01)}, 1);
    const Named rows = t.transpose(t.reshape(joined, {1, 34, -1}), {0, 2, 1});
    t.output({convert("QuantizeLinear", rows, 0.02)});
    CHECK(t.count_of("QuantizeLinear") + t.count_of("DequantizeLinear") == 0);
    CHECK(t.count_of("Gather") == 1);
    t.check_same_bits(random);
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
