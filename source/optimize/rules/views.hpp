// Moving views toward the inputs, so that they come before the work and not after it.
#pragma once

#include "optimize/rules/emit.hpp"

namespace winnow::internal::ir {

inline bool is_view(Form form) {
  return form == Form::reshape || form == Form::transpose || form == Form::slice;
}

// What a window of a view or of a Concat is a window of.
struct Source {
  Value* value;
  Window window;
};

// For a view. Nothing if no one window of its input has those elements.
std::optional<Source> source_of_view(const Value& view, const Window& window,
                                     const Allocator& allocator);

// Turns the elements of that source into those of the window of `view`.
Value* view_again(Graph& graph, const Value& view, const Window& window, Value* source);

// For a Concat: the parts that the window touches. Empty if the steps make them no windows.
Vector<Source> sources_of_concat(const Value& joined, const Window& window,
                                 const Allocator& allocator);

// For a view: an equal value in which the view has traded places with the node before it, or with
// the one before a chain of views. Null if there is none.
Value* hoist_view(Graph& graph, const Value& view, int depth = 0);

// If the value is an element-wise function of one input, and all others are single values: its
// port.
std::optional<size_t> only_varying_input(const Value& value);

}  // namespace winnow::internal::ir
