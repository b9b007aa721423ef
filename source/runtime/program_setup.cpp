// Making a program from a graph and its plan.
#include "core/stored_tensor.hpp"
#include "runtime/program.hpp"

namespace winnow::internal {

Program::Program(const Graph& graph, const Plan& plan, std::span<const TensorId> outputs,
                 Workspace& workspace, OutputPlaces& places, const Allocator& allocator)
    : graph_(graph),
      workspace_(workspace),
      places_(places),
      allocator_(allocator),
      pool_(allocator),
      values_(pool_.array<Value>(plan.uses.size() + 1)),
      value_names_(pool_.array<const char*>(values_.size())),
      sets_shape_(pool_.array<bool>(graph.info().input_count)),
      outputs_(pool_.array<Value*>(outputs.size())),
      memory_(values_, plan.steps.size(), workspace, pool_, allocator),
      nodes_(allocator),
      node_infos_(pool_.array<const winnow_node_info*>(plan.steps.size())) {
  Vector<Value*> value_of(plan.uses.size(), nullptr, allocator);
  size_t count = 0;
  const auto add_value = [&](size_t tensor) -> Value& {
    Value& value = values_[count];
    value_names_[count++] = graph.tensor_names()[tensor];
    value.output = plan.uses[tensor].output;
    value.is_constant = plan.uses[tensor].is_constant;
    value.outlasts_run = plan.uses[tensor].outlasts_run;
    return *(value_of[tensor] = &value);
  };
  for (size_t i = 0; i < sets_shape_.size(); ++i) {
    add_value(i);
    sets_shape_[i] = plan.uses[i].sets_shape;
  }
  for (const Tensor& constant : graph.constants()) {
    Value& value = add_value(count);
    value.tensor = constant;
    value.byte_size = constant.byte_size();
  }
  values_.back().is_constant = true;
  for (const Plan::Step& step : plan.steps) {
    for (const TensorId tensor : step.node.outputs) {
      if (tensor == kNoTensor || !plan.uses[static_cast<size_t>(tensor)].wanted) continue;
      Value& value = add_value(static_cast<size_t>(tensor));
      value.first_step = value.last_step = static_cast<int>(nodes_.size());
    }
    add_node(step, plan, value_of);
  }
  size_t copies = 0;
  for (size_t i = 0; i < outputs.size(); ++i) {
    outputs_[i] = value_of[static_cast<size_t>(outputs[i])];
    outputs_[i]->last_step = static_cast<int>(nodes_.size());
    copies += outputs_[i]->output != static_cast<int>(i) ? 1 : 0;
  }
  foresees_ = nodes_.size() > 1 || copies > 1;
}

void Program::add_node(const Plan::Step& step, const Plan& plan, std::span<Value*> value_of) {
  // Gives the value and name of each port's tensor, and `absent` where it has none.
  const auto connect = [&](std::span<const TensorId> tensors, size_t port_count, Value* absent) {
    const std::span values = pool_.array<Value*>(std::max(tensors.size(), port_count));
    const std::span names = pool_.array<const char*>(values.size());
    for (size_t i = 0; i < values.size(); ++i) {
      const bool named = i < tensors.size() && tensors[i] != kNoTensor;
      const auto id = static_cast<size_t>(named ? tensors[i] : 0);
      const bool used = named && plan.uses[id].wanted;
      values[i] = used ? value_of[id] : absent;
      names[i] = used ? graph_.tensor_names()[id] : "";
    }
    return std::pair(values, names.data());
  };
  const winnow_op_info& op = step.creator->info();
  const auto [inputs, input_names] = connect(step.node.inputs, op.input_count, &values_.back());
  const auto [outputs, output_names] = connect(step.node.outputs, op.output_count, nullptr);
  for (Value* input : inputs) {
    if (!step.creator->traits().reads_only_shapes)
      input->last_step = static_cast<int>(nodes_.size());
  }
  try {
    NodeHost& host = *this;
    nodes_.push_back(make_owned<Node>(allocator_, host, workspace_, *step.creator, *step.node.op,
                                      inputs, outputs, pool_, allocator_));
  } catch (const Error& failure) {
    fail_in_node(op.type, text_of(step.node.op->name()), failure.status(), failure.what());
  }
  Node& node = *nodes_.back();
  node.feeds_shapes = step.feeds_shapes;
  node.info().op_index = step.op_index;
  node.info().folded = step.folded ? 1 : 0;
  node.info().inputs = input_names;
  node.info().input_count = inputs.size();
  node.info().outputs = output_names;
  node.info().output_count = outputs.size();
  node_infos_[nodes_.size() - 1] = &node.info();
  has_plugin_ |= step.creator->is_plugin();
}

}  // namespace winnow::internal
