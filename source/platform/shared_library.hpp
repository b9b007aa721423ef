// A library loaded at run time.
#pragma once

#include <memory>

namespace winnow::internal {

class SharedLibrary {
 public:
  // False in a build without dlopen, where `open` always fails.
  static bool is_supported();

  // Returns null, or else the system's reason for failing. `path` is not empty.
  const char* open(const char* path);

  // Null if there is no such symbol.
  void* find(const char* symbol) const;

 private:
  struct Closer {
    void operator()(void* handle) const;
  };
  std::unique_ptr<void, Closer> handle_;
};

}  // namespace winnow::internal
