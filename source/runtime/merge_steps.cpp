// A ReduceMax and an ArgMax of the same lines become one pass, and likewise the minimum.
#include <optional>

#include "core/stored_tensor.hpp"
#include "runtime/plan.hpp"

namespace winnow::internal {
namespace {

// What the two must agree in.
struct Extreme {
  bool largest;
  bool gives_indices;
  int64_t axis;
  bool keepdims;
};

template <class Attributes>
std::optional<Extreme> of_search(const Attributes& attributes, bool largest,
                                 const Graph::Node& node) {
  // Of equal zeros ReduceMax gives the first, with its sign.
  const bool is_plain =
      attributes.tie() == schema::TieRule::first && attributes.nan() == schema::NanRule::propagate;
  const bool gives_values = node.outputs.size() > 1 && node.outputs[1] != kNoTensor;
  if (!is_plain || gives_values) return std::nullopt;
  return Extreme{largest, true, attributes.axis(), attributes.keepdims()};
}

template <class Attributes>
std::optional<Extreme> of_reduction(const Attributes& attributes, bool largest,
                                    const Graph::Node& node, const Graph& graph) {
  if (node.inputs.size() < 2 || node.inputs[1] == kNoTensor) {
    const std::span axes = span_of(attributes.axes());
    if (axes.size() != 1) return std::nullopt;
    return Extreme{largest, false, axes[0], attributes.keepdims()};
  }
  const size_t constant = static_cast<size_t>(node.inputs[1]) - graph.info().input_count;
  if (constant >= graph.constants().size()) return std::nullopt;
  const Tensor& axes = graph.constants()[constant];
  if (axes.count() != 1 || axes.rank() > 1 || !is_signed_integer(axes.dtype)) return std::nullopt;
  return Extreme{largest, false, load_integer(axes.dtype, axes.data), attributes.keepdims()};
}

std::optional<Extreme> extreme_of(const Graph::Node& node, const Graph& graph) {
  const schema::Op& op = *node.op;
  if (node.inputs.empty() || node.inputs[0] == kNoTensor) return std::nullopt;
  if (const auto* search = op.op_as_ArgMax()) return of_search(*search, true, node);
  if (const auto* search = op.op_as_ArgMin()) return of_search(*search, false, node);
  if (const auto* reduction = op.op_as_ReduceMax())
    return of_reduction(*reduction, true, node, graph);
  if (const auto* reduction = op.op_as_ReduceMin())
    return of_reduction(*reduction, false, node, graph);
  return std::nullopt;
}

// Only an input's rank is known before a run.
bool same_axis(int64_t first, int64_t second, TensorId tensor, const Graph& graph) {
  const auto index = static_cast<size_t>(tensor);
  const int rank = index < graph.info().input_count ? graph.info().inputs[index].rank : 0;
  if (first > second) std::swap(first, second);
  return first == second || (first < 0 && second >= 0 && first + rank == second);
}

}  // namespace

// The search takes the place of the earlier of the two, since it needs nothing but their input.
void Plan::merge_steps(const Graph& graph) {
  // For each tensor and direction, the latest step that has no partner yet.
  constexpr size_t kNoStep = SIZE_MAX;
  Vector<size_t> waiting(2 * uses.size(), kNoStep, uses.get_allocator());
  for (size_t index = 0; index < steps.size(); ++index) {
    const std::optional<Extreme> later = extreme_of(steps[index].node, graph);
    if (!later.has_value()) continue;
    const TensorId input = steps[index].node.inputs[0];
    size_t& slot = waiting[2 * static_cast<size_t>(input) + (later->largest ? 1 : 0)];
    const size_t partner = std::exchange(slot, index);
    if (partner == kNoStep) continue;
    const Extreme earlier = *extreme_of(steps[partner].node, graph);
    if (earlier.gives_indices == later->gives_indices || earlier.keepdims != later->keepdims ||
        !same_axis(earlier.axis, later->axis, input, graph)) {
      continue;
    }
    Step search = steps[earlier.gives_indices ? partner : index];
    const Step& reduction = steps[earlier.gives_indices ? index : partner];
    const TensorId outputs[] = {search.node.outputs[0], reduction.node.outputs[0]};
    search.node.outputs = {pool_.copy(outputs, 2), 2};
    search.feeds_shapes |= reduction.feeds_shapes;
    steps[partner] = search;
    steps[index].creator = nullptr;
    slot = kNoStep;
  }
  std::erase_if(steps, [](const Step& step) { return step.creator == nullptr; });
}

}  // namespace winnow::internal
