// flatbuffers' own text generator is not used because it rounds floats to a fixed number of
// decimals: it writes 1e-44 as 0.0.
#include <stdexcept>

#include "graph_json.hpp"
#include "schema_field.hpp"

namespace winnow::cli {
namespace {

// Gives each of the graph's fields a line, and each of its tensors and operators.
class JsonWriter {
 public:
  std::string write(const Record& graph) {
    write_record(graph, /*is_root=*/true);
    append("\n");
    return std::move(json_);
  }

 private:
  void append(std::string_view text) {
    json_ += text;
    if (json_.size() > kJsonSizeLimit) {
      throw std::runtime_error("the graph exceeds the limit of " +
                               std::to_string(kJsonSizeLimit >> 20) + " MiB for JSON");
    }
  }

  void write_record(const Record& record, bool is_root) {
    append("{");
    std::string_view separator = is_root ? "\n  " : "";
    for (const Field& field : record.fields()) {
      append(separator);
      append('"' + std::string(field.name()) + "\": ");
      if (field.is_list()) {
        write_list(field, /*one_per_line=*/is_root && field.size() > 0);
      } else {
        write_item(field, 0);
      }
      separator = is_root ? ",\n  " : ", ";
    }
    append(is_root ? "\n}" : "}");
  }

  void write_list(const Field& field, bool one_per_line) {
    append(one_per_line ? "[\n    " : "[");
    for (std::size_t i = 0; i < field.size(); ++i) {
      if (i > 0) append(one_per_line ? ",\n    " : ", ");
      write_item(field, i);
    }
    append(one_per_line ? "\n  ]" : "]");
  }

  void write_item(const Field& field, std::size_t index) {
    if (field.holds_records()) {
      write_record(field.record(index), /*is_root=*/false);
    } else {
      append(field.json(index));
    }
  }

  std::string json_;
};

}  // namespace

std::string format_graph_json(const Graph& graph) {
  return JsonWriter().write(Record::root(graph));
}

}  // namespace winnow::cli
