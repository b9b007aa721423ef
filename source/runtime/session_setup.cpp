// Making a session from a graph and its plan.
#include <cstring>
#include <numeric>

#include "core/stored_tensor.hpp"
#include "runtime/session.hpp"

namespace winnow::internal {
namespace {

// `order` has the outputs' places, sorted by name.
size_t find_output(std::span<const winnow_tensor_info> outputs, std::span<const size_t> order,
                   const char* name) {
  if (name == nullptr) reject("an output's name is null");
  const auto found = std::ranges::partition_point(
      order, [&](size_t index) { return std::strcmp(outputs[index].name, name) < 0; });
  if (found != order.end() && std::strcmp(outputs[*found].name, name) == 0) return *found;
  Message names;
  for (const winnow_tensor_info& output : outputs) names.add_item(output.name);
  reject("unknown output '%s'; the outputs are: %s", name, names.c_str());
}

Vector<size_t> order_by_name(std::span<const winnow_tensor_info> outputs,
                             const Allocator& allocator) {
  Vector<size_t> order(outputs.size(), allocator);
  std::iota(order.begin(), order.end(), 0);
  const auto is_before = [&](size_t a, size_t b) {
    const int comparison = std::strcmp(outputs[a].name, outputs[b].name);
    return comparison < 0 || (comparison == 0 && a < b);
  };
  std::ranges::make_heap(order, is_before);
  std::ranges::sort_heap(order, is_before);
  return order;
}

}  // namespace

Session::Session(Context& context, const Graph& graph, std::span<const char* const> output_names)
    : context_(context),
      graph_(graph),
      pool_(context.allocator()),
      buffers_(context.allocator(), context.memory_limit()),
      nodes_(context.allocator()) {
  memory_limit = context.memory_limit();
  has_several_nodes = graph.nodes().size() > 1;
  const Vector<TensorId> outputs = choose_outputs(output_names);
  const Plan plan(graph, context, outputs);
  add_values(plan, outputs);
  const std::span node_infos = pool_.array<const winnow_node_info*>(plan.steps.size());
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    add_node(plan.steps[i], plan);
    node_infos[i] = &nodes_.back()->info();
    can_start_again_ &= plan.steps[i].creator->tag() != schema::Parameters::Custom;
  }
  if (can_start_again_) buffers_.set_checkpoint(kFirstCheckpoint);
  addresses_ = AddressSet(pool_.array<AddressRange>(inputs_.size() + outputs_.size()));
  info_.inputs = graph.info().inputs;
  info_.input_count = graph.info().input_count;
  info_.nodes = node_infos.data();
  info_.node_count = node_infos.size();
}

Vector<TensorId> Session::choose_outputs(std::span<const char* const> names) {
  const std::span declared(graph_->info().outputs, graph_->info().output_count);
  const std::span chosen =
      pool_.array<winnow_tensor_info>(names.empty() ? declared.size() : names.size());
  const Vector<size_t> order =
      order_by_name(declared.first(names.empty() ? 0 : declared.size()), allocator());
  Vector<TensorId> tensors(chosen.size(), allocator());
  for (size_t i = 0; i < chosen.size(); ++i) {
    const size_t index = names.empty() ? i : find_output(declared, order, names[i]);
    chosen[i] = declared[index];
    tensors[i] = graph_->outputs()[index];
  }
  info_.outputs = chosen.data();
  info_.output_count = chosen.size();
  return tensors;
}

void Session::add_values(const Plan& plan, std::span<const TensorId> outputs) {
  values_ = pool_.array<Value>(plan.uses.size() + 1);
  values_.back().is_constant = true;
  for (size_t i = 0; i < plan.uses.size(); ++i) {
    values_[i].buffer = plan.uses[i].buffer;
    values_[i].output = plan.uses[i].output;
    values_[i].is_constant = plan.uses[i].is_constant;
  }
  for (int i = 0; i < plan.buffer_count; ++i) buffers_.add();
  scratch_buffer_ = buffers_.add();
  planned_sizes_ = pool_.array<int64_t>(static_cast<size_t>(plan.buffer_count));

  inputs_ = pool_.array<Input>(graph_->info().input_count);
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i] = {&values_[i], plan.uses[i].sets_shape};
  for (size_t i = 0; i < graph_->constants().size(); ++i) {
    Value& constant = values_[inputs_.size() + i];
    constant.tensor = graph_->constants()[i];
    constant.byte_size = constant.tensor.byte_size();
  }
  outputs_ = pool_.array<Output>(outputs.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    Value& value = values_[static_cast<size_t>(outputs[i])];
    outputs_[i] = {&value, value.output != static_cast<int>(i), buffers_.add()};
  }
}

void Session::add_node(const Plan::Step& step, const Plan& plan) {
  // Gives the value and name of each port's tensor, and `absent` where it has none.
  const auto connect = [&](std::span<const TensorId> tensors, size_t port_count, Value* absent) {
    const std::span values = pool_.array<Value*>(std::max(tensors.size(), port_count));
    const std::span names = pool_.array<const char*>(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const bool named = i < tensors.size() && tensors[i] != kNoTensor;
      const auto id = static_cast<size_t>(named ? tensors[i] : 0);
      const bool used = named && plan.uses[id].wanted;
      values[i] = used ? &values_[id] : absent;
      names[i] = used ? graph_->tensor_names()[id] : "";
    }
    return std::pair(values, names.data());
  };
  const winnow_op_info& op = step.creator->info();
  const auto [inputs, input_names] = connect(step.node.inputs, op.input_count, &values_.back());
  const auto [outputs, output_names] = connect(step.node.outputs, op.output_count, nullptr);
  try {
    NodeHost& host = *this;
    nodes_.push_back(make_owned<Node>(allocator(), host, *step.creator, *step.node.op, inputs,
                                      outputs, pool_, allocator()));
  } catch (const Error& failure) {
    fail_in_node(op.type, text_of(step.node.op->name()), failure.status(), failure.what());
  }
  Node& node = *nodes_.back();
  if (step.feeds_shapes) node.set_feeds_shapes();
  node.info().op_index = step.op_index;
  node.info().folded = step.folded ? 1 : 0;
  node.info().inputs = input_names;
  node.info().input_count = inputs.size();
  node.info().outputs = output_names;
  node.info().output_count = outputs.size();
}

}  // namespace winnow::internal
