#pragma once

#include <chrono>
#include <cstddef>

// Marks a function that the Python side calls through ctypes.
#define WINNOW_BENCH_EXPORT extern "C" __attribute__((visibility("default")))

namespace winnow::bench {

// Makes the compiler assume that all memory, and what `pointer` points to, is read and changed.
inline void escape(const void* pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

template <typename Call>
double seconds_for(std::size_t calls, Call&& call) {
  const auto start = std::chrono::steady_clock::now();
  for (std::size_t i = 0; i < calls; ++i) call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace winnow::bench
