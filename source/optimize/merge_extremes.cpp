// A ReduceMax and an ArgMax of the same lines become one pass, and likewise the minimum.
#include <optional>

#include "core/stored_tensor.hpp"
#include "optimize/passes.hpp"

namespace winnow::internal::ir {
namespace {

// What the two must agree in.
struct Extreme {
  bool largest;
  int64_t axis;
  bool keepdims;

  bool operator==(const Extreme&) const = default;
};

int64_t counted_from_start(int64_t axis, const Value& x) {
  return x.has_rank && axis < 0 && axis >= -x.rank() ? axis + x.rank() : axis;
}

template <class Attributes>
std::optional<Extreme> of_search(const Attributes& attributes, bool largest, const Node& node) {
  // Of equal zeros ReduceMax gives the first, with its sign.
  if (attributes.tie() != schema::TieRule::first ||
      attributes.nan() != schema::NanRule::propagate) {
    return std::nullopt;
  }
  return Extreme{largest, counted_from_start(attributes.axis(), *node.input(0)),
                 attributes.keepdims()};
}

template <class Attributes>
std::optional<Extreme> of_reduction(const Attributes& attributes, bool largest, const Node& node) {
  int64_t axis = 0;
  if (const Value* axes = node.input(1)) {
    if (!axes->is_constant || axes->shape.count() != 1 || axes->rank() > 1 ||
        !is_signed_integer(axes->dtype)) {
      return std::nullopt;
    }
    axis = load_integer(axes->dtype, axes->data);
  } else {
    if (span_of(attributes.axes()).size() != 1) return std::nullopt;
    axis = attributes.axes()->Get(0);
  }
  return Extreme{largest, counted_from_start(axis, *node.input(0)), attributes.keepdims()};
}

std::optional<Extreme> search_of(const Node& node) {
  if (const auto* search = node.op->op_as_ArgMax()) return of_search(*search, true, node);
  if (const auto* search = node.op->op_as_ArgMin()) return of_search(*search, false, node);
  return std::nullopt;
}

std::optional<Extreme> reduction_of(const Node& node) {
  if (const auto* maximum = node.op->op_as_ReduceMax()) return of_reduction(*maximum, true, node);
  if (const auto* minimum = node.op->op_as_ReduceMin()) return of_reduction(*minimum, false, node);
  return std::nullopt;
}

}  // namespace

void merge_extremes(Graph& graph) {
  // No valid graph has more different searches of one tensor.
  constexpr size_t kMostSearches = 8 * kMaxRank;
  Vector<Node*> searches(graph.allocator());
  for (const Value* x : graph.values()) {
    searches.clear();
    for (Node* node : x->consumers) {
      if (searches.size() < kMostSearches && search_of(*node)) searches.push_back(node);
    }
    for (Node* node : x->consumers) {
      if (searches.empty() || node->inputs[0] != x) continue;
      const std::optional<Extreme> wanted = reduction_of(*node);
      const auto search = std::ranges::find_if(
          searches, [&](const Node* candidate) { return search_of(*candidate) == wanted; });
      if (search != searches.end()) graph.replace(node->output(), (*search)->output(1));
    }
  }
}

}  // namespace winnow::internal::ir
