#include "kernels/accumulate/fold_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "kernels/layout/cost_model.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

// This many elements, or results, are converted at a time.
constexpr int64_t kChunk = 256;

// Each of these totals takes a line's elements through `add`. Integers are unsigned, so they wrap.
template <class T>
struct Product {
  void add(T x) { total *= x; }
  T result() const { return total; }
  T total = 1;
};

template <class T, auto kTerm>
struct Sum {
  void add(T x) { total += kTerm(x); }
  T result() const { return total; }
  T total = 0;
};

template <class T>
T itself(T x) {
  return x;
}
template <class T>
T square(T x) {
  return x * x;
}
double real_magnitude(double x) { return std::fabs(x); }
uint64_t signed_magnitude(uint64_t x) { return x >> 63 != 0 ? 0 - x : x; }

struct Norm : Sum<double, square<double>> {
  double result() const { return std::sqrt(total); }
};

// The square of a float64 may be out of range when the norm is not.
struct Float64Norm {
  void add(double x) { total = std::isunordered(total, x) ? total + x : std::hypot(total, x); }
  double result() const { return total; }
  double total = 0;
};

struct LogSum : Sum<double, itself<double>> {
  double result() const { return std::log(total); }
};

// The exponentials are relative to the maximum so far, so none overflows. `others` leaves out the
// maximum's term of 1, which would round the small terms away.
struct LogSumExp {
  void add(double x) {
    if (x > maximum) {
      others = (others + 1) * std::exp(maximum - x);
      maximum = x;
    } else {
      others += x == maximum ? 1 : std::exp(x - maximum);
    }
  }
  double result() const { return maximum + std::log1p(others); }

  double maximum = -std::numeric_limits<double>::infinity();
  double others = -1;
};

}  // namespace

FoldPlan::FoldPlan(Fold fold, DType dtype, int64_t lines, int64_t length, const Executor& executor)
    : lines_(lines),
      length_(length),
      item_size_(element_size(dtype)),
      workers_(executor.workers_for(cost::fold(lines * length, lines))) {
  const bool is_real = is_float(dtype) || fold == Fold::l2_norm;
  const DType wide = is_real ? WINNOW_FLOAT64 : WINNOW_INT64;
  kernel_ = is_real ? real_kernel(fold, dtype) : integer_kernel(fold, dtype);
  narrow_ = conversion_kernel(wide, dtype);
  widen_ = conversion_kernel(dtype, wide);
  if (widen_ != nullptr) return;
  to_working_ = conversion_kernel(dtype, working_type(dtype));
  widen_ = conversion_kernel(working_type(dtype), wide);
}

FoldPlan::Kernel FoldPlan::real_kernel(Fold fold, DType dtype) {
  if (fold == Fold::product) return &FoldPlan::fold_lines<Product<double>>;
  if (fold == Fold::l1_norm) return &FoldPlan::fold_lines<Sum<double, real_magnitude>>;
  if (fold == Fold::sum_of_squares) return &FoldPlan::fold_lines<Sum<double, square<double>>>;
  if (fold == Fold::log_sum) return &FoldPlan::fold_lines<LogSum>;
  if (fold == Fold::log_sum_exp) return &FoldPlan::fold_lines<LogSumExp>;
  if (dtype == WINNOW_FLOAT64) return &FoldPlan::fold_lines<Float64Norm>;
  return &FoldPlan::fold_lines<Norm>;
}

FoldPlan::Kernel FoldPlan::integer_kernel(Fold fold, DType dtype) {
  if (fold == Fold::product) return &FoldPlan::fold_lines<Product<uint64_t>>;
  if (fold == Fold::sum_of_squares) return &FoldPlan::fold_lines<Sum<uint64_t, square<uint64_t>>>;
  if (dtype == WINNOW_UINT64) return &FoldPlan::fold_lines<Sum<uint64_t, itself<uint64_t>>>;
  return &FoldPlan::fold_lines<Sum<uint64_t, signed_magnitude>>;
}

void FoldPlan::widen(const std::byte* data, int64_t count, void* target) const {
  uint64_t working[kChunk];
  if (to_working_ != nullptr) to_working_(working, count, data, nullptr, nullptr);
  widen_(target, count, to_working_ != nullptr ? static_cast<const void*>(working) : data, nullptr,
         nullptr);
}

// A chunk runs on across the ends of lines, so that short lines share a conversion.
template <class Total>
void FoldPlan::fold_lines(const std::byte* data, int64_t lines, std::byte* output,
                          const Executor& executor) const {
  using T = decltype(Total().result());
  T elements[kChunk];
  T results[kChunk];
  Progress progress(executor);
  int64_t next = 0;
  for (int64_t line = 0; line < lines; ++line) {
    Total total;
    for (const int64_t end = next + length_; next < end;) {
      const int64_t place = next % kChunk;
      if (place == 0) {
        widen(data + next * item_size_, std::min(kChunk, lines * length_ - next), elements);
        progress.advance(kChunk);
      }
      const int64_t count = std::min(kChunk - place, end - next);
      for (int64_t i = 0; i < count; ++i) total.add(elements[place + i]);
      next += count;
    }
    const int64_t slot = line % kChunk;
    results[slot] = total.result();
    if (slot + 1 == kChunk || line + 1 == lines) {
      narrow_(output + (line - slot) * item_size_, slot + 1, results, nullptr, nullptr);
    }
  }
}

void FoldPlan::run(const std::byte* data, std::byte* output, const Executor& executor) const {
  executor.for_ranges(lines_, workers_, [&](int64_t first, int64_t end, int) {
    (this->*kernel_)(data + first * length_ * item_size_, end - first, output + first * item_size_,
                     executor);
  });
}

}  // namespace winnow::internal
