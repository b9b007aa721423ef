#include "graph/graph.hpp"

#include <map>

#include "core/limits.hpp"
#include "core/stored_tensor.hpp"
#include "graph/format_version.hpp"
#include "graph/verify.hpp"

namespace winnow::internal {
namespace {

template <class T>
using Offsets = flatbuffers::Vector<flatbuffers::Offset<T>>;

template <class T>
uint32_t size_of(const Offsets<T>* list) {
  return list != nullptr ? list->size() : 0;
}

// In a file, a bad argument is a bad graph.
winnow_status graph_status(const Error& failure) {
  return failure.status() == WINNOW_INVALID_ARGUMENT ? WINNOW_INVALID_GRAPH : failure.status();
}

}  // namespace

class Graph::Reader {
 public:
  Reader(Graph& graph, const schema::Graph& file)
      : graph_(graph), pool_(graph.pool_), file_(file), ids_(graph.allocator()) {}

  void read(Nesting nesting) {
    graph_.instance_count_ = size_of(file_.ops());
    check_node_count(nesting.node_count += size_of(file_.ops()) + size_of(file_.subgraphs()));
    read_subgraphs(nesting);
    const std::span inputs = read_each<winnow_tensor_info>(file_.inputs(), "input", &Reader::input);
    graph_.constants_ = read_each<Tensor>(file_.constants(), "constant", &Reader::constant);
    graph_.nodes_ = pool_.array<Node>(size_of(file_.ops()));
    for (uint32_t i = 0; i < graph_.nodes_.size(); ++i)
      graph_.nodes_[i] = node(*file_.ops()->Get(i));

    const std::span outputs =
        read_each<winnow_tensor_info>(file_.outputs(), "output", &Reader::declaration);
    if (outputs.empty()) fail(WINNOW_INVALID_GRAPH, "the graph has no outputs");
    graph_.outputs_ = pool_.array<TensorId>(outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) graph_.outputs_[i] = output(outputs[i].name);

    graph_.info_.inputs = inputs.data();
    graph_.info_.input_count = inputs.size();
    graph_.info_.outputs = outputs.data();
    graph_.info_.output_count = outputs.size();
  }

 private:
  void read_subgraphs(Nesting nesting) {
    for (uint32_t i = 0; i < size_of(file_.subgraphs()); ++i) {
      if (nesting.depth == kMaxSubgraphDepth) {
        fail(WINNOW_LIMIT_EXCEEDED, "subgraphs exceed the nesting limit of %d", kMaxSubgraphDepth);
      }
      try {
        graph_.subgraphs_.push_back(
            make_owned<Graph>(graph_.allocator(), *graph_.environment_, *file_.subgraphs()->Get(i),
                              Nesting{nesting.depth + 1, nesting.node_count}));
      } catch (const Error& failure) {
        fail(failure.status(), "subgraph %u: %s", i, failure.what());
      }
    }
  }

  // A session makes a program for each use of a subgraph, so each use counts, even of one that has
  // only tensors.
  void use_subgraphs(const schema::Op& op) {
    constexpr size_t kTensorsPerNode = 8;
    for (const int64_t index : subgraphs_of(op)) {
      if (index < 0 || index >= std::ssize(graph_.subgraphs_)) {
        reject("%s must name one of the graph's %zu subgraphs by its number",
               op.op_as_Loop() != nullptr ? "body" : "each of then_branch and else_branch",
               graph_.subgraphs_.size());
      }
      const Graph& subgraph = *graph_.subgraphs_[static_cast<size_t>(index)];
      check_node_count(
          graph_.instance_count_ +=
          1 + std::max(subgraph.instance_count_, subgraph.names_.size() / kTensorsPerNode));
    }
  }

  template <class Item>
  std::span<Item> read_each(const Offsets<schema::Tensor>* stored, const char* what,
                            Item (Reader::*read_one)(const schema::Tensor&)) {
    const std::span items = pool_.array<Item>(size_of(stored));
    for (uint32_t i = 0; i < items.size(); ++i) {
      const char* name = text_of(stored->Get(i)->name());
      if (*name == '\0') fail(WINNOW_INVALID_GRAPH, "%s %u has no name", what, i);
      try {
        items[i] = (this->*read_one)(*stored->Get(i));
      } catch (const Error& failure) {
        fail(graph_status(failure), "%s '%s': %s", what, name, failure.what());
      }
    }
    return items;
  }

  winnow_tensor_info declaration(const schema::Tensor& stored) {
    const std::span shape = span_of(stored.shape());
    check_rank(std::ssize(shape));
    winnow_tensor_info info{text_of(stored.name()), static_cast<DType>(stored.dtype())};
    info.rank = stored.shape() != nullptr ? static_cast<int32_t>(shape.size()) : WINNOW_UNKNOWN;
    info.shape = shape.empty() ? nullptr : shape.data();
    info.optional = stored.optional() ? 1 : 0;
    check_declaration(info);
    if (const uint32_t count = size_of(stored.dimension_names()); count > 0) {
      if (count != shape.size()) reject("%u dimension names for rank %zu", count, shape.size());
      const std::span names = pool_.array<const char*>(count);
      for (uint32_t i = 0; i < count; ++i) names[i] = stored.dimension_names()->Get(i)->c_str();
      info.dimension_names = names.data();
    }
    return info;
  }

  winnow_tensor_info input(const schema::Tensor& stored) {
    define(text_of(stored.name()));
    return declaration(stored);
  }

  Tensor constant(const schema::Tensor& stored) {
    define(text_of(stored.name()));
    return read_constant(stored, pool_);
  }

  Node node(const schema::Op& op) {
    try {
      const std::span inputs = pool_.array<TensorId>(size_of(op.inputs()));
      const std::span outputs = pool_.array<TensorId>(size_of(op.outputs()));
      for (uint32_t i = 0; i < inputs.size(); ++i) inputs[i] = use(op.inputs()->Get(i)->c_str());
      for (uint32_t i = 0; i < outputs.size(); ++i) {
        outputs[i] = define(op.outputs()->Get(i)->c_str());
      }
      use_subgraphs(op);
      // An operator that this context lacks may be on offer where the graph is run.
      const Creator* creator = graph_.environment_->registry().find(type_of(op));
      if (creator != nullptr && creator->tag() == op.op_type())
        check_ports(*creator, inputs, outputs);
      return {&op, inputs, outputs};
    } catch (const Error& failure) {
      fail_in_node(type_of(op), text_of(op.name()), graph_status(failure), failure.what());
    }
  }

  static void check_ports(const Creator& creator, std::span<const TensorId> inputs,
                          std::span<const TensorId> outputs) {
    creator.check_counts(inputs.size(), outputs.size());
    for (size_t i = 0; i < creator.info().input_count; ++i) {
      creator.check_presence(i, i < inputs.size() && inputs[i] != kNoTensor);
    }
  }

  TensorId output(const char* name) const {
    const auto found = ids_.find(name);
    if (found == ids_.end()) fail(WINNOW_INVALID_GRAPH, "output '%s' is not defined", name);
    return found->second;
  }

  TensorId define(const char* name) {
    if (*name == '\0') return kNoTensor;
    const auto id = static_cast<TensorId>(graph_.names_.size());
    if (!ids_.emplace(name, id).second) reject("tensor '%s' is defined twice", name);
    graph_.names_.push_back(name);
    return id;
  }

  TensorId use(const char* name) const {
    if (*name == '\0') return kNoTensor;
    if (const auto found = ids_.find(name); found != ids_.end()) return found->second;
    if (!is_computed(name)) reject("tensor '%s' is not defined", name);
    reject("tensor '%s' is used before it is computed: the ops are out of order or form a cycle",
           name);
  }

  bool is_computed(std::string_view name) const {
    for (const schema::Op* op : *file_.ops()) {
      for (uint32_t i = 0; i < size_of(op->outputs()); ++i) {
        if (op->outputs()->Get(i)->c_str() == name) return true;
      }
    }
    return false;
  }

  Graph& graph_;
  Pool& pool_;
  const schema::Graph& file_;
  // A tree, since a file could choose names that collide in a hash table.
  std::map<std::string_view, TensorId, std::less<>,
           ContainerAllocator<std::pair<const std::string_view, TensorId>>>
      ids_;
};

Graph::Graph(Environment& environment, std::span<const uint8_t> bytes, bool borrow)
    : environment_(environment),
      pool_(environment.allocator()),
      names_(environment.allocator()),
      subgraphs_(environment.allocator()) {
  check_graph_size(bytes.size());
  if (!borrow) {
    void* copy = pool_.bytes(bytes.size());
    std::ranges::copy(bytes, static_cast<uint8_t*>(copy));
    bytes = {static_cast<const uint8_t*>(copy), bytes.size()};
  } else if (reinterpret_cast<uintptr_t>(bytes.data()) % alignof(int64_t) != 0) {
    reject("a graph's borrowed bytes must be aligned to 8");
  }
  info_.bytes = bytes.data();
  info_.byte_count = bytes.size();
  const schema::Graph& file = verify_graph(bytes);
  size_t node_count = 0;
  Reader(*this, file).read({0, node_count});
  info_.needed_format_version = needed_format(file);
}

Graph::Graph(Environment& environment, const schema::Graph& stored, Nesting nesting)
    : environment_(environment),
      pool_(environment.allocator()),
      names_(environment.allocator()),
      subgraphs_(environment.allocator()) {
  Reader(*this, stored).read(nesting);
}

Shape subgraphs_of(const schema::Op& op) {
  if (const auto* choice = op.op_as_If()) {
    return {choice->then_branch().value_or(-1), choice->else_branch().value_or(-1)};
  }
  if (const auto* loop = op.op_as_Loop()) return {loop->body().value_or(-1)};
  return {};
}

void check_against(const winnow_tensor_info& declared, const Tensor& tensor) {
  if (declared.dtype != WINNOW_NONE && declared.dtype != tensor.dtype) {
    reject("it is %s, but the graph declares %s", dtype_name(tensor.dtype),
           dtype_name(declared.dtype));
  }
  if (declared.rank == WINNOW_UNKNOWN) return;
  const Shape shape(std::span(declared.shape, static_cast<size_t>(declared.rank)));
  if (!std::ranges::equal(shape, tensor.shape, [](int64_t wanted, int64_t given) {
        return wanted == WINNOW_UNKNOWN || wanted == given;
      })) {
    reject("its shape is %s, but the graph declares %s", describe(tensor.shape).c_str(),
           describe(shape).c_str());
  }
}

void check_declaration(const winnow_tensor_info& declaration) {
  if (declaration.dtype != WINNOW_NONE && !is_element_type(declaration.dtype)) {
    reject("%d is not an element type", declaration.dtype);
  }
  if (declaration.rank == WINNOW_UNKNOWN) return;
  check_rank(declaration.rank);
  if (declaration.rank > 0 && declaration.shape == nullptr) reject("the shape is null");
  Shape fixed(std::span(declaration.shape, static_cast<size_t>(declaration.rank)));
  for (int axis = 0; axis < fixed.rank(); ++axis) {
    if (fixed[axis] == WINNOW_UNKNOWN) fixed[axis] = 1;
  }
  checked_byte_size(declaration.dtype != WINNOW_NONE ? declaration.dtype : WINNOW_UINT8, fixed);
}

void fail_in_node(const char* type, const char* name, winnow_status status, const char* message) {
  if (name == nullptr || *name == '\0') fail(status, "%s: %s", type, message);
  fail(status, "%s: %s (node '%s')", type, message, name);
}

}  // namespace winnow::internal
