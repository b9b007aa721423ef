// The optimiser trusts what the table of element-wise operators says of their monotony.
#include <cstdlib>
#include <cstring>

#include "support/calls.hpp"
#include "support/machine.hpp"

namespace winnow::test {
namespace {

enum class Claim : uint8_t { none, rising, nearly_rising };

struct Row {
  const char* op;
  Claim claim;
};

constexpr Row kRows[] = {
#define WINNOW_OPERATOR(name, ports, monotony, ...) {#name, Claim::monotony},
#include "kernels/elementwise/operator_table.inc"
};

// A float's place counts the floats between it and 0, with its sign. This is that of +inf.
constexpr int64_t kLastPlace = 0x7F800000;
constexpr int64_t kSignBit = 0x80000000;
constexpr int64_t kBatch = 1 << 16;
// Steps back are small, so the sample is made of runs of neighbours.
constexpr int64_t kRun = 64;

// Fills the batch from the place `next` on, with `gap` floats left out after each run.
void fill_batch(std::vector<uint32_t>& batch, int64_t& next, int64_t gap) {
  uint32_t* bits = batch.data();
  for (int64_t i = 0; i < kBatch; ++i) {
    const int64_t place = next < kLastPlace ? next : kLastPlace;
    bits[i] = static_cast<uint32_t>(place < 0 ? kSignBit - place : place);
    next += i % kRun == kRun - 1 ? 1 + gap : 1;
  }
}

// The most places by which a result lies below that of a smaller input. NaN does not count.
int64_t largest_step_back(const std::string& op, int64_t gap) {
  Session session = Session::for_op(Context(1), op);
  Arrays inputs(1);
  if (op == "Clip") inputs = {Array(), float32s({}, {-3}), float32s({}, {6})};
  std::vector<uint32_t> batch(kBatch);
  int64_t highest = -kLastPlace;
  int64_t worst = 0;
  for (int64_t next = -kLastPlace; next <= kLastPlace;) {
    fill_batch(batch, next, gap);
    inputs[0] = Array(winnow_tensor{batch.data(), WINNOW_FLOAT32, 1, &kBatch, nullptr});
    std::memcpy(batch.data(), run(session, inputs)[0].bytes().data(), kBatch * sizeof(float));
    const uint32_t* bits = batch.data();
    for (int64_t i = 0; i < kBatch; ++i) {
      if (bits[i] % kSignBit > kLastPlace) continue;
      const int64_t place = bits[i] < kSignBit ? bits[i] : kSignBit - bits[i];
      if (place > highest) highest = place;
      if (highest - place > worst) worst = highest - place;
    }
  }
  return worst;
}

TEST_SUITE_BEGIN("monotony");

TEST_CASE("rising rows never step back, and nearly rising ones by 8 places at most") {
  const int64_t gap = std::getenv("WINNOW_TEST_VAST") != nullptr ? 0 : 200'003;
  for (const VectorTarget& target : vector_targets()) {
    const UsingTarget in_use(target);
    for (const Row& row : kRows) {
      if (row.claim == Claim::none) continue;
      INFO(std::string(row.op), " on ", target.name);
      CHECK(largest_step_back(row.op, gap) <= (row.claim == Claim::rising ? 0 : 8));
    }
  }
}

TEST_CASE("the sweep notices a function that falls") {
  CHECK(largest_step_back("Abs", 200'003) > 8);
}

TEST_SUITE_END();

}  // namespace
}  // namespace winnow::test
