// Chooses the tail, checks all of it, and builds it.
#include "importer.hpp"

#include <algorithm>

#include "assembly.hpp"
#include "learned_layers.hpp"
#include "model/model_file.hpp"
#include "obstacles.hpp"

namespace winnow::from_onnx {
namespace {

// Why a node stays out of the tail; empty if nothing keeps it out.
using Judge = std::function<std::string(const NodeOutline&)>;

// Lists every node of `nodes` for which `judge` gives a reason, by operator and reason.
void check_nodes(const Outline& model, const Judge& judge, const std::vector<std::size_t>& nodes,
                 const std::string& advice) {
  NodeList list;
  for (const std::size_t index : nodes) {
    const NodeOutline& node = model.nodes[index];
    const std::string obstacle = judge(node);
    if (!obstacle.empty()) list.add(node.type + " (" + obstacle + ")", node);
  }
  if (list.size() == 0) return;
  std::string message =
      std::to_string(list.size()) + (list.size() == 1 ? " node is" : " nodes are");
  message += " not supported. ";
  for (const std::string& line : list.lines()) message += line + ". ";
  throw Error(WINNOW_UNSUPPORTED, message + advice);
}

// Such as "TopK" or "NonZero in If"; empty if the node selects nothing.
std::string selection_in(const NodeOutline& node) {
  for (const std::string type : {"NonMaxSuppression", "TopK", "ArgMax", "ArgMin", "Hardmax",
                                 "Unique", "NonZero", "Compress"}) {
    if (node.type == type) return type;
    if (node.inner_types.contains(type)) return type + " in " + node.type;
  }
  return "";
}

Names selections_in(const Outline& model, const Part& head, const Judge& judge) {
  const auto blockers =
      blockers_in(model, head, [&](const NodeOutline& node) { return judge(node).empty(); });
  NodeList list;
  for (const std::size_t index : head.nodes) {
    std::string heading = selection_in(model.nodes[index]);
    if (heading.empty()) continue;
    if (blockers.contains(index)) {
      const NodeOutline& blocker = model.nodes[blockers.at(index)];
      if (blockers.at(index) != index)
        heading += ", before " + blocker.type + " " + label_of(blocker);
      heading += " (" + judge(blocker) + ")";
    } else {
      heading += " (the cut comes after it)";
    }
    list.add(heading, model.nodes[index]);
  }
  return list.lines();
}

Names split_names(const Outline& model, const Names& lists) {
  Names names;
  for (const std::string& list : lists) {
    const bool is_one_name = model.producers.contains(list) || model.is_input(list);
    for (std::size_t start = 0; start <= list.size();) {
      const std::size_t end =
          is_one_name ? list.size() : std::min(list.find(',', start), list.size());
      names.push_back(list.substr(start, end - start));
      start = end + 1;
    }
  }
  return names;
}

struct Choice {
  Cut cut;
  Names selections_left;
};

Choice named_cut(const Context& context, const ModelFile& file, const Names& from) {
  const Outline& model = file.graph().outline();
  const Cut cut = cut_at(model, split_names(model, from));
  file.check_limits(cut.tail);
  check_nodes(
      model, [&](const NodeOutline& node) { return obstacle_to(context, file.graph(), node); },
      cut.tail.nodes, "'winnow convert --from auto' takes the longest tail without them");
  return {cut, selections_in(model, cut.head, [](const NodeOutline&) { return ""; })};
}

Choice automatic_cut(const Context& context, const ModelFile& file) {
  const Outline& model = file.graph().outline();
  const LearnedLayers learned(context, file.graph());
  std::map<std::size_t, std::string> verdicts;
  const Judge judge = [&](const NodeOutline& node) {
    const auto [entry, is_new] = verdicts.try_emplace(node.position);
    std::string& verdict = entry->second;
    if (is_new) verdict = obstacle_or_doubt(context, file.graph(), node);
    if (is_new && verdict.empty() && learned.contains(node)) verdict = "it has learned weights";
    return verdict;
  };
  const Cut cut = longest_cut(model, [&](const NodeOutline& node) { return judge(node).empty(); });
  if (cut.tail.outputs.empty()) {
    const std::string reason = "Winnow can run no tail of this model";
    check_nodes(model, judge, cut.head.nodes, reason);
    throw Error(WINNOW_UNSUPPORTED, reason);
  }
  file.check_limits(cut.tail);
  return {cut, selections_in(model, cut.head, judge)};
}

}  // namespace

Import import_model(const Context& context, std::span<const std::byte> bytes,
                    const ImportOptions& options) {
  const ModelFile file(bytes, options.folder, options.longest_tail || !options.from.empty());
  const auto [cut, selections_left] =
      options.longest_tail ? automatic_cut(context, file) : named_cut(context, file, options.from);
  Import result{assemble(context, file.graph(), cut.tail), cut.tail.nodes.size(),
                cut.head.nodes.size(), cut.shared_count};
  result.outputs_left.assign(
      cut.head.outputs.begin() + static_cast<std::ptrdiff_t>(cut.shared_count),
      cut.head.outputs.end());
  result.selections_left = selections_left;
  result.data_files = file.data_files();
  if (options.head_data_name.empty()) return result;
  if (cut.head.outputs.empty()) {
    throw Error(WINNOW_INVALID_ARGUMENT,
                "the tail is the whole model, so there is no head; leave out --from and --head, "
                "as in 'winnow convert MODEL.onnx TAIL.wnn'");
  }
  result.head = file.head(cut.head, options.head_data_name);
  return result;
}

}  // namespace winnow::from_onnx
