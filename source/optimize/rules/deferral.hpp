// Which values only selections read, directly or through other such values. The rest are computed
// whole anyway, so a rewrite stops at them.
#pragma once

#include "optimize/rules/forms.hpp"

namespace winnow::internal::ir {

class Deferral {
 public:
  // For a node that can do without the whole of the input at `port`: the value that decides which
  // part it needs. Otherwise null.
  using Selector = const void* (*)(const Node& node, size_t port);

  // The graph is sorted. The result stays valid while it is rewritten, until it is sorted again.
  Deferral(const Graph& graph, Selector selector);

  // A value that a rewrite has added is deferred, since it is made from those that are.
  bool defers(const Value& value) const;

  // Whether deferring the value saves more work than a rewrite's own nodes cost.
  bool is_worthwhile(const Value& value) const;

 private:
  // Each selection computes its slices anew, so a value that many select from is computed whole.
  static constexpr size_t kMostSelections = 6;

  struct Readers {
    void add(const void* selection);

    bool need_all = false;
    size_t count = 0;
    std::array<const void*, kMostSelections> selections{};
    double work = 0;  // in elements, of the value and the deferred ones before it
  };

  void find_readers(const Graph& graph, Selector selector);
  Readers& readers(const Value& value) { return readers_[static_cast<size_t>(value.index)]; }

  Vector<Readers> readers_;
};

}  // namespace winnow::internal::ir
