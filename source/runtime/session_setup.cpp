// Making a session from a graph.
#include <cstring>
#include <numeric>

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

Session::Session(Context& context, const Graph& graph, std::span<const char* const> output_names,
                 bool optimizes)
    : context_(context),
      graph_(graph),
      pool_(context.allocator()),
      workspace_(context.allocator(), context.memory_limit()) {
  const Vector<size_t> outputs = choose_outputs(output_names);
  OutputPlaces& places = *this;
  program_.emplace(graph, outputs,
                   Program::Settings{context.registry(), allocator(), workspace_, optimizes},
                   places);
  inputs_ = pool_.array<Input>(graph.info().input_count);
  for (size_t i = 0; i < inputs_.size(); ++i) inputs_[i].value = &program_->input(i);
  outputs_ = pool_.array<Output>(outputs.size());
  for (size_t i = 0; i < outputs_.size(); ++i) {
    Value& value = program_->output(i);
    outputs_[i] = {&value, value.output != static_cast<int>(i)};
  }
  addresses_ = AddressSet(pool_.array<AddressRange>(inputs_.size() + outputs_.size()));
  info_.inputs = graph.info().inputs;
  info_.input_count = graph.info().input_count;
  info_.nodes = program_->node_infos().data();
  info_.node_count = program_->node_infos().size();
}

Session::~Session() {
  for (Output& output : outputs_) workspace_.budget.release(output.lent);
}

Vector<size_t> Session::choose_outputs(std::span<const char* const> names) {
  const std::span declared(graph_->info().outputs, graph_->info().output_count);
  const std::span chosen =
      pool_.array<winnow_tensor_info>(names.empty() ? declared.size() : names.size());
  const Vector<size_t> order =
      order_by_name(declared.first(names.empty() ? 0 : declared.size()), allocator());
  Vector<size_t> places(chosen.size(), allocator());
  for (size_t i = 0; i < chosen.size(); ++i) {
    const size_t index = names.empty() ? i : find_output(declared, order, names[i]);
    chosen[i] = declared[index];
    places[i] = index;
  }
  info_.outputs = chosen.data();
  info_.output_count = chosen.size();
  return places;
}

}  // namespace winnow::internal
