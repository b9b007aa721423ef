#include "optimize/optimizer.hpp"

#include <numeric>

#include "graph/graph_export.hpp"
#include "optimize/passes.hpp"

namespace winnow::internal {
namespace {

constexpr void (*kPasses[])(ir::Graph&) = {
    ir::fold_constants,   ir::share_duplicates,   ir::simplify_views,
    ir::share_duplicates, ir::shorten_selections, ir::merge_extremes,
    ir::hoist_slices,     ir::compute_survivors,  ir::select_on_input,
};

}  // namespace

void optimize(ir::Graph& graph) {
  for (const auto pass : kPasses) {
    pass(graph);
    graph.sort();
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
