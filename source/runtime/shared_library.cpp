#include "runtime/shared_library.hpp"

#include "base/error.hpp"

#if WINNOW_WITH_DLOPEN
#include <dlfcn.h>
#endif

namespace winnow::internal {

#if WINNOW_WITH_DLOPEN

SharedLibrary::SharedLibrary(const char* path) {
  // dlopen takes an empty path for the host program itself.
  if (*path == '\0') fail(WINNOW_PLUGIN_ERROR, "the plugin's path is empty");
  handle_.reset(dlopen(path, RTLD_NOW | RTLD_LOCAL));
  if (handle_ == nullptr) {
    fail(WINNOW_PLUGIN_ERROR, "cannot load the plugin '%s': %s", path, dlerror());
  }
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_.get(), symbol); }

void SharedLibrary::Closer::operator()(void* handle) const { dlclose(handle); }

#else

SharedLibrary::SharedLibrary(const char* path) {
  fail(WINNOW_UNSUPPORTED,
       "cannot load the plugin '%s': this build has no dlopen; link the plugin and call its "
       "winnow_plugin_init",
       path);
}

void* SharedLibrary::find(const char* /*symbol*/) const { return nullptr; }

void SharedLibrary::Closer::operator()(void* /*handle*/) const {}

#endif

}  // namespace winnow::internal
