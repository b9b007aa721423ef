#include "runtime/plan.hpp"

#include "core/stored_tensor.hpp"

namespace winnow::internal {

Plan::Plan(const Graph& graph, const Context& context, std::span<const TensorId> outputs)
    : steps(context.allocator()),
      uses(graph.tensor_names().size(), context.allocator()),
      pool_(context.allocator()) {
  for (const TensorId tensor : outputs) use(tensor).wanted = true;
  choose_steps(graph, context.registry());
  merge_steps(graph);
  fold_steps(graph);

  // An output that may be a view is copied out at the end instead, so that it is always dense and
  // never depends on an input's memory. So is a folded one, which must last.
  for (size_t i = outputs.size(); i-- > 0;) use(outputs[i]).output = static_cast<int>(i);
  const size_t given = graph.info().input_count + graph.constants().size();
  for (size_t tensor = 0; tensor < given; ++tensor) uses[tensor].output = -1;
  for (const Step& step : steps) {
    for (const TensorId tensor : step.node.outputs) {
      if (tensor != kNoTensor && (step.folded || step.creator->traits().makes_views))
        use(tensor).output = -1;
    }
  }
  find_lasting_results(outputs);
}

// Walks back from the outputs, so a node that nothing needs is never even looked up.
void Plan::choose_steps(const Graph& graph, const Registry& registry) {
  for (auto node = graph.nodes().rbegin(); node != graph.nodes().rend(); ++node) {
    const auto any_output = [&](bool Use::*flag) {
      return std::ranges::any_of(node->outputs,
                                 [&](TensorId id) { return id != kNoTensor && use(id).*flag; });
    };
    if (!any_output(&Use::wanted)) continue;
    const Creator& creator = registry.require(*node->op);
    try {
      creator.check_counts(node->inputs.size(), node->outputs.size());
    } catch (const Error& failure) {
      fail_in_node(creator.info().type, text_of(node->op->name()), WINNOW_INVALID_GRAPH,
                   failure.what());
    }
    const bool feeds_shapes = any_output(&Use::sets_shape);
    for (size_t i = 0; i < node->inputs.size(); ++i) {
      if (node->inputs[i] == kNoTensor) continue;
      Use& input = use(node->inputs[i]);
      input.wanted = true;
      input.sets_shape |= (feeds_shapes && !creator.traits().reads_only_shapes) ||
                          (creator.input_port(i).flags & WINNOW_PORT_SETS_SHAPE) != 0;
    }
    steps.push_back(
        {*node, static_cast<size_t>(&*node - graph.nodes().data()), &creator, feeds_shapes});
  }
  std::ranges::reverse(steps);
}

// A plugin's operator is never folded: nothing says that it gives the same result each time.
void Plan::fold_steps(const Graph& graph) {
  for (size_t i = 0; i < graph.constants().size(); ++i)
    uses[graph.info().input_count + i].is_constant = true;
  for (Step& step : steps) {
    const auto is_fixed = [&](TensorId id) { return id == kNoTensor || use(id).is_constant; };
    step.folded = step.creator->tag() != schema::Parameters::Custom &&
                  (step.creator->traits().reads_only_shapes ||
                   std::ranges::all_of(step.node.inputs, is_fixed));
    for (const TensorId tensor : step.node.outputs) {
      if (tensor != kNoTensor) use(tensor).is_constant = step.folded;
    }
  }
}

// A folded node runs when one of the shapes that it depends on is new. Nodes that depend on the
// same shapes always run together, so a result that passes only between such nodes need not last.
void Plan::find_lasting_results(std::span<const TensorId> outputs) {
  // Each tensor whose shape is read has a bit. The last bit stands for all that came too late.
  constexpr uint64_t kOthers = uint64_t{1} << 63;
  Vector<uint64_t> triggers(uses.size(), 0, uses.get_allocator());
  const auto triggers_of = [&](TensorId id) -> uint64_t& {
    return triggers[static_cast<size_t>(id)];
  };
  uint64_t next_bit = 1;
  for (const Step& step : steps) {
    uint64_t own = 0;
    for (const TensorId input : step.node.inputs) {
      if (input == kNoTensor || !step.folded) continue;
      if (!use(input).is_constant && triggers_of(input) == 0) {
        triggers_of(input) = std::exchange(next_bit, next_bit << (next_bit != kOthers ? 1 : 0));
      }
      own |= triggers_of(input);
    }
    for (const TensorId output : step.node.outputs) {
      if (output != kNoTensor) triggers_of(output) = own;
    }
    if (step.creator->traits().reads_only_shapes) continue;
    for (const TensorId input : step.node.inputs) {
      if (input == kNoTensor) continue;
      use(input).outlasts_run |= !step.folded || own != triggers_of(input) || own >= kOthers;
    }
  }
  for (const TensorId output : outputs) use(output).outlasts_run = true;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) {
    if (!step->folded || !step->creator->traits().makes_views) continue;
    for (const TensorId view : step->node.outputs) {
      const TensorId viewed = step->node.inputs.empty() ? kNoTensor : step->node.inputs[0];
      if (view != kNoTensor && viewed != kNoTensor)
        use(viewed).outlasts_run |= use(view).outlasts_run;
    }
  }
  for (Use& tensor : uses) tensor.outlasts_run &= tensor.is_constant;
}

}  // namespace winnow::internal
