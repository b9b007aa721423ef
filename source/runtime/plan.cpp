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
  share_buffers(outputs);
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

// For each tensor, the last step that reads its memory, directly or through a view.
Vector<size_t> Plan::lifetimes(std::span<const TensorId> outputs) const {
  Vector<size_t> last_step(uses.size(), 0, uses.get_allocator());
  const auto extend = [&](TensorId tensor, size_t step) {
    if (tensor == kNoTensor) return;
    size_t& last = last_step[static_cast<size_t>(tensor)];
    last = std::max(last, step);
  };
  for (const TensorId tensor : outputs) extend(tensor, steps.size());
  for (size_t index = steps.size(); index-- > 0;) {
    const Graph::Node& node = steps[index].node;
    for (const TensorId tensor : node.inputs) extend(tensor, index);
    if (!steps[index].creator->traits().makes_views || node.inputs.empty()) continue;
    for (const TensorId view : node.outputs) {
      if (view != kNoTensor) extend(node.inputs[0], last_step[static_cast<size_t>(view)]);
    }
  }
  return last_step;
}

// Sizes are not known yet and may depend on data, so tensors are given buffers by lifetime alone,
// and each buffer grows to its largest tenant. The buffer freed last is reused first: neighbours in
// a graph tend to have like sizes. A folded result has a buffer to itself.
void Plan::share_buffers(std::span<const TensorId> outputs) {
  const Vector<size_t> last_step = lifetimes(outputs);
  const ContainerAllocator<int> allocator = uses.get_allocator();
  // Linked lists of buffers, by the step after which they fall free; and the list of free ones.
  Vector<int> freed_after(steps.size() + 1, -1, allocator);
  Vector<int> next(allocator);
  int free = -1;
  const auto push = [&](int& list, int buffer) {
    next[static_cast<size_t>(buffer)] = std::exchange(list, buffer);
  };
  const auto pop = [&](int& list) { return std::exchange(list, next[static_cast<size_t>(list)]); };

  for (size_t index = 0; index < steps.size(); ++index) {
    for (const TensorId tensor : steps[index].node.outputs) {
      if (tensor == kNoTensor || !use(tensor).wanted || use(tensor).output != -1) continue;
      if (use(tensor).is_constant) {
        next.push_back(-1);
        use(tensor).buffer = buffer_count++;
        continue;
      }
      if (free == -1) {
        next.push_back(-1);
        free = buffer_count++;
      }
      use(tensor).buffer = pop(free);
      push(freed_after[last_step[static_cast<size_t>(tensor)]], use(tensor).buffer);
    }
    while (freed_after[index] != -1) push(free, pop(freed_after[index]));
  }
}

}  // namespace winnow::internal
