// Reading any table of a verified graph through the binary schema.
#pragma once

#include <flatbuffers/reflection.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "winnow/winnow.hpp"

namespace winnow::cli {

class Field;

struct Record {
  const reflection::Object* type;
  const flatbuffers::Table* table;

  static Record root(const Graph& graph);
  // The table's name in the schema, such as "TopK".
  std::string_view type_name() const;
  // Those that the file holds, in the schema's order.
  std::vector<Field> fields() const;
};

// A field that is present, seen as a list of items; one that is not a vector has a single item.
class Field {
 public:
  Field(const reflection::Field& field, Record owner) : field_(&field), owner_(owner) {}

  std::string_view name() const;
  bool is_list() const { return field_->type()->base_type() == reflection::Vector; }
  std::size_t size() const;
  bool holds_records() const;

  // Only if holds_records().
  Record record(std::size_t index = 0) const;
  // Otherwise: the item as JSON that flatbuffers' parser reads back exactly.
  std::string json(std::size_t index = 0) const;

 private:
  reflection::BaseType item_type() const;
  const std::uint8_t* item(std::size_t index) const;
  const std::uint8_t* target(std::size_t index) const;
  const reflection::Object* record_type() const;

  const reflection::Field* field_;
  Record owner_;
};

}  // namespace winnow::cli
