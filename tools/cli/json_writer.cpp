// flatbuffers' own text generator is not used because it rounds floats to a fixed number of
// decimals: it writes 1e-44 as 0.0.
#include "graph_json.hpp"
#include "schema_field.hpp"

namespace winnow::cli {
namespace {

// Gives each of a graph's fields a line, and each of its tensors and operators.
class JsonWriter {
 public:
  std::string write(const Record& graph) {
    write_record(graph, "\n");
    append("\n");
    return std::move(json_);
  }

 private:
  void append(std::string_view text) {
    json_ += text;
    if (json_.size() > kJsonSizeLimit) {
      throw Error(WINNOW_LIMIT_EXCEEDED, "the graph exceeds the limit of " +
                                             std::to_string(kJsonSizeLimit >> 20) +
                                             " MiB for JSON");
    }
  }

  // `margin` is a line break and the indentation of the line on which the record starts.
  void write_record(const Record& record, const std::string& margin) {
    const bool is_graph = record.type_name() == "Graph";
    const std::string inner = is_graph ? margin + "  " : "";
    append("{");
    std::string separator = inner;
    for (const Field& field : record.fields()) {
      append(separator);
      append('"' + std::string(field.name()) + "\": ");
      if (field.is_list()) {
        write_list(field, field.size() > 0 ? inner : "");
      } else {
        write_item(field, 0, "");
      }
      separator = is_graph ? "," + inner : ", ";
    }
    append(is_graph ? margin + "}" : "}");
  }

  // Without a margin, the list stays on one line.
  void write_list(const Field& field, const std::string& margin) {
    const std::string inner = margin.empty() ? "" : margin + "  ";
    const std::string separator = margin.empty() ? ", " : "," + inner;
    append("[" + inner);
    for (std::size_t i = 0; i < field.size(); ++i) {
      if (i > 0) append(separator);
      write_item(field, i, inner);
    }
    append(margin + "]");
  }

  void write_item(const Field& field, std::size_t index, const std::string& margin) {
    if (field.holds_records()) {
      write_record(field.record(index), margin);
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
