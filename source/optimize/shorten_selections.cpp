// Where only the first results of a Sort, a TopK or a NonMaxSuppression are read, it stops there.
#include "core/stored_tensor.hpp"
#include "optimize/passes.hpp"
#include "optimize/rules/emit.hpp"

namespace winnow::internal::ir {
namespace {

constexpr int64_t kAll = INT64_MAX;

// Entry `index` of a Slice's list, which may be an attribute or a constant. Nothing if it is
// neither.
std::optional<int64_t> entry(const Node& slice, size_t port,
                             const flatbuffers::Vector<int64_t>* attribute, int64_t index) {
  const Value* input = slice.input(port);
  if (input == nullptr) {
    if (index >= std::ssize(span_of(attribute))) return std::nullopt;
    return attribute->Get(static_cast<uint32_t>(index));
  }
  if (!input->is_constant || is_float(input->dtype) || index >= input->shape.count())
    return std::nullopt;
  return load_integer(input->dtype, input->tensor().element(index));
}

// How many leading entries along `axis` a Slice can read, whatever the length of the axis.
int64_t reach_of_slice(const Node& slice, int rank, int axis) {
  const schema::Slice& given = *slice.op->op_as_Slice();
  const bool names_axes = slice.input(3) != nullptr || given.axes() != nullptr;
  const bool has_steps = slice.input(4) != nullptr || given.steps() != nullptr;
  for (int i = 0; i < rank; ++i) {
    const std::optional<int64_t> named = names_axes ? entry(slice, 3, given.axes(), i) : i;
    if (!named) return kAll;
    if (*named != axis && *named != axis - rank) continue;
    const int64_t start = entry(slice, 1, given.starts(), i).value_or(-1);
    const int64_t end = entry(slice, 2, given.ends(), i).value_or(-1);
    const int64_t step = has_steps ? entry(slice, 4, given.steps(), i).value_or(-1) : 1;
    return start >= 0 && end >= 0 && step > 0 ? end : kAll;
  }
  return kAll;
}

// Whether the node keeps axis 0 of a matrix or a list as it is, and works on each entry of it
// alone.
bool keeps_rows(const Node& node, const Value& rows) {
  if (node.inputs[0] != &rows || !node.output()->has_rank || node.output()->rank() == 0)
    return false;
  if (const auto* gather = node.op->op_as_Gather()) {
    return rows.rank() == 2 && (gather->axis() == 1 || gather->axis() == -1) &&
           node.inputs[1] != &rows;
  }
  const bool is_column = rows.rank() == 2 && rows.shape[1] == 1;
  if (const auto* squeeze = node.op->op_as_Squeeze()) {
    return is_column && node.output()->rank() == 1 && entry(node, 1, squeeze->axes(), 0) == 1;
  }
  if (const auto* slice = node.op->op_as_Slice()) {
    return entry(node, 3, slice->axes(), 0) == 1 && !entry(node, 3, slice->axes(), 1);
  }
  return node.tag() == Tag::Cast;
}

// The most leading entries along `axis` that anything reads.
int64_t reach_of(const Value& value, int axis, int depth = 0) {
  if (value.index < 0) return 0;
  if (value.is_output || !value.has_rank || depth > 4) return kAll;
  int64_t reach = 0;
  for (const Node* reader : value.consumers) {
    const bool is_data =
        std::ranges::count(reader->inputs, &value) == 1 && reader->inputs[0] == &value;
    int64_t own =
        is_data && reader->tag() == Tag::Slice ? reach_of_slice(*reader, value.rank(), axis) : kAll;
    if (own == kAll && is_data && axis == 0 && !value.is_static() && keeps_rows(*reader, value)) {
      own = reach_of(*reader->outputs[0], 0, depth + 1);
    }
    reach = std::max(reach, own);
    if (reach == kAll) break;
  }
  return reach;
}

// The readers are Slices, whose results stay the same. The shorter values are not equal to the old
// ones, so those are not replaced: each reader is.
void shorten_ranking(Graph& graph, const Node& node, int64_t signed_axis, bool largest,
                     schema::NanRule nan, schema::IndexType index_type) {
  Value* x = node.input(0);
  if (!node.is_checked || x->rank() == 0) return;
  const int axis = from_start(signed_axis, x->rank());
  const int64_t k = std::max(reach_of(*node.outputs[0], axis), reach_of(*node.outputs[1], axis));
  if (k > node.outputs[0]->shape[axis] / 2) return;
  const Node& shorter = graph.add(
      "TopK", {x},
      {winnow_int("k", k), winnow_int("axis", axis), winnow_bool("largest", largest ? 1 : 0),
       winnow_string("nan", schema::EnumNameNanRule(nan)),
       winnow_string("index_type", schema::EnumNameIndexType(index_type))});
  for (size_t port = 0; port < 2; ++port) {
    for (const Node* reader : node.outputs[port]->consumers) {
      graph.replace(reader->output(),
                    with_input(graph, *reader->outputs[0], 0, shorter.output(port)));
    }
  }
}

// The first n rows hold at most n boxes of any class, so they are the same under that limit. The
// node is withdrawn, so it gains no reader of the other rows, and the shorter result may stand for
// the whole.
void shorten_suppression(Graph& graph, const Node& node) {
  const int64_t reach = reach_of(*node.outputs[0], 0);
  const Value* given = node.input(2);
  if (reach == kAll || (given != nullptr && (!scalar_of(given) || is_float(given->dtype)))) return;
  const int64_t most = given != nullptr
                           ? load_integer(given->dtype, given->data)
                           : node.op->op_as_NonMaxSuppression()->max_output().value_or(kAll);
  if (most <= reach) return;
  Vector<Value*> inputs(node.inputs.begin(), node.inputs.end(), graph.allocator());
  inputs.resize(std::max<size_t>(inputs.size(), 3));
  inputs[2] = graph.constant(dense_tensor(&reach, WINNOW_INT64, {}));
  graph.replace(node.output(), graph.add_like(node, inputs).output());
}

}  // namespace

void shorten_selections(Graph& graph) {
  const bool has_top_k = graph.has_operators({"TopK"});
  for (Node* node : graph.nodes()) node->is_withdrawn = node->tag() == Tag::NonMaxSuppression;
  for (const Node* node : graph.nodes()) {
    graph.work_for(*node);
    if (const auto* sort = node->op->op_as_Sort(); sort != nullptr && has_top_k) {
      shorten_ranking(graph, *node, sort->axis(), sort->descending(), schema::NanRule::propagate,
                      sort->index_type());
    }
    if (const auto* top_k = node->op->op_as_TopK(); top_k != nullptr && top_k->sorted()) {
      shorten_ranking(graph, *node, top_k->axis(), top_k->largest(), top_k->nan(),
                      top_k->index_type());
    }
    if (node->tag() == Tag::NonMaxSuppression) shorten_suppression(graph, *node);
  }
}

}  // namespace winnow::internal::ir
