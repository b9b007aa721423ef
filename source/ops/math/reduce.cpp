// The reductions, as in ONNX.
#include <bitset>
#include <cmath>
#include <variant>

#include "kernels/accumulate/accumulate_plan.hpp"
#include "kernels/accumulate/fold_plan.hpp"
#include "kernels/arg_max/arg_max_plan.hpp"
#include "kernels/layout/scratch_layout.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"

namespace winnow::internal {
namespace {

enum Input : size_t { kX, kAxes };
enum class Kind : uint8_t { maximum, minimum, sum, mean };
using AxisSet = std::bitset<kMaxRank>;

struct Settings {
  const flatbuffers::Vector<int64_t>* axes;
  bool keepdims;
  bool noop_with_empty_axes;
};

AxisSet checked_axes(const Call& call, const Settings& settings) {
  const bool is_given = call.has_input(kAxes) || settings.axes != nullptr;
  const Shape axes = is_given ? list_parameter(call, kAxes, settings.axes, "axes") : Shape();
  AxisSet set;
  if (axes.rank() == 0 && !settings.noop_with_empty_axes) set.set();
  for (const int64_t given : axes) {
    const int axis = checked_axis(given, call.input(kX).rank());
    if (set[axis]) reject("axes = %s names axis %d twice", describe(axes).c_str(), axis);
    set[axis] = true;
  }
  return set;
}

Shape result_shape(const Tensor& x, const AxisSet& reduced, bool keepdims) {
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!reduced[axis] || keepdims) shape.append(reduced[axis] ? 1 : x.shape[axis]);
  }
  return shape;
}

// The last axis that is still to be reduced, or -1. The reduced axes before it join it where the
// strides allow.
int merge_last_axes(Tensor& x, const AxisSet& reduced) {
  int last = x.rank() - 1;
  while (last >= 0 && (!reduced[last] || x.shape[last] == 1)) --last;
  for (int axis = last - 1; axis >= 0; --axis) {
    if (x.shape[axis] == 1) continue;
    if (!reduced[axis] || x.strides[axis] != x.strides[last] * x.shape[last]) break;
    x.shape[last] *= std::exchange(x.shape[axis], 1);
  }
  return last;
}

// The bits of the result for no elements, in the low bytes.
uint64_t identity(Kind kind, DType dtype) {
  uint64_t bits = 0;
  if (kind == Kind::sum) return bits;
  if (is_float(dtype)) {
    const double extreme = kind == Kind::maximum ? -INFINITY : INFINITY;
    store_real(kind == Kind::mean ? NAN : extreme, dtype, &bits);
    return bits;
  }
  if (kind == Kind::mean) return bits;
  if (is_signed_integer(dtype)) bits = uint64_t{1} << (8 * element_size(dtype) - 1);
  if (kind == Kind::maximum) return bits;
  return dtype == WINNOW_BOOL ? 1 : ~bits;
}

// Reduces one axis at a time, from the last, so the first NaN in row-major order wins.
class Reduce final : public Execution {
 public:
  Reduce(Kind kind, const Settings& settings, const Allocator& allocator)
      : kind_(kind), settings_(settings), passes_(allocator) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(kX);
    const AxisSet reduced = checked_axes(call, settings_);
    const Shape shape = result_shape(x, reduced, settings_.keepdims);
    call.set_output(0, x.dtype, shape);
    result_count_ = shape.count();
    passes_.clear();
    if (x.count() != 0) plan_passes(x, reduced, call.executor());
  }

  void execute(Call& call) override {
    const Tensor& x = call.input(kX);
    std::byte* output = call.output(0);
    if (passes_.empty()) {
      if (x.count() != 0) return copy_dense(x, output, call.executor());
      const uint64_t bits = identity(kind_, x.dtype);
      return fill(reinterpret_cast<const std::byte*>(&bits), x.item_size(), result_count_, output,
                  call.executor());
    }
    std::byte* scratch = call.scratch(scratch_size_);
    const std::byte* source = x.data;
    for (const Pass& pass : passes_) {
      std::byte* target = &pass == &passes_.back() ? output : pass.results.in(scratch);
      if (const auto* sum = std::get_if<AccumulatePlan>(&pass.plan)) {
        sum->run(source, target, work_.in(scratch), call.executor());
      } else if (const auto* best = std::get_if<ArgMaxPlan>(&pass.plan)) {
        best->run(source, {nullptr, target}, work_.in(scratch), call.executor());
      }
      source = target;
    }
  }

 private:
  struct Pass {
    std::variant<AccumulatePlan, ArgMaxPlan> plan;
    ByteSlot results;  // unused if they are the output
  };

  void plan_passes(const Tensor& input, const AxisSet& reduced, const Executor& executor) {
    const bool sums = kind_ == Kind::sum || kind_ == Kind::mean;
    ScratchLayout layout;
    int64_t work_size = 0;
    Tensor x = input;
    for (int axis = merge_last_axes(x, reduced); axis >= 0; axis = merge_last_axes(x, reduced)) {
      Shape shape = x.shape;
      shape[axis] = sums ? AccumulatePlan::sum_parts(x, axis) : 1;
      const bool is_last = shape.count() == result_count_;
      const DType dtype = sums && !is_last ? summing_type(input.dtype) : input.dtype;
      const ByteSlot results =
          is_last ? ByteSlot() : layout.add_bytes(shape.count(), element_size(dtype));
      if (sums) {
        const bool divides = is_last && kind_ == Kind::mean;
        const LineOperation sum{LineOperation::Kind::sum,
                                divides ? input.count() / result_count_ : 1};
        const AccumulatePlan plan(x, axis, sum, dtype, executor);
        work_size = std::max(work_size, plan.scratch_size());
        passes_.push_back({plan, results});
      } else {
        const Prefer prefer = kind_ == Kind::maximum ? Prefer::largest : Prefer::smallest;
        const ArgMaxPlan plan(x, axis, Order(dtype, prefer, Nans::win), false, WINNOW_INT64,
                              executor);
        work_size = std::max(work_size, plan.scratch_size());
        passes_.push_back({plan, results});
      }
      x = dense_tensor(nullptr, dtype, shape);
    }
    work_ = layout.add_bytes(work_size);
    scratch_size_ = layout.size();
  }

  Kind kind_;
  Settings settings_;
  Vector<Pass> passes_;
  int64_t result_count_ = 0;
  ByteSlot work_;
  int64_t scratch_size_ = 0;
};

// Sees the input with the reduced axes last, and copies it unless it is dense that way.
class ReduceInOrder final : public Execution {
 public:
  ReduceInOrder(Fold fold, const Settings& settings) : fold_(fold), settings_(settings) {}

  void resize(Call& call) override {
    const Tensor& x = call.input(kX);
    const AxisSet reduced = checked_axes(call, settings_);
    const Shape shape = result_shape(x, reduced, settings_.keepdims);
    checked_byte_size(x.dtype, shape);
    call.set_output(0, x.dtype, shape);
    const int64_t lines = shape.count();
    if (lines == 0) return;
    lines_ = x;
    int place = 0;
    for (const bool is_reduced : {false, true}) {
      for (int axis = 0; axis < x.rank(); ++axis) {
        if (reduced[axis] != is_reduced) continue;
        lines_.shape[place] = x.shape[axis];
        lines_.strides[place++] = x.strides[axis];
      }
    }
    plan_.emplace(fold_, x.dtype, lines, x.count() / lines, call.executor());
  }

  void execute(Call& call) override {
    std::byte* output = call.output(0);
    lines_.data = call.input(kX).data;
    if (lines_.count() == 0 || lines_.is_dense())
      return plan_->run(lines_.data, output, call.executor());
    std::byte* copy = call.scratch(checked_byte_size(lines_.dtype, lines_.shape));
    copy_dense(lines_, copy, call.executor());
    plan_->run(copy, output, call.executor());
  }

 private:
  Fold fold_;
  Settings settings_;
  Tensor lines_;
  std::optional<FoldPlan> plan_;
};

constexpr winnow_port kAxesPort = {"axes", WINNOW_PORT_OPTIONAL | WINNOW_PORT_SETS_SHAPE,
                                   kIntegerTypes};
constexpr winnow_port kAnyInputs[] = {{"x"}, kAxesPort};
constexpr winnow_port kNumericInputs[] = {{"x", 0, kNumericTypes}, kAxesPort};
constexpr winnow_port kFloatInputs[] = {{"x", 0, kFloatTypes}, kAxesPort};
constexpr winnow_port kOutputs[] = {{"y"}};

template <class Attributes, auto kKind>
BuiltIn reduction(std::span<const winnow_port> inputs) {
  const auto create = [](const schema::Op& op, const Allocator& allocator) -> Owned<Execution> {
    const auto& given = *static_cast<const Attributes*>(op.op());
    const Settings settings{given.axes(), given.keepdims(), given.noop_with_empty_axes()};
    if constexpr (std::is_same_v<decltype(kKind), Fold>) {
      return make_owned<ReduceInOrder>(allocator, kKind, settings);
    } else {
      return make_owned<Reduce>(allocator, kKind, settings, allocator);
    }
  };
  return {schema::ParametersTraits<Attributes>::enum_value, inputs, kOutputs, {}, create};
}

}  // namespace

template <>
BuiltIn define<schema::ReduceMax>() {
  return reduction<schema::ReduceMax, Kind::maximum>(kAnyInputs);
}

template <>
BuiltIn define<schema::ReduceMin>() {
  return reduction<schema::ReduceMin, Kind::minimum>(kAnyInputs);
}

template <>
BuiltIn define<schema::ReduceSum>() {
  return reduction<schema::ReduceSum, Kind::sum>(kNumericInputs);
}

template <>
BuiltIn define<schema::ReduceMean>() {
  return reduction<schema::ReduceMean, Kind::mean>(kNumericInputs);
}

template <>
BuiltIn define<schema::ReduceProd>() {
  return reduction<schema::ReduceProd, Fold::product>(kNumericInputs);
}

template <>
BuiltIn define<schema::ReduceL1>() {
  return reduction<schema::ReduceL1, Fold::l1_norm>(kNumericInputs);
}

template <>
BuiltIn define<schema::ReduceL2>() {
  return reduction<schema::ReduceL2, Fold::l2_norm>(kNumericInputs);
}

template <>
BuiltIn define<schema::ReduceSumSquare>() {
  return reduction<schema::ReduceSumSquare, Fold::sum_of_squares>(kNumericInputs);
}

template <>
BuiltIn define<schema::ReduceLogSum>() {
  return reduction<schema::ReduceLogSum, Fold::log_sum>(kFloatInputs);
}

template <>
BuiltIn define<schema::ReduceLogSumExp>() {
  return reduction<schema::ReduceLogSumExp, Fold::log_sum_exp>(kFloatInputs);
}

}  // namespace winnow::internal
