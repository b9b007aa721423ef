#include "generated/decoding_recipes.hpp"

#include <algorithm>

namespace winnow::test {
namespace {

Shape some_numbers(Draft& draft, size_t count, int64_t least, int64_t most) {
  Shape numbers(count);
  for (int64_t& number : numbers) number = draft.choices.size_between(least, most);
  return numbers;
}

}  // namespace

void resize_recipe(Draft& draft) {
  Choices& choices = draft.choices;
  const Shape shape = draft.any(1, 5);
  const int64_t rank = std::ssize(shape);
  const Shape axes = draft.some_axes(
      shape.size(), static_cast<size_t>(choices.between(1, std::min<int64_t>(rank, 3))));
  draft.set({"axes", axes});
  const int64_t count = std::ssize(axes);
  std::vector<double> roi(2 * axes.size());
  for (double& edge : roi) edge = choices.pick({0.0, 1.0, 0.25, 0.75, -0.5, 1.5});
  draft.give(choices.one_in(2) ? float32s({2 * count}, roi) : float32s({0}, {}));
  if (choices.one_in(2)) draft.set({"extrapolation_value", 1.0});
  if (choices.one_in(2)) {
    Shape sizes;
    for (const int64_t axis : axes)
      sizes.push_back(choices.between(0, 2 * shape[static_cast<size_t>((axis + rank) % rank)]));
    return draft.list_parameter("sizes", sizes);
  }
  std::vector<double> scales(axes.size());
  for (double& scale : scales) scale = choices.pick({2.0, 1.0, 0.5, 0.7, 1.3});
  if (choices.one_in(2)) return draft.set({"scales", scales});
  draft.give(float32s({count}, scales));
}

void max_pool_recipe(Draft& draft) {
  draft.any(4, 4);
  draft.set({"kernel_shape", some_numbers(draft, 2, 1, 4)});
  if (draft.choices.one_in(2)) draft.set({"strides", some_numbers(draft, 2, 1, 6)});
  if (draft.choices.one_in(2)) draft.set({"pads", some_numbers(draft, 4, 0, 3)});
  if (draft.choices.one_in(3)) draft.set({"dilations", some_numbers(draft, 2, 1, 3)});
}

void keep_peaks_recipe(Draft& draft) {
  draft.any(4, 4);
  draft.set({"kernel_shape", {draft.choices.pick({3, 1, 5}), draft.choices.pick({3, 1, 9})}});
}

void mat_mul_recipe(Draft& draft) {
  Choices& choices = draft.choices;
  const Shape a = draft.any(1, 5);
  Shape b;
  if (!choices.one_in(4)) {
    for (int64_t axis = choices.between(0, std::ssize(a)); axis < std::ssize(a) - 2; ++axis)
      b.push_back(0);
    for (size_t i = 0; i < b.size(); ++i)
      b[i] = choices.one_in(3) ? 1 : a[a.size() - 2 - b.size() + i];
    b.push_back(a.back());
    b.push_back(choices.size_between(0, std::min<int64_t>(2 * draft.room(), 40)));
  } else {
    b.push_back(a.back());
  }
  choices.one_in(3) ? draft.patterned(b) : draft.bounded(b, -8, 8);
}

}  // namespace winnow::test
