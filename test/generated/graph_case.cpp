#include "generated/graph_case.hpp"

#include <algorithm>

#include "generated/subgraphs.hpp"
#include "support/machine.hpp"

namespace winnow::test {
namespace {

using Names = std::vector<std::string>;

bool runs_subgraphs(const std::string& op) { return op == "If" || op == "Loop"; }

std::string describe(const Draft& draft) {
  std::string text = draft.op.type + test::describe(draft.attributes);
  for (const Array& input : draft.inputs) text += "\n  input " + test::describe(input);
  return text;
}

// The references take time for every line, even an empty one.
bool are_modest(const Arrays& arrays, int64_t elements) {
  return std::all_of(arrays.begin(), arrays.end(), [&](const Array& array) {
    double count = 1;
    for (const int64_t length : array.shape())
      count *= static_cast<double>(std::max<int64_t>(length, 1));
    return count <= 16 * static_cast<double>(elements);
  });
}

Arrays run_alone(const Context& context, const Draft& draft) {
  Builder builder(context);
  if (runs_subgraphs(draft.op.type)) add_subgraphs(context, builder);
  Names input_names;
  std::vector<Tensor> inputs;
  for (const Array& input : draft.inputs) {
    const bool is_present = input.dtype() != WINNOW_NONE;
    input_names.push_back(is_present ? "in" + std::to_string(inputs.size()) : "");
    if (!is_present) continue;
    builder.add_input(input_names.back());
    inputs.emplace_back(input.tensor());
  }
  Names output_names;
  while (output_names.size() < draft.output_count) {
    output_names.push_back("out" + std::to_string(output_names.size()));
  }
  builder.add_node(draft.op.type, input_names, output_names, draft.attributes);
  for (const std::string& name : output_names) builder.add_output(name);
  Session session(context, builder.build());
  Arrays outputs;
  for (const Tensor& output : session.run(inputs)) outputs.emplace_back(output.get());
  return outputs;
}

Arrays ask_reference(const Draft& draft) {
  return reference::run(draft.op.type, draft.attributes, draft.inputs, draft.output_count);
}

// The references check only what a recipe can get wrong, so they are not asked about a spoilt
// draft.
void check_refusal(const Draft& draft, const Error& error, bool is_spoilt) {
  const winnow_status status = error.status();
  const bool names_operator = std::string(error.what()).starts_with(draft.op.type);
  if (status == WINNOW_INVALID_GRAPH || status > WINNOW_LIMIT_EXCEEDED || !names_operator) {
    throw Finding(describe(draft) + "\n  is refused badly: " + error.what());
  }
  if (is_spoilt || status != WINNOW_INVALID_ARGUMENT) return;
  try {
    ask_reference(draft);
  } catch (const reference::Refusal&) {
    return;
  }
  throw Finding(describe(draft) + "\n  is refused without need: " + error.what());
}

void compare_with_reference(const Draft& draft, const Arrays& outputs, const Judgement& judgement) {
  const auto ordered = [&](const Arrays& arrays) {
    return reference::in_canonical_order(draft.op.type, draft.attributes, arrays);
  };
  try {
    const Arrays expected = ordered(ask_reference(draft));
    const Arrays actual = ordered(outputs);
    for (size_t i = 0; i < actual.size(); ++i) {
      const std::string difference = disagreement(actual[i], expected[i], judgement);
      if (difference.empty()) continue;
      throw Finding(describe(draft) + "\n  output " + std::to_string(i) + ": " + difference);
    }
  } catch (const reference::Refusal& refusal) {
    throw Finding(describe(draft) + "\n  ran, but must be refused: " + refusal.reason);
  }
}

std::vector<winnow_tensor> tensors_of(const std::vector<PlacedInput>& inputs) {
  std::vector<winnow_tensor> tensors;
  for (const PlacedInput& input : inputs) tensors.push_back(input.tensor());
  return tensors;
}

}  // namespace

bool GraphCase::add_node(const winnow_op_info& op, Choices& choices, bool is_spoilt) {
  Draft draft(op, usable_, elements_, choices);
  if (!follow_recipe(draft)) throw Finding(std::string("there is no recipe for ") + op.type);
  // A spoilt Loop might never end. The fuzzer of graph files spoils these, and cancels long runs.
  is_spoilt = is_spoilt && !runs_subgraphs(op.type);
  for (bool again = is_spoilt; again; again = choices.one_in(3)) draft.spoil();
  while (!draft.inputs.empty() && draft.inputs.back().dtype() == WINNOW_NONE)
    draft.inputs.pop_back();
  Arrays outputs;
  try {
    outputs = run_alone(context_, draft);
  } catch (const Error& error) {
    check_refusal(draft, error, is_spoilt);
    return false;
  }
  if (!are_modest(draft.inputs, elements_) || !are_modest(outputs, elements_)) return false;
  const Judgement judgement = judgement_of(draft, outputs);
  compare_with_reference(draft, outputs, judgement);
  adopt(draft, outputs, judgement);
  return true;
}

void GraphCase::adopt(const Draft& draft, const Arrays& outputs, const Judgement& judgement) {
  Choices& choices = draft.choices;
  Random random = choices.random();
  Node node{draft.op.type, draft.attributes};
  for (size_t i = 0; i < draft.inputs.size(); ++i) {
    if (draft.sources[i] != Draft::kFresh) {
      node.inputs.push_back(std::to_string(draft.sources[i]));
    } else if (draft.inputs[i].dtype() == WINNOW_NONE) {
      node.inputs.emplace_back();
    } else {
      // The later layouts would make elements equal, after the answer is known.
      const auto layout =
          static_cast<Layout>(choices.between(0, static_cast<int>(Layout::reversed)));
      const Role role = choices.pick({Role::input, Role::declared_input, Role::constant});
      node.inputs.push_back(add_value({Input(draft.inputs[i], layout, random), role}));
    }
  }
  // Later nodes pass a NaN on, whichever bits arithmetic gave it.
  const Judgement in_graph{judgement.is_repeatable, Tolerance{}, judgement.is_repeatable};
  for (const Array& output : outputs) {
    node.outputs.push_back(
        add_value({output, choices.one_in(3) ? Role::output : Role::result, in_graph}));
  }
  nodes_.push_back(std::move(node));
}

std::string GraphCase::add_value(Value value) {
  const Array& array = value.input.values;
  const bool is_usable = value.judgement.is_repeatable && are_modest({array}, elements_ / 8);
  usable_.push_back(is_usable ? array : Array());
  values_.push_back(std::move(value));
  return std::to_string(values_.size() - 1);
}

int64_t GraphCase::element_count() const {
  int64_t count = 0;
  for (const Value& value : values_) count += value.input.values.count();
  return count;
}

std::vector<const GraphCase::Value*> GraphCase::outputs() const {
  std::vector<const Value*> chosen;
  for (const Value& value : values_) {
    if (value.role == Role::output || &value == &values_.back()) chosen.push_back(&value);
  }
  return chosen;
}

Graph GraphCase::build(const Context& context) const {
  Builder builder(context);
  if (std::ranges::any_of(nodes_, runs_subgraphs, &Node::op)) add_subgraphs(context, builder);
  for (size_t i = 0; i < values_.size(); ++i) {
    const Array& array = values_[i].input.values;
    const std::string name = std::to_string(i);
    if (values_[i].role == Role::input) builder.add_input(name);
    if (values_[i].role == Role::declared_input)
      builder.add_input(name, array.dtype(), array.shape());
    if (values_[i].role == Role::constant) builder.add_constant(name, Tensor(array.tensor()));
  }
  for (const Node& node : nodes_)
    builder.add_node(node.op, node.inputs, node.outputs, node.attributes);
  for (const Value* output : outputs()) builder.add_output(std::to_string(output - values_.data()));
  return builder.build();
}

std::vector<PlacedInput> GraphCase::placed_inputs(Fence fence) const {
  std::vector<PlacedInput> inputs;
  for (const Value& value : values_) {
    if (value.role <= Role::declared_input) inputs.emplace_back(value.input, fence);
  }
  return inputs;
}

void GraphCase::run(Session& session, const std::vector<PlacedInput>& inputs, Fence fence) const {
  const std::vector<const Value*> expected = outputs();
  std::vector<winnow_output> results(expected.size());
  std::vector<GuardedBuffer> buffers;
  for (size_t i = 0; i < results.size() && fence != Fence::none; ++i) {
    buffers.emplace_back(expected[i]->input.values.bytes().size(), 0, fence);
    results[i] = {buffers[i].data(), buffers[i].size()};
  }
  const std::vector<winnow_tensor> tensors = tensors_of(inputs);
  checked(winnow_session_run, session.get(), tensors.data(), tensors.size(), results.data(),
          results.size(), nullptr);
  for (size_t i = 0; i < results.size(); ++i) {
    std::string fault =
        disagreement(Array(results[i].tensor), expected[i]->input.values, expected[i]->judgement);
    if (!buffers.empty() && !buffers[i].guards_intact()) fault = "its guards are damaged";
    if (!fault.empty()) throw Finding(description() + "output " + std::to_string(i) + ": " + fault);
  }
}

void GraphCase::infer(Session& session, const std::vector<PlacedInput>& inputs) const {
  const std::vector<const Value*> expected = outputs();
  const std::vector<winnow_tensor> tensors = tensors_of(inputs);
  std::vector<winnow_tensor> results(expected.size());
  checked(winnow_session_infer_shapes, session.get(), tensors.data(), tensors.size(),
          results.data(), results.size());
  for (size_t i = 0; i < results.size(); ++i) {
    const winnow_tensor& told = results[i];
    const Array& real = expected[i]->input.values;
    if (told.rank == WINNOW_UNKNOWN) continue;
    const bool is_true =
        told.dtype == real.dtype() &&
        std::equal(told.shape, told.shape + told.rank, real.shape().begin(), real.shape().end(),
                   [](int64_t a, int64_t b) { return a == b || a == WINNOW_UNKNOWN; });
    if (!is_true)
      throw Finding(description() + "output " + std::to_string(i) + " is inferred wrongly");
  }
}

void GraphCase::compare_with_unoptimized(const Graph& graph,
                                         const std::vector<PlacedInput>& inputs) const {
  const std::vector<winnow_tensor> tensors = tensors_of(inputs);
  const auto results_of = [&](const Graph& source, Optimizer optimizer) {
    Session session(context_, source, {}, optimizer);
    Arrays results;
    for (const Tensor& result : session.run({tensors.begin(), tensors.end()})) {
      results.emplace_back(result.get());
    }
    return results;
  };
  const Arrays expected = results_of(graph, Optimizer::off);
  if (results_of(graph, Optimizer::on) != expected) {
    throw Finding(description() + "the optimiser changes a bit");
  }
  if (results_of(graph.optimized(context_), Optimizer::off) != expected) {
    throw Finding(description() + "the optimised file changes a bit");
  }
}

std::string GraphCase::description() const {
  constexpr const char* kRoles[] = {"input", "declared input", "constant", "result", "output"};
  std::string text;
  for (size_t i = 0; i < values_.size(); ++i) {
    const Input& input = values_[i].input;
    text += std::to_string(i) + ": " + kRoles[static_cast<int>(values_[i].role)] + " " +
            test::describe(input.values) + ", strides " + test::describe(input.strides) + "\n";
  }
  for (const Node& node : nodes_) {
    text += node.op + test::describe(node.attributes);
    for (const std::string& name : node.inputs) text += " '" + name + "'";
    text += " makes " + node.outputs[0] + "\n";
  }
  return text;
}

void try_chosen_graph(std::span<const uint8_t> bytes) {
  // The workers run one after another, so that a finding can be repeated.
  const auto backwards = [](void*, size_t count, void (*task)(void*, size_t), void* data) {
    while (count-- > 0) task(data, count);
  };
  const auto context_with = [&](int32_t threads) {
    return Context(winnow_context_options{
        .threads = threads, .memory_limit = 16 << 20, .parallel_for = {backwards}});
  };
  static const Context kContexts[] = {context_with(1), context_with(3)};
  static const std::vector<const winnow_op_info*> kOperators = kContexts[0].ops();

  Choices choices(bytes);
  const UsingTarget target(choices.pick(vector_targets()));
  const Context& context = kContexts[choices.between(0, 1)];
  const bool is_large = choices.one_in(256);
  GraphCase graph(context, is_large ? 70'000 : choices.pick({24, 100, 600, 2000}));
  for (int left = is_large ? 1 : 6; left > 0 && !choices.is_spent(); --left) {
    const winnow_op_info& op = *choices.pick(kOperators);
    graph.add_node(op, choices, choices.one_in(3));
  }
  if (graph.is_empty()) return;
  try {
    const Graph built = graph.build(context);
    Session session(context, built);
    const std::vector<PlacedInput> inputs = graph.placed_inputs(Fence::none);
    graph.run(session, inputs);
    graph.run(session, inputs);
    graph.infer(session, inputs);
    graph.run(session, inputs);
    graph.compare_with_unoptimized(built, inputs);
  } catch (const Error& error) {
    if (error.status() != WINNOW_LIMIT_EXCEEDED) throw Finding(graph.description() + error.what());
  }
}

}  // namespace winnow::test
