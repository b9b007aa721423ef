// Divides a model into a head and a tail.
#pragma once

#include <functional>

#include "outline.hpp"

namespace winnow::from_onnx {

// Some outputs, and all that it takes to compute them.
struct Part {
  Names inputs;
  Names initializers;
  std::vector<std::size_t> nodes;  // indices into the outline's, rising
  Names outputs;
};

// Nodes that compute constants, or work on the model's inputs, may be in both parts.
struct Cut {
  Part head;
  Part tail;
  // How many of the head's first outputs are the tail's first inputs.
  std::size_t shared_count = 0;
};

// The tail gives the model's outputs that depend on `tensors`, and the head gives the others.
// With no tensors, the tail is the whole model.
Cut cut_at(const Outline& model, const Names& tensors);

// The tail has each node that can run, and that leads only to nodes that can. It has no outputs if
// no output is made by such a node.
Cut longest_cut(const Outline& model, const std::function<bool(const NodeOutline&)>& can_run);

}  // namespace winnow::from_onnx
