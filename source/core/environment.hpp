// The part of a context that graphs need too: its allocator and its operators.
#pragma once

#include "core/registry.hpp"
#include "platform/shared_library.hpp"

namespace winnow::internal {

class Environment : public Counted<Environment> {
 public:
  explicit Environment(const Allocator& allocator)
      : allocator_(allocator), libraries_(allocator_), registry_(allocator_) {}

  const Allocator& allocator() const { return allocator_; }
  const Registry& registry() const { return registry_; }
  Registry& registry() { return registry_; }

  // Keeps a plugin loaded for as long as its operators are registered.
  Vector<SharedLibrary>& libraries() { return libraries_; }

 private:
  Allocator allocator_;
  Vector<SharedLibrary> libraries_;
  Registry registry_;
};

}  // namespace winnow::internal
