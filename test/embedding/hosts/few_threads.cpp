// A host that allows eight threads, in a process that can't have them all.
// Usage: few_threads THREADS KILOBYTES, for how many threads start and how much address space is
// left.
#include <dlfcn.h>
#include <oneapi/tbb/global_control.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>
#include <winnow/winnow.hpp>

#include "job.h"

namespace {

std::atomic<long> threads_left;

void run_serially(void* /*user_data*/, size_t /*count*/, void (*)(void*, size_t), void*) {}

// Work enough for eight threads. The best element of row i is element i.
class Job {
 public:
  Job() : scores_(kSide * kSide), answer_(kSide), input_(scores_.data(), {kSide, kSide}) {
    for (int64_t i = 0; i < kSide; ++i) scores_[i * kSide + i] = 1;
  }

  void run(const winnow_run_options* options = nullptr) {
    const winnow_tensor input = input_.get();
    winnow_output outputs[2] = {{answer_.data(), kSide * sizeof(int64_t)}};
    CHECK(winnow_session_run(session_.get(), &input, 1, outputs, 2, options, nullptr) == WINNOW_OK);
    for (int64_t i = 0; i < kSide; ++i) CHECK(std::exchange(answer_[i], -1) == i);
  }

 private:
  static constexpr int64_t kSide = 2048;
  std::vector<float> scores_;
  std::vector<int64_t> answer_;
  winnow::Tensor input_;
  winnow::Session session_ = winnow::Session::for_op(winnow::Context(8), "ArgMax");
};

}  // namespace

// The libraries find this one before the system's.
extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attr,
                              void* (*routine)(void*), void* arg) {
  static const auto kCreate =
      reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, "pthread_create"));
  return threads_left-- > 0 ? kCreate(thread, attr, routine, arg) : EAGAIN;
}

// Prints the threads that there are after the first runs, and after the shortage has ended.
int main(int argc, char** argv) {
  CHECK(argc == 3);
  threads_left = std::atol(argv[1]);
  const tbb::global_control allowed(tbb::global_control::max_allowed_parallelism, 8);
  Job job;
  // This run takes the session's memory, which leaves the threads to find theirs under the limit.
  const winnow_run_options alone{sizeof(alone), {run_serially, nullptr}};
  job.run(&alone);

  rlimit limit{};
  CHECK(getrlimit(RLIMIT_AS, &limit) == 0);
  const auto kilobytes = static_cast<rlim_t>(process_status("VmSize:") + std::atol(argv[2]));
  const rlimit tight{kilobytes * 1024, limit.rlim_max};
  CHECK(setrlimit(RLIMIT_AS, &tight) == 0);
  for (int round = 0; round < 5; ++round) job.run();
  CHECK(setrlimit(RLIMIT_AS, &limit) == 0);
  std::printf("%ld ", process_status("Threads:"));

  threads_left = 100;
  usleep(120'000);
  job.run();
  std::printf("%ld\n", process_status("Threads:"));
}
