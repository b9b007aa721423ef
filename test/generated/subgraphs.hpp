// The subgraphs that a generated If or Loop can name. reference/control.cpp knows what they do.
#pragma once

#include "winnow/winnow.hpp"

namespace winnow::test {

enum Subgraph : int64_t { kUnchanged, kTransposed, kLoopBody };

inline void add_subgraphs(const Context& context, Builder& builder) {
  builder.add_subgraph(Builder(context).add_input("x").add_output("x").build());
  builder.add_subgraph(
      Builder(context).add_input("x").add_node("Transpose", {"x"}, {"y"}).add_output("y").build());
  const int64_t last = 3;
  Builder body(context);
  body.add_input("i", WINNOW_INT64, {}).add_input("goes_on").add_input("x");
  body.add_constant("last", Tensor(&last, {})).add_node("Less", {"i", "last"}, {"more"});
  body.add_node("Transpose", {"x"}, {"y"}).add_output("more").add_output("y").add_output("i");
  builder.add_subgraph(body.build());
}

}  // namespace winnow::test
