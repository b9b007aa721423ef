// Tells a layer with learned weights from a product that decodes an output.
#pragma once

#include "graph_source.hpp"

namespace winnow::from_onnx {

// A product is a learned layer if an operand is made of constants alone, of which one looks
// learned. Those that people write down are small, and are either one rising or falling line, as
// the bins of a distribution are, or floats in steps of a half, as in a change of box format.
class LearnedLayers {
 public:
  // `outer` is that of the graph around a subgraph.
  LearnedLayers(const Context& context, const GraphSource& source,
                const LearnedLayers* outer = nullptr);

  // An If or a Loop counts if it holds such a layer. Winnow must be able to run the node.
  bool contains(const NodeOutline& node) const;

 private:
  bool looks_learned(const std::string& stored) const;

  const Context& context_;
  const GraphSource& source_;
  // For each tensor that is made of constants alone, whether one of them looks learned.
  std::map<std::string, bool> constants_;
};

}  // namespace winnow::from_onnx
