// What keeps a node out of a tail, and how to tell the user.
#pragma once

#include "graph_source.hpp"

namespace winnow::from_onnx {

// Why Winnow cannot run the node; empty if it can.
std::string obstacle_to(const Context& context, const GraphSource& source, const NodeOutline& node);

// Whoever names a cut vouches for its types. An automatic cut has only the model to go by.
std::string obstacle_or_doubt(const Context& context, const GraphSource& source,
                              const NodeOutline& node);

std::string label_of(const NodeOutline& node);

// Nodes under headings, for a message that stays short however many there are.
class NodeList {
 public:
  void add(const std::string& heading, const NodeOutline& node);
  std::size_t size() const { return size_; }
  // Such as "Conv: 'a', 'b', 'c' and 50 more".
  Names lines() const;

 private:
  struct Group {
    std::string labels;
    std::size_t size = 0;
  };

  std::map<std::string, Group> groups_;
  std::size_t size_ = 0;
};

}  // namespace winnow::from_onnx
