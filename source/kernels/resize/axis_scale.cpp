#include "kernels/resize/axis_scale.hpp"

#include <algorithm>
#include <cmath>

namespace winnow::internal {

bool AxisScale::changes_nothing() const {
  const bool keeps_spacing = factor == 0 || convention == Convention::align_corners ||
                             convention == Convention::tf_crop_and_resize;
  return length == source_length && keeps_spacing && start == 0 && end == 1;
}

// Multiplying before dividing keeps whole and half positions exact, so that they round as stated.
double AxisScale::position(int64_t index) const {
  const auto point = static_cast<double>(index);
  const auto from = static_cast<double>(source_length);
  const auto to = static_cast<double>(length);
  const auto unscaled = [&](double x) { return factor == 0 ? x * from / to : x / factor; };
  switch (convention) {
    case Convention::half_pixel_symmetric:
      if (factor == 0) break;
      return from / 2 * (1 - to / (factor * from)) + unscaled(point + 0.5) - 0.5;
    case Convention::pytorch_half_pixel:
      if (length == 1) return 0;
      break;
    case Convention::align_corners:
      return length == 1 ? 0 : point * (from - 1) / (to - 1);
    case Convention::asymmetric:
      return unscaled(point);
    case Convention::tf_half_pixel_for_nn:
      return unscaled(point + 0.5);
    case Convention::tf_crop_and_resize:
      return start * (from - 1) + (length == 1 ? (end - start) * (from - 1) / 2
                                               : point * (end - start) * (from - 1) / (to - 1));
    case Convention::half_pixel:
      break;
  }
  return unscaled(point + 0.5) - 0.5;
}

int64_t AxisScale::clamped(double place) const {
  if (place >= static_cast<double>(source_length - 1)) return source_length - 1;
  return place > 0 ? static_cast<int64_t>(place) : 0;
}

bool AxisScale::is_outside(int64_t index) const {
  if (convention != Convention::tf_crop_and_resize) return false;
  const double place = position(index);
  return !(place >= 0 && place <= static_cast<double>(source_length - 1));
}

int64_t AxisScale::nearest(int64_t index, Rounding rounding) const {
  if (changes_nothing()) return index;
  const double place = position(index);
  const int64_t below = clamped(place);
  const double rest = place - static_cast<double>(below);
  const bool goes_up = rounding == Rounding::half_down ? rest > 0.5
                       : rounding == Rounding::half_up ? rest >= 0.5
                                                       : rounding == Rounding::up && rest > 0;
  return std::min(below + (goes_up ? 1 : 0), source_length - 1);
}

AxisScale::Neighbours AxisScale::neighbours(int64_t index) const {
  if (changes_nothing()) return {index, index, 0};
  const double place = position(index);
  const int64_t before = clamped(place);
  return {before, std::min(before + 1, source_length - 1),
          std::clamp(place - static_cast<double>(before), 0.0, 1.0)};
}

AxisScale::Neighbours AxisScale::float32_neighbours(int64_t index) const {
  const bool aligns = convention == Convention::align_corners;
  const bool centres = convention == Convention::half_pixel ||
                       convention == Convention::half_pixel_symmetric ||
                       (convention == Convention::pytorch_half_pixel && length > 1);
  const bool is_pytorchs =
      aligns || (factor == 0 && (centres || convention == Convention::asymmetric));
  if (!is_pytorchs || length == source_length) return neighbours(index);
  const int64_t ends = aligns ? 1 : 0;
  const float step =
      length == ends ? 0
                     : static_cast<float>(source_length - ends) / static_cast<float>(length - ends);
  const auto point = static_cast<float>(index);
  const float place = centres ? std::max(step * (point + 0.5F) - 0.5F, 0.0F) : step * point;
  const int64_t before = clamped(static_cast<double>(place));
  return {before, std::min(before + 1, source_length - 1),
          static_cast<double>(std::clamp(place - static_cast<float>(before), 0.0F, 1.0F))};
}

}  // namespace winnow::internal
