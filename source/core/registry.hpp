// The operators that a context offers.
#pragma once

#include <string_view>

#include "core/creator.hpp"

namespace winnow::internal {

// The name of an op's operator, built in or custom.
const char* type_of(const schema::Op& op);

class Registry {
 public:
  explicit Registry(const Allocator& allocator) : pool_(allocator), creators_(allocator) {}

  void add(const BuiltIn& built_in);
  // Fails if the name is taken.
  void add(Owned<Creator> creator);
  // Forgets all but the first `count` operators.
  void truncate(size_t count) { creators_.resize(count); }

  size_t size() const { return creators_.size(); }
  const Creator& at(size_t index) const { return *creators_[index]; }

  const Creator* find(std::string_view type) const;
  // These fail with WINNOW_UNSUPPORTED if there is none.
  const Creator& require(const char* type) const;
  const Creator& require(const schema::Op& op) const;

 private:
  Pool pool_;
  Vector<Owned<Creator>> creators_;
};

}  // namespace winnow::internal
