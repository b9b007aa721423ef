#include "optimize/optimizer.hpp"

#include <numeric>

#include "graph/graph_export.hpp"
#include "optimize/passes.hpp"
#include "optimize/rules/forms.hpp"

namespace winnow::internal {
namespace {

using Pass = void (*)(ir::Graph&);

constexpr Pass kFirstPasses[] = {ir::fold_constants, ir::share_duplicates};
constexpr Pass kLayoutKeepingPasses[] = {ir::merge_extremes};
constexpr Pass kAllPasses[] = {
    ir::simplify_views,    ir::share_duplicates, ir::shorten_selections,
    ir::merge_extremes,    ir::fuse_kernels,     ir::hoist_slices,
    ir::compute_survivors, ir::select_on_input,  ir::tabulate_chains,
};

bool has_sum(const Graph& file) {
  return std::ranges::any_of(file.nodes(),
                             [](const auto& node) { return ir::is_summing(node.op->op_type()); }) ||
         std::ranges::any_of(file.subgraphs(),
                             [](const Owned<Graph>& inner) { return has_sum(*inner); });
}

// A subgraph takes its inputs as they lie, so any sum in it counts.
bool needs_layouts(const ir::Graph& graph, const ir::Node& node) {
  if (!node.traits().runs_subgraphs) return ir::rounds_by_layout(node);
  return std::ranges::any_of(subgraphs_of(*node.op), [&](int64_t index) {
    return has_sum(*graph.file().subgraphs()[static_cast<size_t>(index)]);
  });
}

void run_passes(std::span<const Pass> passes, ir::Graph& graph) {
  for (const Pass pass : passes) {
    pass(graph);
    graph.sort();
  }
}

}  // namespace

void optimize(ir::Graph& graph) {
  run_passes(kFirstPasses, graph);
  if (std::ranges::any_of(graph.nodes(),
                          [&](const ir::Node* node) { return needs_layouts(graph, *node); })) {
    run_passes(kLayoutKeepingPasses, graph);
  } else {
    run_passes(kAllPasses, graph);
  }
  graph.name_values();
}

Shared<Graph> optimized_file(const Graph& file, Environment& environment) {
  Vector<size_t> outputs(file.outputs().size(), environment.allocator());
  std::iota(outputs.begin(), outputs.end(), 0);
  ir::Graph graph(file, environment.registry(), outputs, environment.allocator());
  optimize(graph);
  Vector<Shared<Graph>> subgraphs(environment.allocator());
  for (const Owned<Graph>& subgraph : file.subgraphs()) {
    subgraphs.push_back(optimized_file(*subgraph, environment));
  }
  return ir::export_graph(graph, subgraphs, environment);
}

}  // namespace winnow::internal
