#include "optimize/rules/late_evaluation.hpp"

#include "optimize/rules/views.hpp"

namespace winnow::internal::ir {
namespace {

int64_t length_along(const Shape& shape, int64_t axis) { return shape[static_cast<int>(axis)]; }

Shape lengths_along(const Shape& shape, const Shape& axes) {
  Shape lengths;
  for (const int64_t axis : axes) lengths.append(length_along(shape, axis));
  return lengths;
}

// Where `axis` is among `axes`, or -1.
int place_of(int64_t axis, const Shape& axes) {
  const int64_t* found = std::ranges::find(axes, axis);
  return found != axes.end() ? static_cast<int>(found - axes.begin()) : -1;
}

Shape shape_of_slices(Shape shape, const Shape& axes) {
  for (const int64_t axis : axes)
    shape[static_cast<int>(axis)] = axis == axes[0] ? WINNOW_UNKNOWN : 1;
  return shape;
}

// Those of the selection's axes along which `shape` is longer than 1.
Shape long_axes(const Shape& shape, const Selection& selection) {
  Shape axes;
  for (const int64_t axis : selection.axes) {
    if (length_along(shape, axis) != 1) axes.append(axis);
  }
  return axes;
}

}  // namespace

LateEvaluation::LateEvaluation(Graph& graph, const Deferral& deferral)
    : graph_(graph),
      deferral_(deferral),
      taken_(graph.allocator()),
      times_taken_(graph.allocator()),
      narrowed_from_(graph.allocator()) {}

LateEvaluation::Key LateEvaluation::key_of(const Value* value, const Selection& selection) {
  uint64_t axes = 1;
  for (const int64_t axis : selection.axes) axes = axes << 4 | static_cast<uint64_t>(axis);
  return {value, selection.indices, axes};
}

Value* LateEvaluation::map_indices(Value* indices, const Shape& dims, const Shape& strides,
                                   int64_t offset, bool lists_coordinates) {
  return emit(
      graph_, "MapIndices", {indices},
      {list_attribute("dims", dims), list_attribute("strides", strides),
       winnow_int("offset", offset), winnow_bool("coordinates", lists_coordinates ? 1 : 0)});
}

Value* LateEvaluation::narrow(Value* indices, Value* places) {
  Value* narrowed = gather(indices, {{0}, places});
  narrowed_from_.emplace(narrowed, std::pair(indices, places));
  return narrowed;
}

Value* LateEvaluation::gather(Value* value, const Selection& selection) {
  return emit(graph_, "GatherFlat", {value, selection.indices},
              {list_attribute("axes", selection.axes)});
}

Value* LateEvaluation::swap_axes(Value* value, int rank, int64_t first, int64_t second) {
  Shape permutation;
  for (int axis = 0; axis < rank; ++axis) permutation.append(axis);
  std::swap(permutation[static_cast<int>(first)], permutation[static_cast<int>(second)]);
  return transpose(graph_, value, permutation);
}

Value* LateEvaluation::take(Value* value, const Selection& selection, int depth) {
  const Shape axes = long_axes(value->shape, selection);
  if (axes.rank() == 0) return gather(value, selection);
  if (axes != selection.axes) {
    Value* slices = take(value, {axes, selection.indices, selection.is_rising}, depth);
    return swap_axes(slices, value->rank(), axes[0], selection.axes[0]);
  }
  const Key key = key_of(value, selection);
  if (const auto known = taken_.find(key); known != taken_.end()) return known->second;
  Value* slices = take_from_wider(value, selection);
  // Shifted views of one value would double its selections at every step.
  constexpr int kMostSelections = 16;
  if (slices == nullptr && depth < kMostDepth && graph_.has_room() && deferral_.defers(*value) &&
      ++times_taken_[value] <= kMostSelections) {
    slices = take_before(*value, selection, depth + 1);
  }
  if (slices == nullptr) slices = gather(value, selection);
  return taken_.emplace(key, slices).first->second;
}

Value* LateEvaluation::take_repeated(Value* value, const Selection& selection, int depth) {
  constexpr size_t kInverse = 2;
  if (!deferral_.defers(*value)) return take(value, selection, depth);
  const Node& distinct = graph_.add("Unique", {selection.indices});
  Value* slices = take(value, {selection.axes, distinct.output(), true}, depth);
  return gather(slices, {{selection.axes[0]}, distinct.output(kInverse)});
}

Value* LateEvaluation::take_from_wider(Value* value, const Selection& selection) {
  const auto wider = narrowed_from_.find(selection.indices);
  if (wider == narrowed_from_.end()) return nullptr;
  const auto [indices, places] = wider->second;
  const auto known = taken_.find(key_of(value, {selection.axes, indices}));
  return known != taken_.end() ? gather(known->second, {{selection.axes[0]}, places}) : nullptr;
}

// Null if the slices must be taken from the value itself.
Value* LateEvaluation::take_before(Value& value, const Selection& selection, int depth) {
  switch (form_of(value)) {
    case Form::elementwise:
      return before_elementwise(value, selection, depth);
    case Form::lines:
      return before_lines(value, selection, depth);
    case Form::product:
      return before_product(value, selection, depth);
    case Form::reshape:
      return before_reshape(value, selection, depth);
    case Form::transpose:
      return before_transpose(value, selection, depth);
    case Form::slice:
      return before_slice(value, selection, depth);
    case Form::concat:
      return before_concat(value, selection, depth);
    default:
      return nullptr;
  }
}

// The operand broadcasts to `shape` along the selection's axes.
Value* LateEvaluation::take_operand(Value* operand, const Shape& shape, const Selection& selection,
                                    int depth) {
  const Shape own = with_rank(operand->shape, shape.rank());
  const Shape axes = long_axes(own, selection);
  if (axes.rank() == 0) return operand;
  operand = reshape(graph_, operand, own);
  if (axes == selection.axes) return take(operand, selection, depth);
  const Shape strides = dense_strides(lengths_along(own, selection.axes));
  Value* indices = map_indices(selection.indices, lengths_along(shape, selection.axes), strides);
  return swap_axes(take_repeated(operand, {axes, indices}, depth), shape.rank(), axes[0],
                   selection.axes[0]);
}

Value* LateEvaluation::before_elementwise(Value& value, const Selection& selection, int depth) {
  const Node& node = *value.producer;
  Vector<Value*> inputs(node.inputs.size(), nullptr, graph_.allocator());
  for (size_t port = 0; port < inputs.size(); ++port) {
    if (Value* input = node.input(port))
      inputs[port] = take_operand(input, value.shape, selection, depth);
  }
  return graph_.add_like(node, inputs).output();
}

// One element of a line costs the whole line, so that is no place to be late.
Value* LateEvaluation::before_lines(Value& value, const Selection& selection, int depth) {
  const LineAxes lines = line_axes(value);
  Selection before = selection;
  for (int i = 0; i < before.axes.rank(); ++i) {
    before.axes[i] = lines.input_axis(static_cast<int>(before.axes[i]));
    if (lines.along[static_cast<size_t>(before.axes[i])]) return nullptr;
  }
  return with_input(graph_, value, 0, take(value.producer->input(0), before, depth));
}

// The rows of a product are those of its first factor, and the columns those of its second.
Value* LateEvaluation::before_product(Value& value, const Selection& selection, int depth) {
  const int rank = value.rank();
  for (const size_t port : {0, 1}) {
    Shape other = with_rank(value.producer->input(1 - port)->shape, rank);
    // The axis that is summed is no axis of the product.
    other[port == 0 ? rank - 2 : rank - 1] = 1;
    if (long_axes(other, selection).rank() != 0) continue;
    Value* factor = value.producer->input(port);
    factor = reshape(graph_, factor, with_rank(factor->shape, rank));
    return with_input(graph_, value, port, take(factor, selection, depth));
  }
  return nullptr;
}

// A group of axes must be selected whole and in its own order, or not at all.
Value* LateEvaluation::before_reshape(Value& value, const Selection& selection, int depth) {
  Value* x = value.producer->input(0);
  Selection before{{}, selection.indices, selection.is_rising};
  const AxisGroups groups(x->shape, value.shape);
  for (int place = 0; place < selection.axes.rank();) {
    const AxisGroup* group = std::ranges::find_if(groups, [&](const AxisGroup& candidate) {
      return candidate.after[0] == selection.axes[place];
    });
    const std::span rest(selection.axes.begin() + place, selection.axes.end());
    if (group == groups.end() ||
        std::ranges::mismatch(group->after, rest).in1 != group->after.end()) {
      Value* hoisted = deferral_.defers(*x) ? hoist_view(graph_, value) : nullptr;
      return hoisted != nullptr && hoisted != &value ? take(hoisted, selection, depth) : nullptr;
    }
    for (const int64_t axis : group->before) before.axes.append(axis);
    place += group->after.rank();
  }
  return reshape(graph_, take(x, before, depth), shape_of_slices(value.shape, selection.axes));
}

Value* LateEvaluation::before_transpose(Value& value, const Selection& selection, int depth) {
  const Shape permutation = permutation_of(value);
  Selection before = selection;
  before.axes = lengths_along(permutation, selection.axes);
  return transpose(graph_, take(value.producer->input(0), before, depth), permutation);
}

Value* LateEvaluation::before_slice(Value& value, const Selection& selection, int depth) {
  Value* x = value.producer->input(0);
  Window window = window_of(value, graph_.allocator());
  const Shape dims = lengths_along(value.shape, selection.axes);
  const Shape dims_before = lengths_along(x->shape, selection.axes);
  Selection before = selection;
  if (dims != dims_before) {
    Shape strides = dense_strides(dims_before);
    int64_t offset = 0;
    for (int i = 0; i < dims.rank(); ++i) {
      const auto axis = static_cast<int>(selection.axes[i]);
      offset += window.starts[axis] * strides[i];
      strides[i] *= window.steps[axis];
      window.shape[axis] = x->shape[axis];
    }
    before.indices = map_indices(selection.indices, dims, strides, offset);
  } else if (!deferral_.defers(*x)) {
    return nullptr;  // Taking from the view reads less.
  }
  return slice(graph_, take(x, before, depth), window, x->shape);
}

Value* LateEvaluation::before_concat(Value& value, const Selection& selection, int depth) {
  const Node& node = *value.producer;
  const int axis = joined_axis(value);
  const int place = place_of(axis, selection.axes);
  Vector<Value*> parts(graph_.allocator());
  if (place < 0) {
    for (Value* input : node.inputs) parts.push_back(take(current(input), selection, depth));
    return concat(graph_, parts, axis);
  }
  const int64_t run = dense_strides(lengths_along(value.shape, selection.axes))[place];
  Vector<int64_t> lengths(graph_.allocator());
  for (Value* input : node.inputs) lengths.push_back(current(input)->shape[axis] * run);
  const Node& partition =
      graph_.add("PartitionIndices", {selection.indices},
                 {winnow_ints("lengths", lengths.data(), lengths.size())}, 1 + lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i) {
    parts.push_back(
        take(node.input(i), {selection.axes, partition.output(1 + i), selection.is_rising}, depth));
  }
  Value* joined = concat(graph_, parts, static_cast<int>(selection.axes[0]));
  const bool is_in_order = selection.is_rising && place == 0;
  return is_in_order ? joined : gather(joined, {{selection.axes[0]}, partition.output(0)});
}

}  // namespace winnow::internal::ir
