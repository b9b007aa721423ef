// The binary schema, which makes names, defaults and enum values available at run time.
#pragma once

#include <flatbuffers/reflection_generated.h>

#include "base/memory.hpp"
#include "winnow_generated.h"

namespace winnow::internal {

const reflection::Schema& binary_schema();

// The table or enum that a field's type refers to.
const reflection::Object& table_of(const reflection::Type& type);
const reflection::Enum& enum_of(const reflection::Type& type);

// The member of an enum or union with this value, or null.
const reflection::EnumVal* find_member(const reflection::Enum& type, int64_t value);

// An operator's member of the union Parameters, or null for a tag that the schema lacks.
const reflection::EnumVal* find_operator(schema::Parameters tag);

// An operator's name, summary and attributes, without its ports. Attribute i is the field with id
// i, and an enum's choice j has the value j.
winnow_op_info reflect_operator(schema::Parameters tag, Pool& pool);

}  // namespace winnow::internal
