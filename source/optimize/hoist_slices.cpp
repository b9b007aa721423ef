// Moves a Slice before the work whose results it drops. A detector joins boxes and scores only to
// split them again, and after this pass the two take separate paths.
#include "optimize/passes.hpp"
#include "optimize/rules/views.hpp"

namespace winnow::internal::ir {
namespace {

class Hoisting {
 public:
  explicit Hoisting(Graph& graph)
      : graph_(graph), is_only_sliced_(graph.values().size(), false, graph.allocator()) {
    // With many slices, each would copy its own part anew.
    constexpr size_t kMostReaders = 8;
    const auto only_slices = [&](const Node* reader) {
      return std::ranges::all_of(reader->outputs, [&](const Value* result) {
        const Form form = form_of(*result);
        return result->index < 0 || form == Form::slice ||
               ((is_view(form) || form == Form::concat) && is_only_sliced(*result));
      });
    };
    for (auto value = graph.values().rbegin(); value != graph.values().rend(); ++value) {
      const std::span readers = (*value)->consumers;
      is_only_sliced_[static_cast<size_t>((*value)->index)] =
          !(*value)->is_output && readers.size() <= kMostReaders &&
          std::ranges::all_of(readers, only_slices);
    }
  }

  void rewrite(Value& result) {
    Value* x = result.producer->input(0);
    const Window window = window_of(result, graph_.allocator());
    graph_.work_for(*result.producer);
    steps_left_ = 4 * kMostDepth;
    if (drops_parts(*x, window, 0)) graph_.replace(&result, slice_of(x, window, 0));
  }

 private:
  bool is_only_sliced(const Value& value) const {
    return value.index < 0 || is_only_sliced_[static_cast<size_t>(value.index)];
  }

  // A window that is a small part of a value, and its only reader, has the value computed in vain.
  static bool drops_results(const Value& x, const Window& window) {
    return x.index >= 0 && x.consumers.size() == 1 && !x.is_output && !x.is_fixed &&
           form_of(x) == Form::elementwise && window.shape.count() <= x.shape.count() / 4;
  }

  // Whether the window leaves out a whole input of a Concat before `x`, or most of a result.
  bool drops_parts(const Value& x, const Window& window, int depth) {
    const Form form = form_of(x);
    if (depth >= kMostDepth || --steps_left_ < 0) return false;
    if (is_view(form)) {
      const std::optional<Source> source = source_of_view(x, window, graph_.allocator());
      return source && drops_parts(*source->value, source->window, depth + 1);
    }
    if (form != Form::concat) return depth == 0 && drops_results(x, window);
    const Vector<Source> parts = sources_of_concat(x, window, graph_.allocator());
    if (parts.empty() || (parts.size() > 1 && !is_only_sliced(x))) return false;
    return parts.size() < x.producer->inputs.size() ||
           std::ranges::any_of(parts, [&](const Source& part) {
             return drops_parts(*part.value, part.window, depth + 1);
           });
  }

  Value* slice_of(Value* x, const Window& window, int depth) {
    steps_left_ = 4 * kMostDepth;
    if (!graph_.has_room() || !drops_parts(*x, window, depth)) return slice(graph_, x, window);
    if (is_view(form_of(*x))) {
      const Source source = *source_of_view(*x, window, graph_.allocator());
      return view_again(graph_, *x, window, slice_of(source.value, source.window, depth + 1));
    }
    if (form_of(*x) == Form::elementwise) {
      Value* after = slice(graph_, x, window);
      Value* hoisted = hoist_view(graph_, *after);
      return hoisted != nullptr ? hoisted : after;
    }
    Vector<Value*> parts(graph_.allocator());
    for (const Source& part : sources_of_concat(*x, window, graph_.allocator())) {
      parts.push_back(slice_of(part.value, part.window, depth + 1));
    }
    return concat(graph_, parts, joined_axis(*x));
  }

  Graph& graph_;
  Vector<bool> is_only_sliced_;
  int steps_left_ = 0;
};

}  // namespace

void hoist_slices(Graph& graph) {
  if (!can_emit(graph)) return;
  Hoisting hoisting(graph);
  for (Value* value : graph.values()) {
    if (value->replacement == nullptr && !value->is_fixed && form_of(*value) == Form::slice)
      hoisting.rewrite(*value);
  }
}

}  // namespace winnow::internal::ir
