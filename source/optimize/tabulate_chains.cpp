// Quantised models dequantise and quantise around every node. Between two 8-bit tensors, all of
// that is one table of 256 entries, and the views and Concats on the way then move bytes.
#include <numeric>

#include "optimize/passes.hpp"
#include "optimize/rules/views.hpp"

namespace winnow::internal::ir {
namespace {

bool is_quantized(const Value& value) {
  return value.dtype == WINNOW_INT8 || value.dtype == WINNOW_UINT8;
}

// The port of the one input that is not a constant, if the value is a function of its elements.
std::optional<size_t> argument_of(const Value& value) {
  const std::optional<size_t> port = only_varying_input(value);
  for (size_t i = 0; port && i < value.producer->inputs.size(); ++i) {
    const Value* input = value.producer->input(i);
    if (i != *port && input != nullptr && !input->is_constant) return std::nullopt;
  }
  return port;
}

class Tables {
 public:
  explicit Tables(Graph& graph)
      : graph_(graph),
        steps_(graph.allocator()),
        is_covered_(graph.values().size(), graph.allocator()) {}

  void rewrite(Value* result) {
    constexpr int64_t kLeastElements = 1024;
    if (!is_quantized(*result) || !result->is_static() || result->is_fixed ||
        result->shape.count() < kLeastElements ||
        is_covered_[static_cast<size_t>(result->index)] != 0) {
      return;
    }
    if (Value* same = from_inputs(*result, 0)) graph_.replace(result, same);
  }

 private:
  struct Step {
    const Value* result;
    size_t port;
  };

  // The steps applied to `x`, by tables that lie as early as they can. Null if none can be made.
  Value* applied_to(Value* x, int depth) {
    const bool is_private = x->index >= 0 && !x->is_output && x->consumers.size() == 1;
    if (Value* earlier = is_private ? from_inputs(*x, depth + 1) : nullptr) {
      is_covered_[static_cast<size_t>(x->index)] = 1;
      return earlier;
    }
    return is_quantized(*x) ? look_up(x) : nullptr;
  }

  Value* from_inputs(const Value& x, int depth) {
    const Form form = form_of(x);
    if (form == Form::other || depth > kMostDepth || !graph_.has_room()) return nullptr;
    if (const std::optional<size_t> port = argument_of(x)) {
      steps_.push_back({&x, *port});
      Value* result = applied_to(x.producer->input(*port), depth);
      steps_.pop_back();
      return result;
    }
    if (form == Form::reshape || form == Form::transpose) {
      Value* source = applied_to(x.producer->input(0), depth);
      return source != nullptr ? with_input(graph_, x, 0, source) : nullptr;
    }
    if (form != Form::concat) return nullptr;
    Vector<Value*> parts(graph_.allocator());
    for (Value* input : x.producer->inputs) {
      parts.push_back(applied_to(current(input), depth));
      if (parts.back() == nullptr) return nullptr;
    }
    return concat(graph_, parts, joined_axis(x));
  }

  // The table is in the order of the bits, since Gather counts a negative index from the end.
  Value* look_up(Value* x) {
    constexpr int64_t kEntries = 256;
    uint8_t bits[kEntries];
    std::iota(bits, bits + kEntries, uint8_t{0});
    Value* const arguments = graph_.constant(dense_tensor(bits, x->dtype, {kEntries}));
    Value* table = arguments;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
      table = with_input(graph_, *step->result, step->port, table);
      if (!table->is_constant) return nullptr;
    }
    table = graph_.constant(dense_tensor(table->data, table->dtype, {kEntries}));
    return table == arguments ? x : emit(graph_, "Gather", {table, x}, {winnow_int("axis", 0)});
  }

  Graph& graph_;
  Vector<Step> steps_;          // from the result backward
  Vector<uint8_t> is_covered_;  // for each value, whether a later table includes it
};

}  // namespace

void tabulate_chains(Graph& graph) {
  if (!can_emit(graph, {"Gather"})) return;
  Tables tables(graph);
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    if ((*node)->tag() != Tag::QuantizeLinear) continue;
    graph.work_for(**node);
    tables.rewrite((*node)->output());
  }
}

}  // namespace winnow::internal::ir
