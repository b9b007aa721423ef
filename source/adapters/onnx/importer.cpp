// Chooses the tail, checks all of it, and builds it.
#include "importer.hpp"

#include <algorithm>
#include <map>

#include "empty_batches.hpp"
#include "model_file.hpp"

namespace winnow::from_onnx {
namespace {

std::string label_of(const NodeOutline& node) {
  if (!node.name.empty()) return "'" + node.name + "'";
  return "the node that makes '" + node.outputs.at(0) + "'";
}

// Why Winnow cannot run the node; empty if it can. Trying it is the one test that cannot drift
// from the translation, or from the operators of this build.
std::string obstacle_to(const Context& context, const ModelFile& file, const NodeOutline& node) {
  if (first_opset(node.type) == 0) return "no such operator in Winnow";
  for (const Names* tensors : {&node.inputs, &node.outputs}) {
    for (const std::string& tensor : *tensors) {
      const std::string& obstacle = file.outline().declaration_of(tensor).obstacle;
      if (!obstacle.empty()) return obstacle;
    }
  }
  try {
    Storage storage;
    Node trial = file.node(node, storage);
    trial.name.clear();  // so that nodes with the same fault are listed together
    graph_of_node(context, std::move(trial));
  } catch (const Error& error) {
    if (error.status() == WINNOW_UNSUPPORTED || error.status() == WINNOW_INVALID_ARGUMENT) {
      return error.what();
    }
    throw Error(error.status(), node.type + ", " + label_of(node) + ": " + error.what());
  }
  return "";
}

// Whoever names a cut vouches for its types. An automatic cut has only the model to go by.
std::string obstacle_or_doubt(const Context& context, const ModelFile& file,
                              const NodeOutline& node) {
  std::string obstacle = obstacle_to(context, file, node);
  if (!obstacle.empty()) return obstacle;
  const auto& types = file.outline().element_types;
  const bool lacks_a_bound = node.type == "Clip" && node.inputs.size() < 3;
  for (const std::string& input : node.inputs) {
    if (!types.contains(input) || (lacks_a_bound && types.at(input) == WINNOW_NONE)) {
      return "an input's type is not known; declare it in the model, or name the cut";
    }
  }
  return "";
}

// Lists every node of `nodes` for which `judge` gives a reason, by operator and reason.
void check_nodes(const Context& context, const ModelFile& file, decltype(obstacle_to) judge,
                 const std::vector<std::size_t>& nodes, const std::string& advice) {
  std::map<std::string, std::string> groups;
  std::size_t count = 0;
  for (const std::size_t index : nodes) {
    const NodeOutline& node = file.outline().nodes[index];
    const std::string obstacle = judge(context, file, node);
    if (obstacle.empty()) continue;
    std::string& group = groups[node.type + " (" + obstacle + ")"];
    group += (group.empty() ? "" : ", ") + label_of(node);
    ++count;
  }
  if (count == 0) return;
  std::string message = std::to_string(count) + (count == 1 ? " node is" : " nodes are");
  message += " not supported. ";
  for (const auto& [heading, labels] : groups) {
    message.append(heading).append(": ").append(labels).append(". ");
  }
  throw Error(WINNOW_UNSUPPORTED, message + advice);
}

Names split_names(const Outline& model, const Names& lists) {
  Names names;
  for (const std::string& list : lists) {
    const bool is_one_name = model.producers.contains(list) || model.is_input(list);
    for (std::size_t start = 0; start <= list.size();) {
      const std::size_t end =
          is_one_name ? list.size() : std::min(list.find(',', start), list.size());
      names.push_back(list.substr(start, end - start));
      start = end + 1;
    }
  }
  return names;
}

Cut choose_cut(const Context& context, const ModelFile& file, const ImportOptions& options) {
  const Outline& model = file.outline();
  if (!options.longest_tail) {
    Cut cut = cut_at(model, split_names(model, options.from));
    file.check_limits(cut.tail);
    check_nodes(context, file, obstacle_to, cut.tail.nodes,
                "'winnow convert --from auto' takes the longest tail without them");
    return cut;
  }
  Cut cut = longest_cut(model, [&](const NodeOutline& node) {
    return obstacle_or_doubt(context, file, node).empty();
  });
  if (cut.tail.outputs.empty()) {
    const std::string reason = "Winnow can run no tail of this model";
    check_nodes(context, file, obstacle_or_doubt, cut.head.nodes, reason);
    throw Error(WINNOW_UNSUPPORTED, reason);
  }
  file.check_limits(cut.tail);
  return cut;
}

const Declaration& checked_declaration(const Outline& model, const std::string& tensor) {
  const Declaration& declaration = model.declaration_of(tensor);
  if (declaration.obstacle.empty()) return declaration;
  throw Error(WINNOW_UNSUPPORTED, "tensor '" + tensor + "': " + declaration.obstacle);
}

// `add` is the builder's function for inputs, or that for outputs.
void declare(Builder& builder, decltype(winnow_builder_add_input) add, const Outline& model,
             const std::string& tensor) {
  const Declaration& declaration = checked_declaration(model, tensor);
  winnow_tensor_info info{tensor.c_str(), declaration.dtype, WINNOW_UNKNOWN};
  std::vector<const char*> labels;
  for (const std::string& label : declaration.dimension_names) {
    labels.push_back(label.c_str());
  }
  if (declaration.shape) {
    info.rank = static_cast<std::int32_t>(declaration.shape->size());
    info.shape = declaration.shape->data();
    const auto is_set = [](const char* label) { return *label != '\0'; };
    if (std::any_of(labels.begin(), labels.end(), is_set)) info.dimension_names = labels.data();
  }
  checked(add, builder.get(), &info);
}

Graph build(const Context& context, const ModelFile& file, const Part& part) {
  const Outline& model = file.outline();
  Builder builder(context);
  for (const std::string& input : part.inputs) {
    declare(builder, winnow_builder_add_input, model, input);
  }
  for (const std::string& name : part.initializers) {
    checked_declaration(model, name);
    Storage storage;
    builder.add_constant(name, file.initializer(name, storage));
  }
  const NameSet inputs(part.inputs.begin(), part.inputs.end());
  NameSet taken_names = model.initializers;
  taken_names.insert(model.inputs.begin(), model.inputs.end());
  for (const auto& [tensor, index] : model.producers) taken_names.insert(tensor);
  Translator translator(builder, std::move(taken_names));
  EmptyBatches empty_batches(file, part);
  for (const std::size_t index : part.nodes) {
    Storage storage;
    Node node = file.node(model.nodes[index], storage);
    // A cut may take one of a node's outputs, and leave the others to the tail.
    for (std::string& output : node.outputs) {
      if (inputs.contains(output)) output.clear();
    }
    empty_batches.redirect(node, translator);
    translator.add(node);
  }
  for (const std::string& output : part.outputs) {
    declare(builder, winnow_builder_add_output, model, output);
  }
  return builder.build();
}

}  // namespace

Import import_model(const Context& context, std::span<const std::byte> bytes,
                    const ImportOptions& options) {
  const ModelFile file(bytes, options.folder, options.longest_tail || !options.from.empty());
  const Cut cut = choose_cut(context, file, options);
  Import result{build(context, file, cut.tail), cut.tail.nodes.size(), cut.head.nodes.size(),
                cut.shared_count};
  result.outputs_left.assign(
      cut.head.outputs.begin() + static_cast<std::ptrdiff_t>(cut.shared_count),
      cut.head.outputs.end());
  result.data_files = file.data_files();
  if (options.head_data_name.empty()) return result;
  if (cut.head.outputs.empty()) {
    throw Error(WINNOW_INVALID_ARGUMENT, "the tail is the whole model, so there is no head");
  }
  result.head = file.head(cut.head, options.head_data_name);
  return result;
}

}  // namespace winnow::from_onnx
