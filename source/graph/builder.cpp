#include "graph/builder.hpp"

#include "core/attributes.hpp"
#include "core/limits.hpp"
#include "core/stored_tensor.hpp"

namespace winnow::internal {
namespace {

void check_name(const char* name, const char* what) {
  if (name == nullptr || *name == '\0') reject("the %s has no name", what);
}

// Of a list or a tensor, which may be large.
uint64_t stored_size(const winnow_attribute& attribute) {
  if (attribute.data == nullptr) return 0;
  if (attribute.kind == WINNOW_ATTRIBUTE_TENSOR) {
    return static_cast<uint64_t>(
        checked_layout(*static_cast<const winnow_tensor*>(attribute.data)).byte_size());
  }
  const bool is_list =
      attribute.kind == WINNOW_ATTRIBUTE_INTS || attribute.kind == WINNOW_ATTRIBUTE_FLOATS;
  return is_list ? std::min<uint64_t>(attribute.count, kMaxGraphBytes) * sizeof(int64_t) : 0;
}

}  // namespace

Builder::Builder(Environment& environment)
    : environment_(environment),
      pool_(environment.allocator()),
      defined_(environment.allocator()),
      parts_(environment.allocator()) {}

template <class Item>
void Builder::commit(Vector<Item>& items, const Item& item, std::span<const char* const> names) {
  Names added(allocator());
  for (const char* name : names) {
    if (*name != '\0' && (defined_.contains(name) || !added.insert(name).second)) {
      fail(WINNOW_INVALID_GRAPH, "tensor '%s' is defined twice", name);
    }
  }
  items.push_back(item);
  defined_.merge(added);
}

void Builder::check_defined(const char* name) const {
  if (!defined_.contains(name)) fail(WINNOW_INVALID_GRAPH, "tensor '%s' is not defined", name);
}

const char* const* Builder::copy_names(const char* const* names, size_t count) {
  if (names == nullptr && count > 0) reject("a list of %zu names is null", count);
  const std::span copies = pool_.array<const char*>(count);
  for (size_t i = 0; i < count; ++i) copies[i] = pool_.text(names[i] != nullptr ? names[i] : "");
  return copies.data();
}

winnow_tensor_info Builder::copy_declaration(const winnow_tensor_info& declaration,
                                             const char* what) {
  check_name(declaration.name, what);
  try {
    check_declaration(declaration);
  } catch (const Error& failure) {
    fail(failure.status(), "%s '%s': %s", what, declaration.name, failure.what());
  }
  const auto rank = static_cast<size_t>(std::max(declaration.rank, 0));
  winnow_tensor_info copy = declaration;
  copy.name = pool_.text(declaration.name);
  copy.shape = pool_.copy(declaration.shape, rank);
  const bool labelled = rank > 0 && declaration.dimension_names != nullptr;
  copy.dimension_names = labelled ? copy_names(declaration.dimension_names, rank) : nullptr;
  return copy;
}

void Builder::add_input(const winnow_tensor_info& input) {
  const winnow_tensor_info copy = copy_declaration(input, "input");
  commit(parts_.inputs, copy, {&copy.name, 1});
}

void Builder::add_output(const winnow_tensor_info& output) {
  const winnow_tensor_info copy = copy_declaration(output, "output");
  check_defined(copy.name);
  commit(parts_.outputs, copy, {});
}

void Builder::add_constant(const char* name, const winnow_tensor& value) {
  check_name(name, "constant");
  try {
    const uint64_t total =
        parts_.constant_bytes + static_cast<uint64_t>(checked_layout(value).byte_size());
    check_graph_size(total);
    const GraphParts::Constant copy{pool_.text(name), copy_tensor(value, pool_)};
    commit(parts_.constants, copy, {&copy.name, 1});
    parts_.constant_bytes = total;
  } catch (const Error& failure) {
    fail(failure.status(), "constant '%s': %s", name, failure.what());
  }
}

int64_t Builder::add_subgraph(const Graph& subgraph) {
  const size_t size = subgraph.info().byte_count;
  check_graph_size(parts_.constant_bytes + size);
  const auto* bytes = static_cast<const uint8_t*>(subgraph.info().bytes);
  parts_.subgraphs.emplace_back(pool_.copy(bytes, size), size);
  parts_.constant_bytes += size;
  return std::ssize(parts_.subgraphs) - 1;
}

void Builder::add_node(const winnow_node& node) {
  if (node.type == nullptr) reject("the node has no type");
  const Creator& creator = environment_->registry().require(node.type);
  check_node_count(parts_.nodes.size() + 1);
  try {
    creator.check_counts(node.input_count, node.output_count);
    if (node.attributes == nullptr && node.attribute_count > 0) reject("attributes is null");
    winnow_node copy = node;
    copy.type = creator.info().type;
    copy.name = pool_.text(node.name != nullptr ? node.name : "");
    copy.inputs = copy_names(node.inputs, node.input_count);
    copy.outputs = copy_names(node.outputs, node.output_count);
    for (size_t i = 0; i < std::max(copy.input_count, creator.info().input_count); ++i) {
      const bool present = i < copy.input_count && *copy.inputs[i] != '\0';
      creator.check_presence(i, present);
      if (present) check_defined(copy.inputs[i]);
    }
    uint64_t total = parts_.constant_bytes;
    for (const winnow_attribute& attribute : std::span(node.attributes, node.attribute_count)) {
      check_graph_size(total += stored_size(attribute));
    }
    const std::span attributes =
        resolve_attributes(creator.info(), {node.attributes, node.attribute_count}, pool_);
    copy.attributes = attributes.data();
    copy.attribute_count = attributes.size();
    commit(parts_.nodes, {creator.tag(), copy}, {copy.outputs, copy.output_count});
    parts_.constant_bytes = total;
  } catch (const Error& failure) {
    fail_in_node(node.type, node.name, failure.status(), failure.what());
  }
}

}  // namespace winnow::internal
