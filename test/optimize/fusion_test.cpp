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

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
