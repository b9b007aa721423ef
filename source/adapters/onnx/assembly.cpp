#include "assembly.hpp"

#include <algorithm>

#include "empty_batches.hpp"

namespace winnow::from_onnx {
namespace {

// A subgraph gets its own copy of an outer constant up to this size, so that axes and shapes fold.
constexpr std::int64_t kMostCopiedElements = 64;
// A Loop's body takes the iteration's number and the condition before the carried tensors.
constexpr std::size_t kFirstCarried = 2;

using Constants = std::map<std::string, Tensor>;

NameSet names_in(const Outline& model) {
  NameSet names = model.initializers;
  names.insert(model.inputs.begin(), model.inputs.end());
  names.insert(model.captured.begin(), model.captured.end());
  for (const auto& [tensor, index] : model.producers) names.insert(tensor);
  return names;
}

const Declaration& checked_declaration(const Outline& model, const std::string& tensor) {
  const Declaration& declaration = model.declaration_of(tensor);
  if (declaration.obstacle.empty()) return declaration;
  throw Error(WINNOW_UNSUPPORTED, "tensor '" + tensor + "': " + declaration.obstacle);
}

class Assembler {
 public:
  Assembler(const Context& context, const GraphSource& source, const Part& part)
      : context_(context),
        source_(source),
        model_(source.outline()),
        part_(part),
        builder_(context),
        translator_(builder_, names_in(model_)) {}

  Graph main_graph() {
    for (const std::string& input : part_.inputs) {
      declare(winnow_builder_add_input, input, checked_declaration(model_, input));
      given_.insert(input);
    }
    add_nodes();
    for (const std::string& output : part_.outputs) {
      declare(winnow_builder_add_output, output, checked_declaration(model_, output));
    }
    return builder_.build();
  }

 private:
  // Runs check what a subgraph declares of its inputs, and exporters declare the shapes of the
  // first iteration, or of their example. So the inputs are left open.
  Graph subgraph(const Names& passed, const Constants& constants) {
    for (std::size_t i = 0; i < model_.inputs.size(); ++i) add_own_input(i);
    const NameSet captured(model_.captured.begin(), model_.captured.end());
    for (const std::string& tensor : passed) {
      builder_.add_input(captured.contains(tensor) ? tensor : translator_.new_tensor("unused"));
    }
    for (const auto& [name, value] : constants) {
      if (!captured.contains(name)) continue;
      builder_.add_constant(name, value);
      outer_constants_.emplace(name, value);
    }
    add_nodes();
    add_subgraph_outputs();
    return builder_.build();
  }

  // Some bodies want the iteration's number or the condition as a list of one.
  void add_own_input(std::size_t place) {
    const std::string& input = model_.inputs[place];
    const auto& shape = model_.declaration_of(input).shape;
    const bool is_list = place < kFirstCarried && shape && shape->size() == 1;
    const std::string given = is_list ? translator_.new_tensor(input) : input;
    builder_.add_input(given);
    if (is_list) builder_.add_node("Reshape", {given}, {input}, {{"shape", {1}}});
  }

  // A Loop without iterations has only the declarations to tell what it would have stacked.
  void add_subgraph_outputs() {
    const std::size_t first_stacked =
        model_.inputs.empty() ? model_.outputs.size() : model_.inputs.size() - 1;
    NameSet seen;
    for (std::size_t i = 0; i < model_.outputs.size(); ++i) {
      const std::string& output = model_.outputs[i];
      Declaration declaration;
      if (i >= first_stacked) {
        declaration = checked_declaration(model_, output);
        declaration.dtype = model_.element_type_of(output);
      }
      const std::string name = seen.insert(output).second ? output : translator_.new_tensor(output);
      if (name != output) builder_.add_node("Identity", {output}, {name});
      declare(winnow_builder_add_output, name, declaration);
    }
  }

  // `add` is the builder's function for inputs, or that for outputs.
  void declare(decltype(winnow_builder_add_input) add, const std::string& tensor,
               const Declaration& declaration) {
    winnow_tensor_info info{tensor.c_str(), declaration.dtype, WINNOW_UNKNOWN};
    std::vector<const char*> labels;
    for (const std::string& label : declaration.dimension_names) labels.push_back(label.c_str());
    if (declaration.shape) {
      info.rank = static_cast<std::int32_t>(declaration.shape->size());
      info.shape = declaration.shape->data();
      const auto is_set = [](const char* label) { return *label != '\0'; };
      if (std::any_of(labels.begin(), labels.end(), is_set)) info.dimension_names = labels.data();
    }
    checked(add, builder_.get(), &info);
  }

  void add_nodes() {
    for (const std::string& name : part_.initializers) {
      checked_declaration(model_, name);
      Storage storage;
      builder_.add_constant(name, source_.stored(name, storage));
    }
    EmptyBatches empty_batches(source_, part_);
    for (const std::size_t index : part_.nodes) {
      const NodeOutline& outline = model_.nodes[index];
      Storage storage;
      Node node = source_.node(outline, storage);
      // A cut may take one of a node's outputs, and leave the others to the tail.
      for (std::string& output : node.outputs) {
        if (given_.contains(output)) output.clear();
      }
      if (subgraph_attributes(node.type).empty()) {
        empty_batches.redirect(node, translator_);
        translator_.add(node);
      } else {
        add_control(outline, node);
      }
    }
  }

  void add_control(const NodeOutline& outline, Node& node) {
    Storage storage;
    Constants constants;
    Names passed;
    for (const std::string& tensor : outline.captured) {
      if (outer_constants_.contains(tensor)) {
        constants.emplace(tensor, outer_constants_.at(tensor));
      } else if (!given_.contains(tensor) && model_.stores_at_most(tensor, kMostCopiedElements)) {
        constants.emplace(tensor, source_.stored(tensor, storage));
      } else {
        passed.push_back(tensor);
      }
    }
    if (node.type == "Loop") {
      node.inputs.resize(std::max(node.inputs.size(), kFirstCarried));
      node.attributes.emplace_back("carried", node.inputs.size() - kFirstCarried);
    }
    for (const std::string& attribute : subgraph_attributes(node.type)) {
      const auto inner = source_.subgraph(outline, attribute);
      const Part whole = cut_at(inner->outline(), {}).tail;
      const Graph graph = Assembler(context_, *inner, whole).subgraph(passed, constants);
      node.attributes.emplace_back(attribute, builder_.add_subgraph(graph));
    }
    node.inputs.insert(node.inputs.end(), passed.begin(), passed.end());
    builder_.add_node(node.type, node.inputs, node.outputs, node.attributes, node.name);
  }

  const Context& context_;
  const GraphSource& source_;
  const Outline& model_;
  const Part& part_;
  Builder builder_;
  Translator translator_;
  NameSet given_;  // the main graph's inputs
  Constants outer_constants_;
};

}  // namespace

Graph assemble(const Context& context, const GraphSource& source, const Part& part) {
  return Assembler(context, source, part).main_graph();
}

}  // namespace winnow::from_onnx
