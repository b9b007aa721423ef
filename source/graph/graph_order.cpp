// Putting an editable graph back in order after it has been rewritten.
#include <set>

#include "graph/editable_graph.hpp"

namespace winnow::internal::ir {

// `sorted_in` says how far the sort with that number has come with a node.
void Graph::sort() {
  sorts_ += 3;
  const int needed = sorts_ - 2;
  Vector<Node*> order(allocator_);
  const auto need = [&](Value*& value) {
    value = current(value);
    Node* producer = value != nullptr ? value->producer : nullptr;
    if (producer == nullptr || producer->sorted_in == needed) return;
    producer->sorted_in = needed;
    order.push_back(producer);
  };
  for (Value*& output : outputs_) need(output);
  for (size_t i = 0; i < order.size(); ++i) {
    for (Value*& input : order[i]->inputs) need(input);
  }

  order.clear();
  for (Node* node : nodes_) append_with_producers(node, order);
  for (const Value* output : outputs_) append_with_producers(output->producer, order);
  nodes_.swap(order);
  list_values();
}

// A depth-first walk with a stack of its own, since a chain of nodes may be very long.
void Graph::append_with_producers(Node* last, Vector<Node*>& order) {
  const int needed = sorts_ - 2;
  const int open = sorts_ - 1;
  const int done = sorts_;
  if (last == nullptr || last->sorted_in != needed) return;
  Vector<Node*>& stack = consumers_;
  for (stack.assign(1, last); !stack.empty();) {
    Node* node = stack.back();
    if (node->sorted_in != needed) {
      if (std::exchange(node->sorted_in, done) == open) order.push_back(node);
      stack.pop_back();
      continue;
    }
    node->sorted_in = open;
    for (auto input = node->inputs.rbegin(); input != node->inputs.rend(); ++input) {
      Node* producer = *input != nullptr ? (*input)->producer : nullptr;
      if (producer == nullptr || producer->sorted_in == done) continue;
      if (producer->sorted_in == open) fail(WINNOW_INTERNAL_ERROR, "a rewrite has made a cycle");
      stack.push_back(producer);
    }
  }
}

void Graph::list_values() {
  constexpr int kUnlisted = -2;
  for (Value* value : values_) {
    value->index = -1;
    value->is_output = false;
    value->consumers = {};
  }
  values_.clear();
  const auto list = [&](Value* value) {
    value->index = static_cast<int>(values_.size());
    values_.push_back(value);
  };
  const auto for_each_read = [&](const auto& visit) {
    for (Node* node : nodes_) {
      for (Value* input : node->inputs) {
        if (input != nullptr) visit(*input, node);
      }
    }
  };
  const auto note = [&](Value& value, const Node* /*reader*/) {
    if (value.index != -1) return;
    value.index = kUnlisted;
    if (value.producer == nullptr) list(&value);
  };
  std::ranges::for_each(inputs_, list);
  for_each_read(note);
  for (Value* output : outputs_) {
    note(*output, nullptr);
    output->is_output = true;
  }
  for (const Node* node : nodes_) {
    for (Value* output : node->outputs) {
      if (output->index == kUnlisted) list(output);
    }
  }

  Vector<size_t> counts(values_.size(), 0, allocator_);
  size_t total = 0;
  for_each_read([&](const Value& value, Node*) {
    ++counts[static_cast<size_t>(value.index)];
    ++total;
  });
  consumers_.resize(total);
  Node** next = consumers_.data();
  for (Value* value : values_) {
    value->consumers = {next, 0};
    next += counts[static_cast<size_t>(value->index)];
  }
  for_each_read([](Value& value, Node* reader) {
    value.consumers = {value.consumers.data(), value.consumers.size() + 1};
    value.consumers.back() = reader;
  });
}

// The new names are ~1, ~2 and so on, less those that the file has.
void Graph::name_values() {
  std::set<std::string_view, std::less<>, ContainerAllocator<std::string_view>> taken(allocator_);
  for (const char* name : file_.tensor_names()) {
    if (*name == '~') taken.insert(name);
  }
  size_t number = 0;
  for (Value* value : values_) {
    while (value->name == nullptr) {
      const Message name = Message().add("~%zu", ++number);
      if (!taken.contains(name.c_str())) value->name = pool_.text(name.c_str());
    }
  }
}

}  // namespace winnow::internal::ir
