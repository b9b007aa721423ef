// NonMaxSuppression.
#include <algorithm>
#include <array>

#include "reference/call.hpp"
#include "reference/element.hpp"

namespace winnow::reference {
namespace {

Corners corners_of(const Array& boxes, int64_t box, bool centered) {
  Corners corners;
  for (int axis = 0; axis < 2; ++axis) {
    const auto first = static_cast<float>(number_at(boxes, 4 * box + axis));
    const auto second = static_cast<float>(number_at(boxes, 4 * box + axis + 2));
    corners[axis] = centered ? first - second / 2 : first;
    corners[axis + 2] = centered ? first + second / 2 : second;
  }
  return corners;
}

// Each product is stored, so that no compiler fuses it with a sum.
float area_of(const Corners& box) {
  const volatile float area = (box[2] - box[0]) * (box[3] - box[1]);
  return box[2] > box[0] && box[3] > box[1] ? area : 0;
}

// The boxes of one line of scores that pass the threshold, best first.
Shape ranked(const Array& scores, int64_t line, std::optional<double> least) {
  const winnow_dtype dtype = scores.dtype();
  if (least && is_float(dtype) && dtype != WINNOW_FLOAT64) least = static_cast<float>(*least);
  const int64_t length = scores.shape()[2];
  std::vector<Value> values;
  Shape boxes;
  for (int64_t box = 0; box < length; ++box) {
    values.emplace_back(dtype, scores.bits(line * length + box));
    const bool passes = !least || number_at(scores, line * length + box) > *least;
    if (passes && !values.back().is_nan()) boxes.push_back(box);
  }
  std::stable_sort(boxes.begin(), boxes.end(),
                   [&](int64_t a, int64_t b) { return values[b] < values[a]; });
  return boxes;
}

}  // namespace

float intersection_over_union(Corners a, Corners b) {
  for (Corners* box : {&a, &b}) {
    Corners& corners = *box;
    for (int axis = 0; axis < 2; ++axis) {
      if (corners[axis] > corners[axis + 2]) std::swap(corners[axis], corners[axis + 2]);
    }
  }
  if (area_of(a) == 0 || area_of(b) == 0) return 0;
  const float shared = area_of(
      {std::max(a[0], b[0]), std::max(a[1], b[1]), std::min(a[2], b[2]), std::min(a[3], b[3])});
  return shared / (area_of(a) + area_of(b) - shared);
}

Arrays non_max_suppression(const Call& call) {
  const Array& boxes = call.inputs[0];
  const Array& scores = call.inputs[1];
  const Shape& shape = scores.shape();
  require(scores.rank() == 3 && boxes.shape() == Shape{shape[0], shape[2], 4}, "wrong shapes");
  const int64_t most =
      call.has_input(2) ? call.parameter("max_output", 2) : call.integer("max_output", INT64_MAX);
  const auto iou = static_cast<float>(call.real("iou_threshold", 3).value_or(0.5));
  const bool centered = call.integer("center_point_box", 0) != 0;

  Shape rows;
  for (int64_t line = 0; line < shape[0] * shape[1]; ++line) {
    const int64_t image = line / shape[1];
    std::vector<Corners> kept;
    for (const int64_t box : ranked(scores, line, call.real("score_threshold", 4))) {
      if (std::ssize(kept) == most) break;
      const Corners corners = corners_of(boxes, image * shape[2] + box, centered);
      const auto suppresses = [&](const Corners& better) {
        return intersection_over_union(better, corners) > iou;
      };
      if (std::any_of(kept.begin(), kept.end(), suppresses)) continue;
      kept.push_back(corners);
      rows.insert(rows.end(), {image, line % shape[1], box});
    }
  }
  Array selected(WINNOW_INT64, {std::ssize(rows) / 3, 3});
  for (int64_t i = 0; i < std::ssize(rows); ++i) selected.set_bits(i, rows[i]);
  return {std::move(selected)};
}

}  // namespace winnow::reference
