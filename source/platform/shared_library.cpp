#include "platform/shared_library.hpp"

#if WINNOW_WITH_DLOPEN
#include <dlfcn.h>
#endif

namespace winnow::internal {

bool SharedLibrary::is_supported() { return WINNOW_WITH_DLOPEN != 0; }

#if WINNOW_WITH_DLOPEN

const char* SharedLibrary::open(const char* path) {
  handle_.reset(dlopen(path, RTLD_NOW | RTLD_LOCAL));
  return handle_ == nullptr ? dlerror() : nullptr;
}

void* SharedLibrary::find(const char* symbol) const { return dlsym(handle_.get(), symbol); }

void SharedLibrary::Closer::operator()(void* handle) const { dlclose(handle); }

#else

const char* SharedLibrary::open(const char* /*path*/) {
  return "this build has no dlopen; link the plugin and call its winnow_plugin_init";
}

void* SharedLibrary::find(const char* /*symbol*/) const { return nullptr; }

void SharedLibrary::Closer::operator()(void* /*handle*/) const {}

#endif

}  // namespace winnow::internal
