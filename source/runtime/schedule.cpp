#include "runtime/schedule.hpp"

namespace winnow::internal {

Schedule::Schedule(const ir::Graph& graph, bool folds)
    : steps(graph.nodes().size(), graph.allocator()),
      uses(graph.values().size() + 1, graph.allocator()) {
  for (const ir::Value* value : graph.values()) use(value).is_constant = value->is_constant;
  find_shape_sources(graph);
  if (!folds) return;
  fold(graph);
  find_lasting_results(graph);
}

void Schedule::find_shape_sources(const ir::Graph& graph) {
  const auto sets_shape = [&](const ir::Value* value) {
    return value->index >= 0 && use(value).sets_shape;
  };
  for (size_t step = steps.size(); step-- > 0;) {
    const ir::Node& node = *graph.nodes()[step];
    steps[step].feeds_shapes = std::ranges::any_of(node.outputs, sets_shape);
    const bool passes_on = steps[step].feeds_shapes && !node.traits().reads_only_shapes;
    for (size_t port = 0; port < node.inputs.size(); ++port) {
      use(node.inputs[port]).sets_shape |=
          passes_on || (node.creator->input_port(port).flags & WINNOW_PORT_SETS_SHAPE) != 0;
    }
  }
}

// A plugin's operator is never folded: nothing says that it gives the same result each time.
void Schedule::fold(const ir::Graph& graph) {
  const auto is_fixed = [&](const ir::Value* input) {
    return input == nullptr || use(input).is_constant;
  };
  for (size_t step = 0; step < steps.size(); ++step) {
    const ir::Node& node = *graph.nodes()[step];
    steps[step].is_folded = node.creator->is_pure() && (node.traits().reads_only_shapes ||
                                                        std::ranges::all_of(node.inputs, is_fixed));
    for (const ir::Value* output : node.outputs) use(output).is_constant = steps[step].is_folded;
  }
}

// Folded nodes that depend on the same shapes always run together, so a result that passes only
// between such nodes need not last.
void Schedule::find_lasting_results(const ir::Graph& graph) {
  // Each value whose shape is read has a bit. The last bit stands for all that came too late.
  constexpr uint64_t kOthers = uint64_t{1} << 63;
  Vector<uint64_t> shapes_read(uses.size(), 0, graph.allocator());
  uint64_t next_bit = 1;
  for (size_t step = 0; step < steps.size(); ++step) {
    const ir::Node& node = *graph.nodes()[step];
    const bool is_folded = steps[step].is_folded;
    uint64_t own = 0;
    for (const ir::Value* input : node.inputs) {
      if (input == nullptr || !is_folded) continue;
      uint64_t& bits = shapes_read[index_of(input)];
      if (bits == 0 && !use(input).is_constant) {
        bits = std::exchange(next_bit, next_bit != kOthers ? 2 * next_bit : kOthers);
      }
      own |= bits;
    }
    for (const ir::Value* output : node.outputs) shapes_read[index_of(output)] = own;
    if (node.traits().reads_only_shapes) continue;
    for (const ir::Value* input : node.inputs) {
      use(input).outlasts_run |=
          !is_folded || own != shapes_read[index_of(input)] || own >= kOthers;
    }
  }
  for (const ir::Value* output : graph.outputs()) use(output).outlasts_run = true;
  for (size_t step = steps.size(); step-- > 0;) {
    const ir::Node& node = *graph.nodes()[step];
    if (!steps[step].is_folded || !node.traits().makes_views) continue;
    for (const ir::Value* view : node.outputs) {
      use(node.input(0)).outlasts_run |= view->index >= 0 && use(view).outlasts_run;
    }
  }
  for (Use& value : uses) value.outlasts_run &= value.is_constant;
}

}  // namespace winnow::internal
