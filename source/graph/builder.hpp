// Collects a graph's parts, checking each as it comes.
#pragma once

#include <set>

#include "graph/graph_writer.hpp"

namespace winnow::internal {

// A call that fails leaves the parts as they were.
class Builder {
 public:
  explicit Builder(Environment& environment);

  const Allocator& allocator() const { return environment_->allocator(); }

  void add_input(const winnow_tensor_info& input);
  void add_constant(const char* name, const winnow_tensor& value);
  void add_node(const winnow_node& node);
  void add_output(const winnow_tensor_info& output);
  int64_t add_subgraph(const Graph& subgraph);
  Shared<Graph> build() const { return write_graph(*environment_, parts_); }

 private:
  using Names = std::set<std::string_view, std::less<>, ContainerAllocator<std::string_view>>;

  winnow_tensor_info copy_declaration(const winnow_tensor_info& declaration, const char* what);
  const char* const* copy_names(const char* const* names, size_t count);
  void check_defined(const char* name) const;

  // Appends `item` and defines `names`, or does neither.
  template <class Item>
  void commit(Vector<Item>& items, const Item& item, std::span<const char* const> names);

  Shared<Environment> environment_;
  Pool pool_;
  Names defined_;
  GraphParts parts_;
};

}  // namespace winnow::internal
