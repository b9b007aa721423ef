// Explains JSON that FlatBuffers' parser has refused. Of a value that doesn't fit its field, the
// parser names neither the field nor what it takes, and it often gives the line of a later bracket.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace flatbuffers {
struct StructDef;
}

namespace winnow::cli {

struct JsonFault {
  std::size_t line;
  std::string message;
};

// The first field that is unknown, or whose value doesn't fit it. The search ends without a result
// at bad syntax, which the parser explains well.
std::optional<JsonFault> find_json_fault(std::string_view json, const flatbuffers::StructDef& root);

}  // namespace winnow::cli
