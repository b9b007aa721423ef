#include "input_shapes.hpp"

#include <algorithm>
#include <stdexcept>

#include "attribute_text.hpp"
#include "text.hpp"

namespace winnow::cli {
namespace {

using Inputs = std::span<const winnow_tensor_info>;

std::string list_inputs(Inputs inputs) {
  std::vector<std::string> names;
  for (const winnow_tensor_info& input : inputs) names.emplace_back(input.name);
  return "inputs: " + (names.empty() ? "none" : join(names));
}

// Each input's [TYPE:]SHAPE. Neither part holds '=', though a name may.
std::vector<std::optional<std::string>> assign_words(Inputs inputs,
                                                     std::span<const std::string> words) {
  std::vector<std::optional<std::string>> texts(inputs.size());
  for (const std::string& word : words) {
    const std::size_t mark = word.rfind('=');
    if (mark == std::string::npos) continue;
    const std::string name = word.substr(0, mark);
    const auto input = std::ranges::find(inputs, name, &winnow_tensor_info::name);
    if (input == inputs.end()) {
      throw std::runtime_error("the graph has no input '" + name + "'; " + list_inputs(inputs));
    }
    auto& text = texts[static_cast<std::size_t>(input - inputs.begin())];
    if (text) throw std::runtime_error("input '" + name + "' is given twice");
    text = word.substr(mark + 1);
  }
  for (const std::string& word : words) {
    if (word.find('=') != std::string::npos) continue;
    const auto free = std::ranges::find_if(texts, [](const auto& text) { return !text; });
    if (free == texts.end()) {
      throw std::runtime_error("the graph has no input left for '" + word + "'; " +
                               list_inputs(inputs));
    }
    *free = word;
  }
  return texts;
}

winnow_dtype parse_type(const std::string& name) {
  for (winnow_dtype dtype = WINNOW_FLOAT64; dtype <= WINNOW_BOOL; ++dtype) {
    if (name == winnow_dtype_name(dtype)) return dtype;
  }
  throw std::runtime_error("'" + name + "' is not a type, such as float32 or int8");
}

std::vector<std::int64_t> parse_shape(const char* name, const std::string& text) {
  try {
    const Attribute list = parse_attribute({.name = name, .kind = WINNOW_ATTRIBUTE_INTS}, text);
    const winnow_attribute lengths = list.get();
    const auto* first = static_cast<const std::int64_t*>(lengths.data);
    return {first, first + lengths.count};
  } catch (const std::runtime_error&) {
    throw std::runtime_error(std::string("input '") + name +
                             "' takes a shape such as 1x84x8400, not '" + text + "'");
  }
}

Tensor parse_input(const winnow_tensor_info& input, const std::string& text) {
  const std::size_t mark = text.find(':');
  const bool has_type = mark != std::string::npos;
  const winnow_dtype dtype = has_type ? parse_type(text.substr(0, mark)) : input.dtype;
  if (dtype == WINNOW_NONE) {
    throw std::runtime_error(std::string("input '") + input.name +
                             "' declares no type; write one, as in float32:" + text);
  }
  return {dtype, nullptr, parse_shape(input.name, text.substr(has_type ? mark + 1 : 0))};
}

}  // namespace

std::optional<InputShapes> parse_input_shapes(const winnow_graph_info& graph,
                                              std::span<const std::string> words) {
  const Inputs inputs(graph.inputs, graph.input_count);
  const auto texts = assign_words(inputs, words);
  InputShapes shapes;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const winnow_tensor_info& input = inputs[i];
    if (const auto& text = texts[i]) {
      shapes.tensors.push_back(parse_input(input, *text));
    } else if (!words.empty() && input.optional != 0) {
      shapes.tensors.emplace_back();
    } else if (input.dtype != WINNOW_NONE && input.rank != WINNOW_UNKNOWN) {
      std::vector<std::int64_t> shape(input.shape, input.shape + input.rank);
      shapes.has_guesses |= std::ranges::count(shape, WINNOW_UNKNOWN) > 0;
      std::ranges::replace(shape, WINNOW_UNKNOWN, 1);
      shapes.tensors.emplace_back(input.dtype, nullptr, std::move(shape));
    } else if (words.empty()) {
      return std::nullopt;
    } else {
      throw std::runtime_error(std::string("input '") + input.name + "' needs a shape too");
    }
  }
  return shapes;
}

}  // namespace winnow::cli
