// The words that follow a graph in `winnow inspect`: [NAME=][TYPE:]SHAPE.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "winnow/winnow.hpp"

namespace winnow::cli {

// The inputs of a shape inference, without elements.
struct InputShapes {
  std::vector<Tensor> tensors;
  bool has_guesses = false;  // a dynamic dimension that no word gave is taken to be 1
};

// An input that no word gives is as it is declared. Without words, the result is none if a
// declaration lacks its type or rank; with some, that is an error unless the input is optional.
std::optional<InputShapes> parse_input_shapes(const winnow_graph_info& graph,
                                              std::span<const std::string> words);

}  // namespace winnow::cli
