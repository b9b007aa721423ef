#include "kernels/keys/bitmask.hpp"

#include <algorithm>

#include "kernels/simd/without_sve.hpp"
#include "parallel/polling.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/keys/bitmask.cpp"
#include <hwy/foreach_target.h>

#include "kernels/simd/vector-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace winnow::internal::HWY_NAMESPACE {
namespace {

constexpr int64_t kGroup = Bitmasker::kGroup;

// A rule whose range has been moved to the bottom of the signed type, so one comparison tests it.
template <class T>
struct Test {
  explicit Test(const BitmaskRule& rule)
      : mask(static_cast<T>(rule.mask)),
        shift(static_cast<T>(kSign - rule.low)),
        limit(static_cast<T>(kSign - rule.low + rule.high)) {}

  static constexpr uint64_t kSign = uint64_t{1} << (8 * sizeof(T) - 1);
  T mask;
  T shift;
  T limit;
};

template <class D, class T>
HWY_INLINE auto failing(D tag, const Test<T>& test, const T* elements) {
  const auto bits = hn::And(hn::LoadU(tag, elements), hn::Set(tag, test.mask));
  return hn::Gt(hn::Add(bits, hn::Set(tag, test.shift)), hn::Set(tag, test.limit));
}

#if HWY_TARGET == HWY_SCALAR || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)

template <class T>
HWY_INLINE void fill_group(const Test<T>& test, const T* elements, uint64_t* words) {
  for (int64_t word = 0; word < kGroup / 64; ++word) {
    uint64_t failures = 0;
    WINNOW_UNROLL(8)
    for (int64_t i = 0; i < 64; i += lane_count<T>()) {
      failures |= mask_bits<T>(failing(Tag<T>(), test, elements + 64 * word + i)) << i;
    }
    words[word] = ~failures;
  }
}

#else

// Arm has no cheap step from a mask to bits, so the masks of a whole group are folded into one
// vector of 128 bits. With vectors that short, SSE4 does the same.
using ByteTag = hn::CappedTag<uint8_t, 16>;
using Bytes = hn::Vec<ByteTag>;

// The verdicts on `kCount` elements, as lanes of all ones or zeros that fill the vector.
template <int kCount, class T>
HWY_INLINE Bytes narrowed_failures(const Test<T>& test, const T* elements) {
  const ByteTag bytes;
  if constexpr (kCount * sizeof(T) == 16) {
    const hn::Repartition<T, ByteTag> tag;
    return hn::BitCast(bytes, hn::VecFromMask(tag, failing(tag, test, elements)));
  } else {
    return hn::ConcatEven(bytes, narrowed_failures<kCount / 2>(test, elements + kCount / 2),
                          narrowed_failures<kCount / 2>(test, elements));
  }
}

// Each byte stands for `kBits` elements, whose verdicts repeat through its 8 bits.
template <int kBits>
HWY_INLINE Bytes folded(const uint8_t* verdicts) {
  const ByteTag bytes;
  if constexpr (kBits == 1) {
    return hn::LoadU(bytes, verdicts);
  } else {
    const Bytes low = folded<kBits / 2>(verdicts);
    const Bytes high = folded<kBits / 2>(verdicts + 8 * kBits);
    const Bytes from_even = hn::Set(bytes, kBits == 2 ? 0x55 : kBits == 4 ? 0x33 : 0x0F);
    return hn::Or(hn::And(from_even, hn::ConcatEven(bytes, high, low)),
                  hn::AndNot(from_even, hn::ConcatOdd(bytes, high, low)));
  }
}

template <class T>
HWY_INLINE void fill_group(const Test<T>& test, const T* elements, uint64_t* words) {
  uint8_t verdicts[kGroup];
  for (int64_t i = 0; i < kGroup; i += 16) {
    hn::StoreU(narrowed_failures<16>(test, elements + i), ByteTag(), verdicts + i);
  }
  hn::StoreU(hn::Not(folded<8>(verdicts)), ByteTag(), reinterpret_cast<uint8_t*>(words));
}

#endif

template <class T>
int64_t fill(const std::byte* bytes, int64_t count, const BitmaskRule& rule, uint64_t* words) {
  const Test<T> test(rule);
  const T* elements = reinterpret_cast<const T*>(bytes);
  T padded[kGroup];
  int64_t set_bits = 0;
  for (int64_t left = count; left > 0; left -= kGroup, elements += kGroup, words += 2) {
    if (HWY_UNLIKELY(left < kGroup)) {
      std::fill_n(padded, kGroup, T{0});
      std::copy_n(elements, left, padded);
      elements = padded;
    }
    fill_group(test, elements, words);
    if (HWY_UNLIKELY(left < kGroup)) {
      words[left / 64] &= (uint64_t{1} << left % 64) - 1;
      if (left < 64) words[1] = 0;
    }
    set_bits += count_set_bits(words[0]) + count_set_bits(words[1]);
  }
  return set_bits;
}

// The result for an empty word is arbitrary. GCC's std::countr_zero would branch on that.
HWY_INLINE uint32_t lowest_set_bit(uint64_t word) {
#if HWY_ARCH_X86_64 && HWY_TARGET <= HWY_AVX2 && !defined(HWY_DISABLE_BMI2_FMA)
  return static_cast<uint32_t>(_tzcnt_u64(word));
#else
  return static_cast<uint32_t>(std::countr_zero(word | uint64_t{1} << 63));
#endif
}

// Writing a few positions too many costs less than a loop whose length can't be predicted.
HWY_INLINE uint32_t* list_word(uint64_t word, uint32_t first, uint32_t* positions) {
  uint32_t* const end = positions + count_set_bits(word);
  do {
    WINNOW_UNROLL(4)
    for (int64_t i = 0; i < 4; ++i, word &= word - 1) {
      store(first + lowest_set_bit(word), positions++);
      // Keeps the compiler from packing the four into a vector, which is slower.
      compiler_barrier();
    }
  } while (HWY_UNLIKELY(word != 0));
  return end;
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
// Lists eight words at once, unless one has more than four set bits. A bit's position is read from
// the exponent of its value as a double, which is 0 once a word is empty.
HWY_INLINE bool list_eight_words(const uint64_t* source, uint32_t first, uint32_t*& positions) {
  const Tag<int64_t> tag;
  const Tag<uint32_t> narrow;
  auto words = load_vector<int64_t>(source);
  auto exponents = hn::Zero(Tag<uint64_t>());
  WINNOW_UNROLL(4)
  for (int round = 0; round < 4; ++round) {
    const auto lowest = hn::And(words, hn::Neg(words));
    words = hn::Xor(words, lowest);
    const auto bits = hn::BitCast(Tag<uint64_t>(), hn::Abs(hn::ConvertTo(Tag<double>(), lowest)));
    exponents = hn::Or(hn::ShiftRight<16>(exponents), hn::ShiftRight<4>(bits));
  }
  if (!hn::AllTrue(tag, hn::Eq(words, hn::Zero(tag)))) return false;
  constexpr uint32_t kBias = 1023;
  const auto list_half = [&](auto half, uint32_t start) WINNOW_INLINE_LAMBDA {
    const auto exponent = hn::PromoteTo(narrow, half);
    const auto word_starts = hn::ShiftLeft<6>(hn::ShiftRight<2>(hn::Iota(narrow, 0)));
    const auto is_set = hn::Ne(exponent, hn::Zero(narrow));
    const auto listed = hn::Add(hn::Add(exponent, word_starts), splat(start - kBias));
    store_vector<uint32_t>(hn::Compress(listed, is_set), positions);
    positions += std::popcount(mask_bits<uint32_t>(is_set));
  };
  const auto all = hn::BitCast(Tag<uint16_t>(), exponents);
  list_half(hn::LowerHalf(all), first);
  list_half(hn::UpperHalf(hn::Half<Tag<uint16_t>>(), all), first + 256);
  return true;
}
#endif

void list_set_bits(const uint64_t* words, int64_t count, int64_t set_bits, uint32_t* positions) {
  const uint32_t* const end = positions + set_bits;
  const bool mostly_empty = set_bits < count / 512;
  uint32_t first = 0;
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  for (; !mostly_empty && set_bits < count / 28 && first <= count - 512; first += 512, words += 8) {
    if (list_eight_words(words, first, positions)) continue;
    for (uint32_t i = 0; i < 8; ++i) positions = list_word(words[i], first + 64 * i, positions);
  }
#endif
  for (; positions < end; first += 64) {
    uint64_t word = *words++;
    if (HWY_UNLIKELY(mostly_empty)) {
      for (; word == 0; first += 64) word = *words++;
    }
    positions = list_word(word, first, positions);
  }
}

int64_t advance_steps([[maybe_unused]] const Advance& move, [[maybe_unused]] uint32_t* steps,
                      [[maybe_unused]] int64_t count, [[maybe_unused]] std::byte* coordinates) {
  int64_t done = 0;
#if HWY_TARGET != HWY_SCALAR
  if (std::max(move.length, move.factor) > UINT32_MAX) return 0;
  const Tag<uint64_t> tag;
  const hn::Rebind<uint32_t, Tag<uint64_t>> narrow;
  const auto wide = [&](int64_t value) HWY_ATTR { return splat(static_cast<uint64_t>(value)); };
  const auto multiply = [&](Vec<uint64_t> a, Vec<uint64_t> b) HWY_ATTR {
    return hn::MulEven(hn::BitCast(Tag<uint32_t>(), a), hn::BitCast(Tag<uint32_t>(), b));
  };
  const auto start = wide(move.start);
  const auto length = wide(move.length);
  const auto factor = wide(move.factor);
  const auto addend = wide(move.addend);
  for (; done + lane_count<uint64_t>() <= count; done += lane_count<uint64_t>()) {
    const auto step = hn::PromoteTo(tag, hn::LoadU(narrow, steps + done));
    const auto carry = hn::ShiftRight<32>(hn::Add(multiply(step, factor), addend));
    store_vector<uint64_t>(hn::Sub(hn::Add(start, step), multiply(carry, length)), coordinates,
                           done);
    hn::StoreU(hn::TruncateTo(narrow, carry), narrow, steps + done);
  }
#endif
  return done;
}

Bitmasker::AdvanceSteps choose_advance() { return advance_steps; }

Bitmasker::Fill choose_fill(int item_size) {
  return with_width(item_size, []<class T>(T) -> Bitmasker::Fill { return fill<T>; });
}

Bitmasker::List choose_list() { return list_set_bits; }

}  // namespace
}  // namespace winnow::internal::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace winnow::internal {

HWY_EXPORT(choose_fill);
HWY_EXPORT(choose_list);
HWY_EXPORT(choose_advance);

Bitmasker::Bitmasker(int item_size)
    : item_size_(item_size),
      fill_(HWY_DYNAMIC_DISPATCH(choose_fill)(item_size)),
      list_(HWY_DYNAMIC_DISPATCH(choose_list)()),
      advance_(HWY_DYNAMIC_DISPATCH(choose_advance)()) {}

int64_t Bitmasker::fill(const std::byte* elements, int64_t count, const BitmaskRule& rule,
                        uint64_t* words, const Executor& executor) const {
  int64_t set_bits = 0;
  for (const auto [begin, end] : Stretches(count, executor))
    set_bits += fill(elements + begin * item_size_, end - begin, rule, words + begin / 64);
  return set_bits;
}

void Bitmasker::list(const uint64_t* words, int64_t count, int64_t set_bits, uint32_t* positions,
                     const Executor& executor) const {
  // Each cut costs a count of the bits before it, so the stretches are long.
  for (const auto [begin, end] : Stretches(0, count, executor, 16 * kStepsBetweenChecks)) {
    int64_t found = end == count ? set_bits : 0;
    for (int64_t word = begin / 64; end < count && word < end / 64; ++word)
      found += count_set_bits(words[word]);
    list(words + begin / 64, end - begin, found, positions);
    for (int64_t i = 0; begin > 0 && i < found; ++i) positions[i] += static_cast<uint32_t>(begin);
    positions += found;
    set_bits -= found;
  }
}

}  // namespace winnow::internal
#endif
