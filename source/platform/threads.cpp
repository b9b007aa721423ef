#include "platform/threads.hpp"

#include <dlfcn.h>
#include <sched.h>
#include <unistd.h>

#include <atomic>

namespace winnow::internal {

bool Thread::start(void* (*function)(void*), void* argument, size_t stack_size) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  pthread_attr_setstacksize(&attributes, stack_size);
  const bool has_started = pthread_create(&handle_, &attributes, function, argument) == 0;
  pthread_attr_destroy(&attributes);
  return has_started;
}

void Thread::join() { pthread_join(handle_, nullptr); }

void use_cores_of_process() {
#ifdef __linux__
  cpu_set_t cores;
  if (sched_getaffinity(getpid(), sizeof(cores), &cores) == 0) {
    sched_setaffinity(0, sizeof(cores), &cores);
  }
#endif
}

bool in_first_process() {
  static std::atomic<pid_t> first{0};
  const pid_t self = getpid();
  pid_t known = 0;
  return first.compare_exchange_strong(known, self) || known == self;
}

void keep_code_loaded() {
  Dl_info module;
  if (dladdr(reinterpret_cast<void*>(keep_code_loaded), &module) != 0 &&
      dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) {
    dlerror();
  }
}

}  // namespace winnow::internal
