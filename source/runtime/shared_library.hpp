// A library loaded with dlopen.
#pragma once

#include <memory>

namespace winnow::internal {

class SharedLibrary {
 public:
  // Fails with WINNOW_PLUGIN_ERROR, or with WINNOW_UNSUPPORTED in a build without dlopen.
  explicit SharedLibrary(const char* path);

  // Null if there is no such symbol.
  void* find(const char* symbol) const;

 private:
  struct Closer {
    void operator()(void* handle) const;
  };
  std::unique_ptr<void, Closer> handle_;
};

}  // namespace winnow::internal
