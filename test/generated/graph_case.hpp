// Generated graphs of any operators, with inputs and the right answers. The fuzzer and the tests of
// safety share them.
//
// Each node is first run alone and compared with the reference. The whole graph must then give the
// same results, through its rewrites and from inputs of any layout.
#pragma once

#include <stdexcept>

#include "generated/judgement.hpp"
#include "support/layouts.hpp"

namespace winnow::test {

// The library has done wrong.
struct Finding : std::logic_error {
  using std::logic_error::logic_error;
};

class GraphCase {
 public:
  // A fresh input has about `elements` at most. The context runs each new node.
  GraphCase(const Context& context, int64_t elements) : context_(context), elements_(elements) {}

  // False if the node was rightly refused, or gave too much to go on with, and so was left out.
  bool add_node(const winnow_op_info& op, Choices& choices, bool is_spoilt = false);
  bool is_empty() const { return nodes_.empty(); }
  // Of all its tensors.
  int64_t element_count() const;

  // Its outputs are the last node's, and some of the others'.
  Graph build(const Context& context) const;
  std::vector<PlacedInput> placed_inputs(Fence fence) const;
  // Runs a session of that graph and checks its outputs. With a fence, they go to guarded buffers.
  void run(Session& session, const std::vector<PlacedInput>& inputs,
           Fence fence = Fence::none) const;
  // Checks that shape inference tells no untruth.
  void infer(Session& session, const std::vector<PlacedInput>& inputs) const;
  // Checks that the optimiser changes no bit, in a session and in the file that it writes.
  void compare_with_unoptimized(const Graph& graph, const std::vector<PlacedInput>& inputs) const;

  std::string description() const;

 private:
  enum class Role : uint8_t { input, declared_input, constant, result, output };
  struct Value {
    Input input;
    Role role;
    Judgement judgement;
  };
  struct Node {
    std::string op;
    Attributes attributes;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
  };

  void adopt(const Draft& draft, const Arrays& outputs, const Judgement& judgement);
  std::string add_value(Value value);
  std::vector<const Value*> outputs() const;

  const Context& context_;
  int64_t elements_;
  std::vector<Value> values_;
  Arrays usable_;  // for each value: its elements, or nothing if no later node may use it
  std::vector<Node> nodes_;
};

// Lets the bytes choose a vector target, threads and a graph, and tries it. Throws Finding.
void try_chosen_graph(std::span<const uint8_t> bytes);

}  // namespace winnow::test
