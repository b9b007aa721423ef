#include "graph/graph_writer.hpp"

#include "core/limits.hpp"
#include "graph/format_version.hpp"

namespace winnow::internal {
namespace {

using flatbuffers::Offset;

// After a failed allocation flatbuffers misremembers its buffer's size, so each block carries its
// own.
class WriterAllocator final : public flatbuffers::Allocator {
 public:
  explicit WriterAllocator(const internal::Allocator& allocator) : allocator_(allocator) {}

  uint8_t* allocate(size_t size) override {
    auto* block = static_cast<uint8_t*>(allocator_.allocate(kHeader + size, kHeader));
    store(kHeader + size, block);
    return block + kHeader;
  }

  void deallocate(uint8_t* memory, size_t /*size*/) override {
    allocator_.release(memory - kHeader, load<size_t>(memory - kHeader));
  }

 private:
  static constexpr size_t kHeader = 16;
  const internal::Allocator& allocator_;
};

class Writer {
 public:
  Writer(const Allocator& allocator, size_t expected_size)
      : allocator_(allocator), pool_(allocator), file_(expected_size, &allocator_) {}

  std::span<const uint8_t> write(const GraphParts& parts) {
    const auto declare = [&](const winnow_tensor_info& info) { return declaration(info); };
    const auto inputs = list(std::span(parts.inputs), declare);
    const auto constants = list(std::span(parts.constants), [&](const GraphParts::Constant& item) {
      return constant(item.name, *item.value);
    });
    const auto ops = list(std::span(parts.nodes), [&](const auto& node) { return op(node); });
    const auto outputs = list(std::span(parts.outputs), declare);
    const auto embed = [&](std::span<const uint8_t> bytes) { return subgraph(bytes); };
    const auto subgraphs = parts.subgraphs.empty() ? 0 : list(std::span(parts.subgraphs), embed);
    // The version follows from what has been written, so a later one takes a second root.
    const auto root = [&](uint32_t version) {
      return schema::CreateGraph(file_, version, inputs, constants, ops, outputs, subgraphs);
    };
    const Offset<schema::Graph> draft = root(1);
    const uint32_t version = needed_format(*flatbuffers::GetTemporaryPointer(file_, draft));
    schema::FinishGraphBuffer(file_, version == 1 ? draft : root(version));
    return {file_.GetBufferPointer(), file_.GetSize()};
  }

  std::span<const uint8_t> write(schema::Parameters tag,
                                 std::span<const winnow_attribute> attributes) {
    const Offset<void> table = built_in_table(attributes);
    file_.Finish(schema::CreateOp(file_, 0, tag, table));
    return {file_.GetBufferPointer(), file_.GetSize()};
  }

 private:
  // flatbuffers only asserts on a buffer past 2 GiB.
  void make_room(size_t size) const { check_graph_size(uint64_t{file_.GetSize()} + size); }

  template <class Item, class Write>
  auto list(std::span<const Item> items, const Write& write_item)
      -> Offset<flatbuffers::Vector<decltype(write_item(items[0]))>> {
    const std::span offsets = pool_.array<decltype(write_item(items[0]))>(items.size());
    std::ranges::transform(items, offsets.begin(), write_item);
    make_room(offsets.size_bytes());
    return file_.CreateVector(offsets.data(), offsets.size());
  }

  template <class Number>
  Offset<flatbuffers::Vector<Number>> numbers(const void* data, size_t count) {
    make_room(count * sizeof(Number));
    return file_.CreateVector(static_cast<const Number*>(data), count);
  }

  Offset<flatbuffers::String> text(std::string_view value) {
    make_room(value.size());
    return file_.CreateString(value.data(), value.size());
  }

  Offset<flatbuffers::Vector<Offset<flatbuffers::String>>> texts(const char* const* values,
                                                                 size_t count) {
    return list(std::span(values, count), [&](const char* value) { return text(value); });
  }

  // A file's offsets are relative, so its bytes can lie anywhere that keeps their alignment.
  Offset<schema::Graph> subgraph(std::span<const uint8_t> bytes) {
    constexpr size_t kAlignment = 16;
    make_room(bytes.size() + kAlignment);
    file_.PreAlign(bytes.size(), kAlignment);
    file_.PushBytes(bytes.data(), bytes.size());
    return file_.GetSize() - load<flatbuffers::uoffset_t>(bytes.data());
  }

  Offset<schema::Tensor> declaration(const winnow_tensor_info& info) {
    const auto rank = static_cast<size_t>(info.rank);
    const auto name = text(info.name);
    const auto shape = info.rank != WINNOW_UNKNOWN ? numbers<int64_t>(info.shape, rank) : 0;
    const auto labels = info.dimension_names != nullptr ? texts(info.dimension_names, rank) : 0;
    return schema::CreateTensor(file_, name, static_cast<schema::DType>(info.dtype), shape, labels,
                                info.optional != 0);
  }

  Offset<schema::Tensor> constant(const char* tensor_name, const winnow_tensor& value) {
    const auto size = static_cast<size_t>(checked_layout(value).byte_size());
    const auto name = tensor_name != nullptr ? text(tensor_name) : 0;
    const auto shape = numbers<int64_t>(value.shape, static_cast<size_t>(value.rank));
    file_.ForceVectorAlignment(size, 1, 16);
    const auto data = numbers<uint8_t>(value.data, size);
    return schema::CreateTensor(file_, name, static_cast<schema::DType>(value.dtype), shape, 0,
                                false, data);
  }

  // The part of an attribute that lies outside its table, or null.
  Offset<void> attribute_object(const winnow_attribute& attribute) {
    switch (attribute.kind) {
      case WINNOW_ATTRIBUTE_INTS:
        return numbers<int64_t>(attribute.data, attribute.count).Union();
      case WINNOW_ATTRIBUTE_FLOATS:
        return numbers<double>(attribute.data, attribute.count).Union();
      case WINNOW_ATTRIBUTE_TENSOR:
        return constant(nullptr, *static_cast<const winnow_tensor*>(attribute.data)).Union();
      default:
        return {};
    }
  }

  void add_field(flatbuffers::voffset_t field, const winnow_attribute& attribute,
                 Offset<void> object) {
    if (!object.IsNull()) return file_.AddOffset(field, object);
    if (attribute.kind == WINNOW_ATTRIBUTE_INT) return file_.AddElement(field, attribute.integer);
    if (attribute.kind == WINNOW_ATTRIBUTE_FLOAT) return file_.AddElement(field, attribute.real);
    // What is left is a bool or an enum value.
    if (attribute.kind != WINNOW_ATTRIBUTE_NONE) {
      file_.AddElement(field, static_cast<uint8_t>(attribute.integer));
    }
  }

  Offset<void> built_in_table(std::span<const winnow_attribute> attributes) {
    const std::span objects = pool_.array<Offset<void>>(attributes.size());
    for (size_t i = 0; i < attributes.size(); ++i) objects[i] = attribute_object(attributes[i]);
    const flatbuffers::uoffset_t start = file_.StartTable();
    for (flatbuffers::voffset_t id = 0; id < static_cast<flatbuffers::voffset_t>(attributes.size());
         ++id) {
      add_field(flatbuffers::FieldIndexToOffset(id), attributes[id], objects[id]);
    }
    return file_.EndTable(start);
  }

  Offset<schema::Attribute> custom_attribute(const winnow_attribute& attribute) {
    using Fields = schema::Attribute;
    static constexpr flatbuffers::voffset_t kFieldOfKind[] = {0,
                                                              Fields::VT_INTEGER,
                                                              Fields::VT_REAL,
                                                              Fields::VT_BOOLEAN,
                                                              Fields::VT_TEXT,
                                                              Fields::VT_INTEGERS,
                                                              Fields::VT_REALS,
                                                              Fields::VT_TENSOR};
    const auto name = text(attribute.name);
    const Offset<void> object = attribute.kind == WINNOW_ATTRIBUTE_STRING
                                    ? text(static_cast<const char*>(attribute.data)).Union()
                                    : attribute_object(attribute);
    const flatbuffers::uoffset_t start = file_.StartTable();
    file_.AddOffset(Fields::VT_NAME, name);
    add_field(kFieldOfKind[attribute.kind], attribute, object);
    return file_.EndTable(start);
  }

  Offset<void> custom_table(const char* type, std::span<const winnow_attribute> attributes) {
    const std::span given = pool_.array<winnow_attribute>(attributes.size());
    const auto end =
        std::copy_if(attributes.begin(), attributes.end(), given.begin(),
                     [](const auto& item) { return item.kind != WINNOW_ATTRIBUTE_NONE; });
    const auto name = text(type);
    const auto stored = list(std::span<const winnow_attribute>(given.begin(), end),
                             [&](const auto& item) { return custom_attribute(item); });
    return schema::CreateCustom(file_, name, stored).Union();
  }

  Offset<schema::Op> op(const GraphParts::Node& part) {
    const winnow_node& node = part.node;
    const std::span attributes(node.attributes, node.attribute_count);
    const auto name = *node.name != '\0' ? text(node.name) : 0;
    const Offset<void> table = part.tag == schema::Parameters::Custom
                                   ? custom_table(node.type, attributes)
                                   : built_in_table(attributes);
    const auto inputs = texts(node.inputs, node.input_count);
    const auto outputs = texts(node.outputs, node.output_count);
    return schema::CreateOp(file_, name, part.tag, table, inputs, outputs);
  }

  WriterAllocator allocator_;
  Pool pool_;
  flatbuffers::FlatBufferBuilder file_;
};

}  // namespace

Shared<Graph> write_graph(Environment& environment, const GraphParts& parts) {
  constexpr size_t kUsualStructure = 1024;
  Writer writer(environment.allocator(), kUsualStructure + parts.constant_bytes);
  return make_counted<Graph>(environment.allocator(), environment, writer.write(parts), false);
}

const schema::Op& write_op(schema::Parameters tag, std::span<const winnow_attribute> attributes,
                           Pool& pool, const Allocator& allocator) {
  constexpr size_t kUsualSize = 256;
  Writer writer(allocator, kUsualSize);
  const std::span bytes = writer.write(tag, attributes);
  return *flatbuffers::GetRoot<schema::Op>(pool.copy(bytes.data(), bytes.size()));
}

}  // namespace winnow::internal
