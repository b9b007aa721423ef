// The floor: read every input byte once and write every output byte once, and compute nothing.
// No one way of doing that is the fastest at all sizes, so the caller tries several.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <thread>

#if defined(__SSE2__)
#include <immintrin.h>
#endif

#include "timing.hpp"

namespace winnow::bench {

// Starts on a cache line.
struct Bytes {
  unsigned char* data;
  std::size_t size;
};

enum class Stores : std::int32_t { kVector, kMemset, kStreaming };

struct Traffic {
  const Bytes* inputs;
  std::size_t input_count;
  const Bytes* outputs;
  std::size_t output_count;
  std::size_t pieces;  // each thread alternates between reading and writing this many times
  std::int32_t split;
  Stores stores;
  unsigned char fill;
};

namespace {

#if defined(__AVX512F__)
constexpr std::size_t kVectorBytes = 64;
#elif defined(__AVX2__)
constexpr std::size_t kVectorBytes = 32;
#else
constexpr std::size_t kVectorBytes = 16;
#endif
constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kAccumulators = 4;

using Vector = long long __attribute__((vector_size(kVectorBytes), may_alias));

// The exclusive or of all bytes. Split reads walk four distant parts at once, which keeps more
// cache misses in flight.
unsigned char read(Bytes bytes, bool split) {
  const auto* vectors = reinterpret_cast<const Vector*>(bytes.data);
  const std::size_t steps = bytes.size / (kAccumulators * kVectorBytes);
  const std::size_t distance = split ? steps : 1;
  const std::size_t advance = split ? 1 : kAccumulators;
  Vector sums[kAccumulators] = {};
  for (std::size_t step = 0; step < steps; ++step, vectors += advance) {
    for (std::size_t i = 0; i < kAccumulators; ++i) sums[i] ^= vectors[i * distance];
  }
  Vector sum = sums[0] ^ sums[1] ^ sums[2] ^ sums[3];
  std::size_t done = steps * kAccumulators * kVectorBytes;
  for (; done + kVectorBytes <= bytes.size; done += kVectorBytes) {
    sum ^= *reinterpret_cast<const Vector*>(bytes.data + done);
  }
  long long word = 0;
  for (std::size_t lane = 0; lane < kVectorBytes / sizeof word; ++lane) word ^= sum[lane];
  for (; done < bytes.size; ++done) word ^= bytes.data[done];
  for (const int shift : {32, 16, 8}) word ^= word >> shift;
  return static_cast<unsigned char>(word);
}

void store_past_caches(Vector* place, Vector value) {
#if defined(__AVX512F__)
  _mm512_stream_si512(place, value);
#elif defined(__AVX2__)
  _mm256_stream_si256(place, value);
#elif defined(__SSE2__)
  _mm_stream_si128(place, value);
#else
  *place = value;
#endif
}

// Split writes fill many distant parts side by side, a few lines at a time.
template <typename Store>
void visit_vectors(std::size_t count, bool split, Store store) {
  constexpr std::size_t kParts = 16;
  constexpr std::size_t kRun = 2 * kLineBytes / kVectorBytes;
  // An odd number of runs, so that the parts don't compete for one set of a cache.
  const std::size_t runs = split ? count / (kParts * kRun) : 0;
  const std::size_t distance = (runs == 0 ? 0 : (runs - 1) | 1) * kRun;
  for (std::size_t start = 0; start < distance; start += kRun) {
    for (std::size_t part = 0; part < kParts; ++part) {
      for (std::size_t i = 0; i < kRun; ++i) store(part * distance + start + i);
    }
  }
  for (std::size_t i = kParts * distance; i < count; ++i) store(i);
}

void write(Bytes bytes, const Traffic& traffic) {
  const bool split = traffic.split != 0;
  const Stores stores = traffic.stores;
  auto* vectors = reinterpret_cast<Vector*>(bytes.data);
  const std::size_t count = stores == Stores::kMemset ? 0 : bytes.size / kVectorBytes;
  Vector fill;
  std::memset(&fill, traffic.fill, sizeof fill);
  escape(&fill);  // or the loop would be compiled to a memset
  const Vector value = fill;
  if (stores == Stores::kStreaming) {
    visit_vectors(count, split, [=](std::size_t i) { store_past_caches(vectors + i, value); });
  } else {
    visit_vectors(count, split, [=](std::size_t i) { vectors[i] = value; });
  }
  std::memset(vectors + count, traffic.fill, bytes.size - count * kVectorBytes);
}

Bytes part_of(Bytes bytes, std::size_t part, std::size_t parts) {
  if (parts == 1) return bytes;
  const std::size_t lines = bytes.size / kLineBytes + 1;
  const auto edge = [&](std::size_t index) {
    return std::min(lines * index / parts * kLineBytes, bytes.size);
  };
  return {bytes.data + edge(part), edge(part + 1) - edge(part)};
}

unsigned char move_share(const Traffic& traffic, std::size_t thread, std::size_t threads) {
  const std::size_t parts = traffic.pieces * threads;
  unsigned char parity = 0;
  for (std::size_t part = thread * traffic.pieces; part < (thread + 1) * traffic.pieces; ++part) {
    for (const Bytes input : std::span(traffic.inputs, traffic.input_count)) {
      parity ^= read(part_of(input, part, parts), traffic.split != 0);
    }
    for (const Bytes output : std::span(traffic.outputs, traffic.output_count)) {
      write(part_of(output, part, parts), traffic);
    }
  }
  escape(&parity);
  return parity;
}

void wait_for(const std::atomic<std::size_t>& counter, std::size_t value) {
  constexpr std::size_t kSpinsBeforeYielding = 20000;
  for (std::size_t spins = 0; counter.load(std::memory_order_acquire) < value; ++spins) {
    if (spins > kSpinsBeforeYielding) std::this_thread::yield();
  }
}

// The second thread spins between calls, so that the floor includes no time to wake it.
double time_two_threads(const Traffic& traffic, std::size_t calls, unsigned char& parity) {
  alignas(kLineBytes) std::atomic<std::size_t> started{0};
  alignas(kLineBytes) std::atomic<std::size_t> finished{0};
  unsigned char second_parity = 0;
  std::thread second([&] {
    for (std::size_t call = 1; call <= calls + 1; ++call) {
      wait_for(started, call);
      second_parity = move_share(traffic, 1, 2);
      finished.store(call, std::memory_order_release);
    }
  });
  std::size_t call = 0;
  const auto call_both = [&] {
    started.store(++call, std::memory_order_release);
    parity = move_share(traffic, 0, 2);
    wait_for(finished, call);
  };
  call_both();
  const double seconds = seconds_for(calls, call_both);
  second.join();
  parity ^= second_parity;
  return seconds;
}

}  // namespace

// `threads` is 1 or 2. `parity` gets the exclusive or of the input's bytes, as proof of reading.
WINNOW_BENCH_EXPORT double winnow_bench_floor(const Traffic* traffic, std::size_t threads,
                                              std::size_t calls, unsigned char* parity) {
  if (threads == 2) return time_two_threads(*traffic, calls, *parity);
  return seconds_for(calls, [&] { *parity = move_share(*traffic, 0, 1); });
}

}  // namespace winnow::bench
