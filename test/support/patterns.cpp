#include "support/patterns.hpp"

#include <algorithm>

namespace winnow::test {
namespace {

// Numbers the bit patterns of a type in rising order. A float's NaNs lie below `lowest`, which is
// -inf, and above `highest`.
struct Scale {
  explicit Scale(winnow_dtype type) : dtype(type) {
    if (dtype == WINNOW_BOOL) return;
    width = 8 * static_cast<int>(winnow_dtype_size(dtype));
    sign = uint64_t{1} << (width - 1);
    all = highest = sign | (sign - 1);
    is_float = reference::is_float(dtype);
    if (is_float || reference::is_signed_integer(dtype)) zero = sign;
    if (is_float) lowest = (uint64_t{1} << reference::fraction_bits(dtype)) - 1;
    highest -= lowest;
  }

  uint64_t bits(uint64_t step) const { return is_float && step < sign ? all - step : step ^ zero; }
  uint64_t step(uint64_t bits) const {
    return (is_float && (bits & sign) != 0 ? ~bits : bits ^ zero) & all;
  }

  uint64_t number(Random& random) const { return lowest + random.up_to(highest - lowest); }
  // An extreme, in a type that has no NaN.
  uint64_t nan(Random& random) const {
    const uint64_t payload = is_float ? random.pick({uint64_t{0}, lowest - 1, lowest / 3}) : 0;
    return random.one_in(2) ? payload : all - payload;
  }
  // Zeros and the smallest subnormals, or the integers around zero.
  uint64_t tiny(Random& random) const { return (zero + random.up_to(5) - 3) & all; }
  uint64_t special_number(Random& random) const {
    const uint64_t edge = random.pick({lowest, lowest + 1, highest - 1, highest, sign - 1, sign,
                                       zero + lowest, zero + lowest + 1, zero - lowest - 1});
    return random.one_in(3) ? tiny(random) : edge & all;
  }
  uint64_t special(Random& random) const {
    return random.one_in(6) ? nan(random) : special_number(random);
  }

  winnow_dtype dtype;
  bool is_float = false;
  int width = 1;
  uint64_t sign = 1;
  uint64_t all = 1;
  uint64_t zero = 0;
  uint64_t lowest = 0;
  uint64_t highest = 1;
};

// Writes one line, as steps of the scale.
struct Writer {
  using Fill = void (Writer::*)();

  uint64_t length() const { return line.size(); }
  uint64_t span() const { return scale.highest - scale.lowest; }
  // The start of a range of numbers, often at an end of the type or around zero.
  uint64_t start_of(uint64_t range) {
    const uint64_t last = scale.highest - range;
    const uint64_t around_zero = scale.zero - std::min(scale.zero, range / 2);
    return std::clamp(random.pick({scale.lowest, last, around_zero, scale.number(random)}),
                      scale.lowest, last);
  }
  // Kernels go wrong at the ends of a line more than anywhere else.
  uint64_t& somewhere() {
    const uint64_t near_end = length() - 1 - random.up_to(std::min<uint64_t>(length() - 1, 70));
    const uint64_t anywhere = random.up_to(length() - 1);
    return line[random.pick({uint64_t{0}, length() - 1, near_end, anywhere, anywhere, anywhere})];
  }
  uint64_t some() { return static_cast<uint64_t>(random.size_between(1, std::ssize(line))); }
  void in_range(uint64_t range) {
    range = std::min(range, span());
    const uint64_t start = start_of(range);
    for (uint64_t& step : line) step = start + random.up_to(range);
  }
  void mostly(uint64_t filler) {
    std::fill(line.begin(), line.end(), filler);
    for (uint64_t i = some() / 2; i > 0; --i) somewhere() = scale.number(random);
  }

  void any_bits() {
    for (uint64_t& step : line) step = random.bits() & scale.all;
  }
  void wide() { in_range(span()); }
  void narrow() { in_range(static_cast<uint64_t>(random.size_between(1, 300))); }
  void middling() { in_range(static_cast<uint64_t>(random.size_between(200, 200'000))); }
  void bell() {
    const double spread = scale.is_float ? 4 : 100;
    for (uint64_t& step : line) {
      const double value = (random.fraction() + random.fraction() - 1) * spread;
      step = scale.step(reference::from_double(scale.dtype, value));
    }
  }
  void whole_numbers() {
    const int64_t classes = random.size_between(1, 1000);
    for (uint64_t& step : line) {
      step = scale.step(reference::from_integer(scale.dtype, random.between(0, classes)));
    }
  }
  void sorted() {
    const uint64_t range = std::min(span(), random.pick({span(), length(), length() / 3}));
    const uint64_t start = start_of(range);
    for (uint64_t i = 0; i < length(); ++i) {
      line[i] = start + (range >= length() ? range / length() * i : i * (range + 1) / length());
    }
  }
  void reversed() {
    sorted();
    std::reverse(line.begin(), line.end());
  }
  void organ_pipe() {
    (this->*random.pick({&Writer::sorted, &Writer::reversed}))();
    std::reverse_copy(line.begin(), line.begin() + std::ssize(line) / 2,
                      line.end() - std::ssize(line) / 2);
  }
  void periodic() {
    (this->*random.pick({&Writer::sorted, &Writer::wide}))();
    const uint64_t period = random.one_in(2) ? some() : uint64_t{1} << random.between(1, 8);
    for (uint64_t i = period; i < length(); ++i) line[i] = line[i - period];
  }
  void constant() {
    std::fill(line.begin(), line.end(), random.pick({scale.special(random), scale.number(random)}));
  }
  void few_distinct() {
    wide();
    const uint64_t distinct = random.one_in(2) ? some() : std::min<uint64_t>(length(), 3);
    for (uint64_t i = distinct; i < length(); ++i) line[i] = line[random.up_to(distinct - 1)];
  }
  void few_repeats() {
    wide();
    for (int i = 0; i < 4; ++i) {
      const uint64_t repeated = somewhere();
      somewhere() = repeated;
    }
  }
  void mostly_lowest() { mostly(scale.lowest); }
  void mostly_highest() { mostly(scale.highest); }
  void mostly_nan() {
    mostly(scale.all);
    for (uint64_t& step : line) step = step == scale.all ? scale.nan(random) : step;
  }
  void few_nans() {
    (this->*random.pick({&Writer::bell, &Writer::mostly_lowest, &Writer::mostly_highest}))();
    for (int64_t i = random.between(1, 3); i > 0; --i) somewhere() = scale.nan(random);
  }
  void outliers() {
    narrow();
    for (int64_t i = random.between(1, 6); i > 0; --i) {
      somewhere() = random.pick({scale.lowest, scale.highest});
    }
  }
  // Only one field of up to 8 bits varies.
  void bit_field(int shift) {
    const uint64_t field = (uint64_t{255} << shift) & scale.all;
    const uint64_t rest = scale.number(random) & ~field;
    for (uint64_t& step : line) step = rest | (random.bits() & field);
  }
  void low_bits() { bit_field(0); }
  void high_bits() { bit_field(std::max(scale.width - 6, 0)); }
  void middle_bits() { bit_field(static_cast<int>(random.between(0, scale.width - 1))); }
  void around_zero() {
    for (uint64_t& step : line) step = scale.tiny(random);
  }
  // Zeros of both signs are the largest elements, or the smallest.
  void zeros_at_one_end() {
    const uint64_t start = scale.zero - (random.one_in(2) ? 1 : 7);
    for (uint64_t& step : line) step = (start + random.up_to(7)) & scale.all;
  }
  void special_numbers() {
    for (uint64_t& step : line) step = scale.special_number(random);
  }
  void specials() {
    for (uint64_t& step : line) step = scale.special(random);
  }
  void mixed();

  const Scale& scale;
  Random& random;
  std::vector<uint64_t> line;
};

struct Pattern {
  const char* name;
  Writer::Fill fill;
};

#define PATTERN(name) \
  { #name, &Writer::name }
constexpr Pattern kPatterns[] = {PATTERN(any_bits),
                                 PATTERN(wide),
                                 PATTERN(narrow),
                                 PATTERN(middling),
                                 PATTERN(bell),
                                 PATTERN(whole_numbers),
                                 PATTERN(sorted),
                                 PATTERN(reversed),
                                 PATTERN(organ_pipe),
                                 PATTERN(periodic),
                                 PATTERN(constant),
                                 PATTERN(few_distinct),
                                 PATTERN(few_repeats),
                                 PATTERN(mostly_lowest),
                                 PATTERN(mostly_highest),
                                 PATTERN(mostly_nan),
                                 PATTERN(few_nans),
                                 PATTERN(outliers),
                                 PATTERN(low_bits),
                                 PATTERN(high_bits),
                                 PATTERN(middle_bits),
                                 PATTERN(around_zero),
                                 PATTERN(zeros_at_one_end),
                                 PATTERN(special_numbers),
                                 PATTERN(specials),
                                 PATTERN(mixed)};
#undef PATTERN

void Writer::mixed() { (this->*random.pick(kPatterns).fill)(); }

uint64_t element_bits(const Scale& scale, uint64_t step, Random& random) {
  if (scale.dtype != WINNOW_BOOL) return scale.bits(step);
  return step == 0 ? 0 : random.pick<uint64_t>({1, 1, 2, 0x7f, 0x80, 0xff});
}

}  // namespace

int pattern_count() { return std::size(kPatterns); }

int random_pattern(Random& random) {
  return static_cast<int>(random.between(0, pattern_count() - 1));
}

const char* pattern_name(int pattern) { return kPatterns[pattern].name; }

Array patterned(winnow_dtype dtype, const Shape& shape, int64_t axis, int pattern, Random& random) {
  Array array(dtype, shape);
  if (array.count() == 0) return array;
  const reference::Lines lines(shape, axis);
  const Scale scale(dtype);
  Writer writer{scale, random, std::vector<uint64_t>(static_cast<size_t>(lines.length))};
  for (int64_t line = 0; line < lines.count; ++line) {
    (writer.*kPatterns[pattern].fill)();
    int64_t index = lines.index(line, 0);
    for (const uint64_t step : writer.line) {
      array.set_bits(index, element_bits(scale, step, random));
      index += lines.inner;
    }
  }
  return array;
}

uint64_t special_bits(winnow_dtype dtype, Random& random) {
  const Scale scale(dtype);
  return element_bits(scale, scale.special(random), random);
}

}  // namespace winnow::test
