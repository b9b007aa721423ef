#include "optimize/rules/views.hpp"

namespace winnow::internal::ir {
namespace {

int64_t size_of(const Shape& shape, const Shape& axes, int first) {
  int64_t size = 1;
  for (int i = first; i < axes.rank(); ++i) size *= shape[static_cast<int>(axes[i])];
  return size;
}

// Within a group only the slowest axis may be cut, and only between whole runs of the others.
std::optional<Window> window_before_reshape(const Shape& before, const Shape& after,
                                            const Window& window) {
  Window source = Window::whole(before);
  for (const AxisGroup& group : AxisGroups(before, after)) {
    const auto from = static_cast<int>(group.before[0]);
    const auto to = static_cast<int>(group.after[0]);
    for (int i = 1; i < group.after.rank(); ++i) {
      if (!window.covers(static_cast<int>(group.after[i]), after)) return std::nullopt;
    }
    const int64_t run_before = size_of(before, group.before, 1);
    const int64_t run_after = size_of(after, group.after, 1);
    const int64_t start = window.starts[to] * run_after;
    const int64_t count = window.shape[to] * run_after;
    if (start % run_before != 0 || count % run_before != 0 ||
        (window.steps[to] != 1 && run_before != run_after)) {
      return std::nullopt;
    }
    source.starts[from] = start / run_before;
    source.steps[from] = window.steps[to];
    source.shape[from] = count / run_before;
  }
  return source;
}

// The part of an operand that broadcasts to a window of the result.
Value* slice_of_operand(Graph& graph, Value* operand, const Window& window) {
  Window own = Window::whole(operand->shape);
  const int missing = window.shape.rank() - operand->rank();
  for (int axis = 0; axis < operand->rank(); ++axis) {
    if (operand->shape[axis] == 1) continue;
    own.starts[axis] = window.starts[axis + missing];
    own.steps[axis] = window.steps[axis + missing];
    own.shape[axis] = window.shape[axis + missing];
  }
  return slice(graph, operand, own);
}

Value* slice_before_lines(Graph& graph, const Value& result, const Window& window) {
  const LineAxes lines = line_axes(result);
  Value* x = result.producer->input(0);
  Window source = Window::whole(x->shape);
  for (int axis = 0; axis < result.rank(); ++axis) {
    if (window.covers(axis, result.shape)) continue;
    const int from = lines.input_axis(axis);
    if (lines.along[static_cast<size_t>(from)]) return nullptr;
    source.starts[from] = window.starts[axis];
    source.steps[from] = window.steps[axis];
    source.shape[from] = window.shape[axis];
  }
  return with_input(graph, result, 0, slice(graph, x, source));
}

// A window of `x` that is made from windows of the inputs of its node, or null.
Value* slice_before(Graph& graph, const Value& x, const Window& window) {
  const Form form = form_of(x);
  Vector<Value*> inputs(graph.allocator());
  if (is_view(form)) {
    const std::optional<Source> source = source_of_view(x, window, graph.allocator());
    if (!source) return nullptr;
    return view_again(graph, x, window, slice(graph, source->value, source->window));
  }
  if (form == Form::concat) {
    for (const Source& part : sources_of_concat(x, window, graph.allocator())) {
      inputs.push_back(slice(graph, part.value, part.window));
    }
    return inputs.empty() ? nullptr : concat(graph, inputs, joined_axis(x));
  }
  if (form == Form::elementwise) {
    for (Value* input : x.producer->inputs) {
      inputs.push_back(input != nullptr ? slice_of_operand(graph, current(input), window)
                                        : nullptr);
    }
    return graph.add_like(*x.producer, inputs).output();
  }
  return form == Form::lines ? slice_before_lines(graph, x, window) : nullptr;
}

Value* view_before_function(Graph& graph, const Value& view, const Value& result, size_t port) {
  const Node& function = *result.producer;
  Vector<Value*> inputs(graph.allocator());
  for (size_t i = 0; i < function.inputs.size(); ++i) {
    Value* input = function.input(i);
    const bool broadcasts = input != nullptr && form_of(result) == Form::elementwise;
    if (i == port) {
      inputs.push_back(with_input(graph, view, 0, input));
    } else {
      inputs.push_back(broadcasts ? reshape(graph, input, {}) : input);
    }
  }
  return graph.add_like(function, inputs).output();
}

}  // namespace

std::optional<Source> source_of_view(const Value& view, const Window& window,
                                     const Allocator& allocator) {
  Value* x = view.producer->input(0);
  const Form form = form_of(view);
  if (form == Form::reshape) {
    const std::optional<Window> before = window_before_reshape(x->shape, view.shape, window);
    return before ? std::optional(Source{x, *before}) : std::nullopt;
  }
  Window source = form == Form::slice ? window_of(view, allocator) : window;
  const Shape permutation = form == Form::transpose ? permutation_of(view) : Shape();
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (form == Form::slice) {
      source.starts[axis] += window.starts[axis] * source.steps[axis];
      source.steps[axis] = window.shape[axis] > 1 ? source.steps[axis] * window.steps[axis] : 1;
      source.shape[axis] = window.shape[axis];
    } else {
      const auto from = static_cast<int>(permutation[axis]);
      source.starts[from] = window.starts[axis];
      source.steps[from] = window.steps[axis];
      source.shape[from] = window.shape[axis];
    }
  }
  return Source{x, source};
}

Value* view_again(Graph& graph, const Value& view, const Window& window, Value* source) {
  if (form_of(view) == Form::transpose) return transpose(graph, source, permutation_of(view));
  return reshape(graph, source, window.shape);
}

Vector<Source> sources_of_concat(const Value& joined, const Window& window,
                                 const Allocator& allocator) {
  Vector<Source> sources(allocator);
  const int axis = joined_axis(joined);
  if (window.steps[axis] != 1) return sources;
  int64_t start = window.starts[axis];
  for (Value* input : joined.producer->inputs) {
    Source part{current(input), window};
    const int64_t length = part.value->shape[axis];
    part.window.starts[axis] = std::max<int64_t>(start, 0);
    part.window.shape[axis] =
        std::min(start + window.shape[axis], length) - part.window.starts[axis];
    if (part.window.shape[axis] > 0) sources.push_back(part);
    start -= length;
  }
  return sources;
}

std::optional<size_t> only_varying_input(const Value& value) {
  const Form form = form_of(value);
  if (form == Form::lines && line_axes(value).along.none()) {
    const Tag tag = value.producer->tag();
    const bool maps = tag == Tag::DequantizeLinear || tag == Tag::QuantizeLinear;
    return maps ? std::optional<size_t>(0) : std::nullopt;
  }
  if (form != Form::elementwise) return std::nullopt;
  std::optional<size_t> varying;
  for (size_t port = 0; port < value.producer->inputs.size(); ++port) {
    const Value* input = value.producer->input(port);
    if (input == nullptr || input->shape.count() == 1) continue;
    if (varying || input->shape != value.shape) return std::nullopt;
    varying = port;
  }
  return varying;
}

Value* hoist_view(Graph& graph, const Value& view, int depth) {
  if (depth > kMostDepth || !graph.has_room()) return nullptr;
  const Value& x = *view.producer->input(0);
  if (form_of(view) == Form::slice) {
    if (Value* hoisted = slice_before(graph, x, window_of(view, graph.allocator()))) return hoisted;
  } else if (const std::optional<size_t> port = only_varying_input(x)) {
    return view_before_function(graph, view, x, *port);
  }
  Value* inner = is_view(form_of(x)) ? hoist_view(graph, x, depth + 1) : nullptr;
  return inner != nullptr && inner != &x ? with_input(graph, view, 0, inner) : nullptr;
}

}  // namespace winnow::internal::ir
