// flatbuffers' verifier is driven from the binary schema rather than by generated code. That is
// smaller, and leaves room for the checks that the generated code lacks.
#include "graph/verify.hpp"

#include <cstring>

#include "base/error.hpp"
#include "core/reflection.hpp"
#include "graph/format_version.hpp"

namespace winnow::internal {
namespace {

using flatbuffers::Table;
using flatbuffers::uoffset_t;

class Walk {
 public:
  explicit Walk(std::span<const uint8_t> bytes)
      : bytes_(bytes),
        verifier_(bytes.data(), bytes.size(), kMaxDepth, UINT32_MAX),
        budget_(kMostReuse * static_cast<int64_t>(bytes.size())) {}

  const schema::Graph& graph() {
    const uint8_t* root = follow(bytes_.data());
    const auto* graph = reinterpret_cast<const schema::Graph*>(root);
    // The version comes first, so that a newer file is not mistaken for a damaged one.
    const auto& table = *reinterpret_cast<const Table*>(root);
    check(table.VerifyTableStart(verifier_) && verifier_.EndTable());
    scalar<uint32_t>(table, schema::Graph::VT_FORMAT_VERSION);
    if (graph->format_version() > kNewestFormat) {
      fail(WINNOW_UNSUPPORTED, "the graph needs format version %u; this Winnow reads up to %u",
           graph->format_version(), kNewestFormat);
    }
    if (graph->format_version() == 0) fail(WINNOW_INVALID_GRAPH, "there is no format version 0");
    visit_table(root, *binary_schema().root_table());
    return *graph;
  }

 private:
  // Past the limit on subgraphs, so that a file which breaks that one is told so.
  static constexpr uoffset_t kMaxDepth = 64;
  // Many offsets may point at one large object, which would make loading quadratic.
  static constexpr int64_t kMostReuse = 16;

  void check(bool condition) const {
    if (condition) return;
    fail(WINNOW_INVALID_GRAPH, "the graph is damaged or cut short (%zu bytes; at '%s')",
         bytes_.size(), place_);
  }

  void spend(int64_t size) {
    budget_ -= size;
    if (budget_ >= 0) return;
    fail(WINNOW_LIMIT_EXCEEDED,
         "the graph refers to its own parts so often that it exceeds the limit of %" PRId64
         " times its size",
         kMostReuse);
  }

  const uint8_t* follow(const uint8_t* offset) {
    const size_t distance = verifier_.VerifyOffset(static_cast<size_t>(offset - bytes_.data()));
    check(distance != 0);
    return offset + distance;
  }

  template <class T>
  void scalar(const Table& table, flatbuffers::voffset_t field) {
    check(table.VerifyField<T>(verifier_, field, sizeof(T)));
  }

  void visit_table(const uint8_t* start, const reflection::Object& type) {
    const auto& table = *reinterpret_cast<const Table*>(start);
    check(table.VerifyTableStart(verifier_));
    spend(sizeof(uoffset_t));
    for (const reflection::Field* field : *type.fields()) {
      place_ = field->name()->c_str();
      visit_field(table, *field);
    }
    verifier_.EndTable();
  }

  void visit_field(const Table& table, const reflection::Field& field) {
    const reflection::Type& type = *field.type();
    switch (type.base_type()) {
      case reflection::Bool:
      case reflection::UType:
        return scalar<uint8_t>(table, field.offset());
      case reflection::UByte:
        member(table, field.offset(), type);
        return;
      case reflection::UInt:
        return scalar<uint32_t>(table, field.offset());
      case reflection::Long:
      case reflection::Double:
        return scalar<uint64_t>(table, field.offset());
      case reflection::Union:
        return visit_union(table, field);
      default:
        break;
    }
    const uint8_t* target = referenced(table, field);
    check(target != nullptr || !field.required());
    if (target != nullptr) visit_object(target, type.base_type(), type);
  }

  const uint8_t* referenced(const Table& table, const reflection::Field& field) {
    check(table.VerifyOffset(verifier_, field.offset()));
    return table.GetPointer<const uint8_t*>(field.offset());
  }

  const reflection::EnumVal& member(const Table& table, flatbuffers::voffset_t field,
                                    const reflection::Type& type) {
    scalar<uint8_t>(table, field);
    const uint8_t value = table.GetField<uint8_t>(field, 0);
    const reflection::EnumVal* found = find_member(enum_of(type), value);
    if (found == nullptr)
      fail(WINNOW_INVALID_GRAPH, "'%s' has the unknown value %d", place_, value);
    return *found;
  }

  void visit_union(const Table& table, const reflection::Field& field) {
    const auto tag_field = static_cast<flatbuffers::voffset_t>(field.offset() - sizeof(uint16_t));
    const reflection::EnumVal& tag = member(table, tag_field, *field.type());
    if (tag.value() == 0) fail(WINNOW_INVALID_GRAPH, "an op has no op_type");
    const uint8_t* target = referenced(table, field);
    if (target == nullptr) {
      fail(WINNOW_INVALID_GRAPH, "a %s op has no table of attributes ('op')", tag.name()->c_str());
    }
    visit_table(target, table_of(*tag.union_type()));
  }

  void visit_object(const uint8_t* start, reflection::BaseType kind, const reflection::Type& type) {
    if (kind == reflection::Obj) return visit_table(start, table_of(type));
    if (kind == reflection::Vector) return visit_vector(start, type);
    const auto* text = reinterpret_cast<const flatbuffers::String*>(start);
    check(verifier_.VerifyString(text));
    spend(text->size());
    if (std::strlen(text->c_str()) != text->size()) {
      fail(WINNOW_INVALID_GRAPH, "the text '%s' holds a null character", text->c_str());
    }
  }

  void visit_vector(const uint8_t* start, const reflection::Type& type) {
    const reflection::BaseType kind = type.element();
    const bool offsets = kind == reflection::String || kind == reflection::Obj;
    const size_t item_size = offsets ? sizeof(uoffset_t) : (kind == reflection::UByte ? 1 : 8);
    check(verifier_.VerifyVectorOrString(start, item_size));
    const size_t count = flatbuffers::ReadScalar<uoffset_t>(start);
    const uint8_t* items = start + sizeof(uoffset_t);
    check(count == 0 || reinterpret_cast<uintptr_t>(items) % item_size == 0);
    spend(static_cast<int64_t>(count * item_size));
    for (size_t i = 0; offsets && i < count; ++i) {
      visit_object(follow(items + i * item_size), kind, type);
    }
  }

  std::span<const uint8_t> bytes_;
  flatbuffers::Verifier verifier_;
  int64_t budget_;
  const char* place_ = "the root";
};

}  // namespace

const schema::Graph& verify_graph(std::span<const uint8_t> bytes) {
  constexpr size_t kHeaderSize = 8;
  if (bytes.size() < kHeaderSize || !schema::GraphBufferHasIdentifier(bytes.data())) {
    fail(WINNOW_INVALID_GRAPH,
         "these %zu bytes are not a Winnow graph: they lack the identifier %s", bytes.size(),
         schema::GraphIdentifier());
  }
  return Walk(bytes).graph();
}

}  // namespace winnow::internal
