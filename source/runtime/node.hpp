// One op of a session: its Execution, and when that has to be resized.
#pragma once

#include "core/creator.hpp"
#include "runtime/value.hpp"

namespace winnow::internal {

// What a node needs from its session.
class NodeHost {
 public:
  virtual std::byte* place(Value& value) = 0;
  virtual std::byte* scratch(int64_t size) = 0;

  // Counts changes of layout, so that a node can tell whether any came after its last resize.
  uint64_t clock = 0;
  Executor executor;
  uint64_t memory_limit = 0;
  bool has_several_nodes = false;

 protected:
  ~NodeHost() = default;
};

class Node final : public Call {
 public:
  // Both lists have an entry for every port. An input that is left out has no type; an output that
  // is not wanted is null.
  Node(NodeHost& host, const Creator& creator, const schema::Op& op, std::span<Value*> inputs,
       std::span<Value*> outputs, Pool& pool, const Allocator& allocator);

  // Resizes if need be, and executes. A folded node does neither unless a layout has changed.
  void run();

  // Resizes if enough is known of the inputs, and executes if a later shape depends on the result.
  void infer();

  // The same in the midst of a run. It executes only while `budget` covers the bytes of the node's
  // tensors, and then also if it is folded, since its data may decide a shape.
  void look_ahead(int64_t& budget);
  // Marks the outputs as computed, for the nodes after it to look ahead from.
  void count_as_run();

  // Makes the next run resize and execute, whatever has changed.
  void forget() { threads_ = 0; }

  // Marks the node as one whose result sets a later shape.
  void set_feeds_shapes() { feeds_shapes_ = true; }

  winnow_node_info& info() { return info_; }

  size_t output_count() const override { return outputs_.size(); }
  bool wants(size_t output) const override { return outputs_[output] != nullptr; }
  void set_output(size_t output, DType dtype, const Shape& shape) override;
  void set_view(size_t output, const Shape& shape, const Shape& strides, int64_t offset) override;
  std::byte* output(size_t output) override;
  std::byte* scratch(int64_t size) override { return host_.scratch(size); }

 private:
  bool sets_shape(size_t input) const;
  bool layouts_changed() const;
  bool fits(int64_t& budget) const;
  void infer_within(int64_t* budget);
  bool shape_values_changed();
  [[noreturn]] void give_up(const Error& failure);
  void mark_outputs_changed();
  void resize();
  void execute();
  void set_layout(Value& value, const Tensor& layout);

  NodeHost& host_;
  const Creator& creator_;
  Owned<Execution> execution_;
  std::span<Value*> input_values_;
  std::span<Value*> outputs_;
  // The inputs that set a shape and can vary, and their elements when last looked at.
  std::span<const Tensor*> watched_;
  Vector<std::byte> watched_elements_;
  uint64_t resized_at_ = 0;
  int threads_ = 0;  // that the Execution has planned for; 0 if it has no valid plan
  bool has_work_ = false;
  bool feeds_shapes_ = false;
  winnow_node_info info_{sizeof(winnow_node_info)};
};

}  // namespace winnow::internal
