#include "core/reflection.hpp"

namespace winnow::internal {
namespace {

alignas(16) constexpr unsigned char kBinarySchema[] = {
#include "winnow_schema.inc"
};

template <class Documented>
const char* summary_of(const Documented& item) {
  const auto* lines = item.documentation();
  if (lines == nullptr || lines->size() == 0) return "";
  const char* text = lines->Get(0)->c_str();
  return *text == ' ' ? text + 1 : text;
}

int32_t kind_of(const reflection::Type& type) {
  switch (type.base_type()) {
    case reflection::Bool:
      return WINNOW_ATTRIBUTE_BOOL;
    case reflection::UByte:
      return WINNOW_ATTRIBUTE_STRING;
    case reflection::Double:
      return WINNOW_ATTRIBUTE_FLOAT;
    case reflection::Vector:
      return type.element() == reflection::Long ? WINNOW_ATTRIBUTE_INTS : WINNOW_ATTRIBUTE_FLOATS;
    case reflection::Obj:
      return WINNOW_ATTRIBUTE_TENSOR;
    default:
      return WINNOW_ATTRIBUTE_INT;
  }
}

winnow_attribute_info reflect_attribute(const reflection::Field& field, Pool& pool) {
  winnow_attribute_info info{field.name()->c_str(), summary_of(field), kind_of(*field.type())};
  winnow_attribute& fallback = info.default_value;
  fallback.name = info.name;
  if (!field.optional()) fallback.kind = info.kind;
  if (info.kind != WINNOW_ATTRIBUTE_STRING) {
    fallback.integer = field.default_integer();
    fallback.real = field.default_real();
    return info;
  }
  const auto& members = *enum_of(*field.type()).values();
  const std::span choices = pool.array<const char*>(members.size());
  for (const reflection::EnumVal* member : members) {
    choices[static_cast<size_t>(member->value())] = member->name()->c_str();
  }
  info.choices = choices.data();
  info.choice_count = choices.size();
  if (!field.optional()) fallback.data = choices[static_cast<size_t>(field.default_integer())];
  return info;
}

}  // namespace

const reflection::Schema& binary_schema() { return *reflection::GetSchema(kBinarySchema); }

const reflection::Object& table_of(const reflection::Type& type) {
  return *binary_schema().objects()->Get(static_cast<uint32_t>(type.index()));
}

const reflection::Enum& enum_of(const reflection::Type& type) {
  return *binary_schema().enums()->Get(static_cast<uint32_t>(type.index()));
}

// The schema numbers every enum from 0 without gaps.
const reflection::EnumVal* find_member(const reflection::Enum& type, int64_t value) {
  if (value < 0 || value >= type.values()->size()) return nullptr;
  return type.values()->Get(static_cast<uint32_t>(value));
}

const reflection::EnumVal* find_operator(schema::Parameters tag) {
  return find_member(*binary_schema().enums()->LookupByKey("winnow.schema.Parameters"),
                     static_cast<int64_t>(tag));
}

winnow_op_info reflect_operator(schema::Parameters tag, Pool& pool) {
  const reflection::EnumVal& member = *find_operator(tag);
  const reflection::Object& table = table_of(*member.union_type());
  const std::span attributes = pool.array<winnow_attribute_info>(table.fields()->size());
  for (const reflection::Field* field : *table.fields()) {
    attributes[field->id()] = reflect_attribute(*field, pool);
  }
  winnow_op_info info{sizeof(info), member.name()->c_str(), summary_of(table)};
  info.attributes = attributes.data();
  info.attribute_count = attributes.size();
  return info;
}

}  // namespace winnow::internal
