#include "kernels/gather/scatter_mean.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

void add_integer(MeanGroup& group, uint64_t quotient, int64_t remainder) {
  group.remainder += remainder;
  const int64_t carry = group.remainder < 0 ? -1 : group.remainder / group.size;
  group.remainder -= carry * group.size;
  group.quotient += quotient + static_cast<uint64_t>(carry);
}

void add(MeanGroup& group, DType dtype, const std::byte* element) {
  if (is_float(dtype)) {
    const double value = load_real(dtype, element);
    group.sum += value;
    group.scaled_sum += value / static_cast<double>(group.size);
  } else if (dtype == WINNOW_UINT64) {
    const auto value = load<uint64_t>(element);
    const auto size = static_cast<uint64_t>(group.size);
    add_integer(group, value / size, static_cast<int64_t>(value % size));
  } else {
    const int64_t value = load_integer(dtype, element);
    add_integer(group, static_cast<uint64_t>(value / group.size), value % group.size);
  }
}

void store_mean(const MeanGroup& group, DType dtype, std::byte* element) {
  if (!is_float(dtype)) {
    with_width(element_size(dtype),
               [&]<class Bits>(Bits) { store(static_cast<Bits>(group.quotient), element); });
    return;
  }
  const double mean =
      std::isfinite(group.sum) ? group.sum / static_cast<double>(group.size) : group.scaled_sum;
  store_real(std::isnan(mean) ? std::numeric_limits<double>::quiet_NaN() : mean, dtype, element);
}

}  // namespace

void scatter_mean(DType dtype, std::byte* elements, std::span<MeanGroup> groups,
                  const std::byte* updates, std::span<const int64_t> targets,
                  const Executor& executor) {
  const auto width = static_cast<size_t>(element_size(dtype));
  Progress progress(executor);
  for (MeanGroup& group : groups) {
    group = {.size = 1, .sum = -0.0};
    progress.advance();
  }
  for (const int64_t target : targets) {
    ++groups[static_cast<size_t>(target)].size;
    progress.advance();
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    progress.advance();
    if (groups[i].size > 1) add(groups[i], dtype, elements + i * width);
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    progress.advance();
    add(groups[static_cast<size_t>(targets[i])], dtype, updates + i * width);
  }
  for (size_t i = 0; i < groups.size(); ++i) {
    progress.advance();
    if (groups[i].size > 1) store_mean(groups[i], dtype, elements + i * width);
  }
}

}  // namespace winnow::internal
