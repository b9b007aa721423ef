// Reading an op's attributes back from a file.
#include "core/attributes.hpp"
#include "core/stored_tensor.hpp"

namespace winnow::internal {
namespace {

winnow_attribute tensor_attribute(const char* name, const schema::Tensor& stored, Pool& pool) {
  const Tensor tensor = read_constant(stored, pool);
  const winnow_tensor view{tensor.data, tensor.dtype, tensor.rank(),
                           span_of(stored.shape()).data()};
  return winnow_tensor_value(name, pool.copy(&view, 1));
}

winnow_attribute custom_attribute(const schema::Attribute& stored, Pool& pool) {
  const char* name = stored.name()->c_str();
  if (stored.integer()) return winnow_int(name, *stored.integer());
  if (stored.real()) return winnow_float(name, *stored.real());
  if (stored.boolean()) return winnow_bool(name, *stored.boolean() ? 1 : 0);
  if (stored.text() != nullptr) return winnow_string(name, stored.text()->c_str());
  if (const auto* list = stored.integers()) return winnow_ints(name, list->data(), list->size());
  if (const auto* list = stored.reals()) return winnow_floats(name, list->data(), list->size());
  if (stored.tensor() == nullptr) reject("attribute %s has no value", name);
  return tensor_attribute(name, *stored.tensor(), pool);
}

// The table has the field.
winnow_attribute built_in_attribute(const flatbuffers::Table& table, flatbuffers::voffset_t field,
                                    const winnow_attribute_info& declared, Pool& pool) {
  const char* name = declared.name;
  switch (declared.kind) {
    case WINNOW_ATTRIBUTE_INT:
      return winnow_int(name, table.GetField<int64_t>(field, 0));
    case WINNOW_ATTRIBUTE_FLOAT:
      return winnow_float(name, table.GetField<double>(field, 0));
    case WINNOW_ATTRIBUTE_BOOL:
      return winnow_bool(name, table.GetField<uint8_t>(field, 0));
    case WINNOW_ATTRIBUTE_STRING: {
      const uint8_t choice = table.GetField<uint8_t>(field, 0);
      return {name, declared.kind, choice, 0, declared.choices[choice]};
    }
    case WINNOW_ATTRIBUTE_TENSOR:
      return tensor_attribute(name, *table.GetPointer<const schema::Tensor*>(field), pool);
    default: {
      const auto& list = *table.GetPointer<const flatbuffers::Vector<int64_t>*>(field);
      return {name, declared.kind, 0, 0, list.data(), list.size()};
    }
  }
}

bool is_default(const winnow_attribute& value, const winnow_attribute& fallback) {
  return value.kind == fallback.kind && value.kind <= WINNOW_ATTRIBUTE_STRING &&
         value.integer == fallback.integer &&
         load<uint64_t>(&value.real) == load<uint64_t>(&fallback.real);
}

}  // namespace

std::span<winnow_attribute> read_attributes(const schema::Op& stored, const winnow_op_info& op,
                                            Pool& pool) {
  if (const schema::Custom* custom = stored.op_as_Custom()) {
    const auto* list = custom->attributes();
    const std::span given = pool.array<winnow_attribute>(list != nullptr ? list->size() : 0);
    for (uint32_t i = 0; i < given.size(); ++i) given[i] = custom_attribute(*list->Get(i), pool);
    return resolve_attributes(op, given, pool);
  }
  const auto& table = *static_cast<const flatbuffers::Table*>(stored.op());
  const std::span attributes = pool.array<winnow_attribute>(op.attribute_count);
  for (size_t id = 0; id < attributes.size(); ++id) {
    const winnow_attribute_info& declared = op.attributes[id];
    const auto field = flatbuffers::FieldIndexToOffset(static_cast<flatbuffers::voffset_t>(id));
    if (table.CheckField(field)) attributes[id] = built_in_attribute(table, field, declared, pool);
    if (!table.CheckField(field) || is_default(attributes[id], declared.default_value)) {
      attributes[id] = {declared.name};
    }
  }
  return attributes;
}

}  // namespace winnow::internal
