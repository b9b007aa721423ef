// Seeded random numbers that are the same with every standard library.
//
// WINNOW_TEST_SEED (default 1) picks other cases, and WINNOW_TEST_SCALE (default 1) multiplies
// their number: 20 for a soak run, 0.1 under an emulator.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <string>
#include <vector>

namespace winnow::test {

class Random {
 public:
  // Seeded from WINNOW_TEST_SEED and the name of the running test, so a test can be rerun alone.
  Random();
  explicit Random(uint64_t seed) : state_(seed) {}

  // SplitMix64.
  uint64_t bits() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }
  // All ranges include both ends.
  uint64_t up_to(uint64_t most) { return most == UINT64_MAX ? bits() : bits() % (most + 1); }
  int64_t between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(up_to(static_cast<uint64_t>(most - least)));
  }
  // Each order of magnitude is about as likely as any other.
  int64_t size_between(int64_t least, int64_t most);
  bool one_in(uint64_t chances) { return bits() % chances == 0; }
  // In [0, 1).
  double fraction() { return static_cast<double>(bits() >> 11) * 0x1p-53; }

  template <class List>
  auto pick(const List& choices) {
    return std::begin(choices)[up_to(std::size(choices) - 1)];
  }
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[up_to(choices.size() - 1)];
  }

  // `count` times WINNOW_TEST_SCALE, rounded up or down at random.
  int scaled(int count);

 private:
  uint64_t state_;
};

// The command that reruns the running test with the same random numbers.
std::string rerun_command();

}  // namespace winnow::test
