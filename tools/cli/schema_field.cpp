#include "schema_field.hpp"

#include <flatbuffers/util.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "number_text.hpp"

namespace winnow::cli {
namespace {

alignas(16) constexpr std::uint8_t kBinarySchema[] = {
#include "winnow_schema.inc"
};

const reflection::Schema& schema() { return *reflection::GetSchema(kBinarySchema); }

// Null if the type is not an enum, or has no such value.
const reflection::EnumVal* find_enum_value(const reflection::Type& type, std::int64_t value) {
  if (type.index() < 0) return nullptr;
  return schema().enums()->Get(type.index())->values()->LookupByKey(value);
}

std::string string_json(const flatbuffers::String& text) {
  std::string json;
  if (!flatbuffers::EscapeString(text.c_str(), text.size(), &json, /*allow_non_utf8=*/false,
                                 /*natural_utf8=*/true)) {
    throw std::runtime_error("the graph's text '" + text.str() + "' is not UTF-8");
  }
  return json;
}

// JSON has no literal for NaN or infinity, but the parser takes any scalar in quotes. Other
// readers take "-0" for an integer, and would lose its sign.
std::string real_json(double value) {
  const std::string text = format_number(value);
  if (!std::isfinite(value)) return '"' + text + '"';
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

}  // namespace

Record Record::root(const Graph& graph) {
  const auto* bytes = static_cast<const std::uint8_t*>(graph.info().bytes);
  return {schema().root_table(), flatbuffers::GetAnyRoot(bytes)};
}

std::string_view Record::type_name() const {
  const std::string_view name = type->name()->c_str();
  return name.substr(name.rfind('.') + 1);
}

std::vector<Field> Record::fields() const {
  std::vector<const reflection::Field*> declared;
  for (const reflection::Field* field : *type->fields()) declared.push_back(field);
  std::sort(declared.begin(), declared.end(), [](auto* a, auto* b) { return a->id() < b->id(); });
  std::vector<Field> present;
  for (const reflection::Field* field : declared) {
    // The verifier does not look at a deprecated field, so it is not safe to read.
    if (!field->deprecated() && table->CheckField(field->offset()))
      present.emplace_back(*field, *this);
  }
  return present;
}

std::string_view Field::name() const { return field_->name()->c_str(); }

std::size_t Field::size() const {
  return is_list() ? flatbuffers::GetFieldAnyV(*owner_.table, *field_)->size() : 1;
}

bool Field::holds_records() const {
  return item_type() == reflection::Obj || item_type() == reflection::Union;
}

Record Field::record(std::size_t index) const {
  return {record_type(), reinterpret_cast<const flatbuffers::Table*>(target(index))};
}

std::string Field::json(std::size_t index) const {
  const reflection::BaseType type = item_type();
  if (type == reflection::String) {
    return string_json(*reinterpret_cast<const flatbuffers::String*>(target(index)));
  }
  // A verified vector is aligned only for its length, so an item is copied before it is read.
  alignas(8) std::uint8_t scalar[8] = {};
  std::copy_n(item(index), flatbuffers::GetTypeSize(type), scalar);
  if (flatbuffers::IsFloat(type)) return real_json(flatbuffers::GetAnyValueF(type, scalar));
  const std::int64_t value = flatbuffers::GetAnyValueI(type, scalar);
  if (type == reflection::Bool) return value != 0 ? "true" : "false";
  if (type == reflection::ULong) return format_number(static_cast<std::uint64_t>(value));
  const reflection::EnumVal* named = find_enum_value(*field_->type(), value);
  return named != nullptr ? string_json(*named->name()) : format_number(value);
}

reflection::BaseType Field::item_type() const {
  return is_list() ? field_->type()->element() : field_->type()->base_type();
}

const std::uint8_t* Field::item(std::size_t index) const {
  if (!is_list()) return owner_.table->GetAddressOf(field_->offset());
  return flatbuffers::GetFieldAnyV(*owner_.table, *field_)->Data() +
         index * flatbuffers::GetTypeSize(item_type());
}

const std::uint8_t* Field::target(std::size_t index) const {
  return item(index) + flatbuffers::ReadScalar<flatbuffers::uoffset_t>(item(index));
}

const reflection::Object* Field::record_type() const {
  const reflection::Type* type = field_->type();
  if (item_type() == reflection::Union) {
    // A union's tag is the field before it.
    const auto tag_offset = field_->offset() - sizeof(flatbuffers::voffset_t);
    const auto tag =
        owner_.table->GetField<std::uint8_t>(static_cast<flatbuffers::voffset_t>(tag_offset), 0);
    const reflection::EnumVal* member = find_enum_value(*type, tag);
    if (tag == 0 || member == nullptr)
      throw std::runtime_error("the graph has an unknown operator");
    type = member->union_type();
  }
  return schema().objects()->Get(type->index());
}

}  // namespace winnow::cli
