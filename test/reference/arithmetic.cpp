// The operators that compute. Floats are doubles here, and integers have 128 bits.
#include "reference/arithmetic.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "reference/element.hpp"

namespace winnow::reference {
namespace {

__extension__ using Wide = __int128;

Wide wide(winnow_dtype dtype, uint64_t bits) {
  return dtype == WINNOW_UINT64 ? Wide{bits} : Wide{to_integer(dtype, bits).value_or(0)};
}

double real_at(const Array& x, int64_t index) { return to_double(x.dtype(), x.bits(index)); }

// Ties go to the even neighbour.
uint64_t nearest(winnow_dtype dtype, double value) {
  if (winnow_dtype_size(dtype) > 2 || !std::isfinite(value) || value == 0) {
    return from_double(dtype, value);
  }
  const int least_exponent = dtype == WINNOW_FLOAT16 ? -14 : -126;
  const int place = std::max(std::ilogb(value), least_exponent) - fraction_bits(dtype);
  return from_double(dtype, std::ldexp(std::nearbyint(std::ldexp(value, -place)), place));
}

// The row-major index of the element of `part` that broadcasts to element `index` of `whole`.
int64_t broadcast_index(const Shape& part, const Shape& whole, int64_t index) {
  int64_t result = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= part.size(); ++back) {
    const int64_t length = whole[whole.size() - back];
    if (part[part.size() - back] != 1) result += index % length * stride;
    stride *= part[part.size() - back];
    index /= length;
  }
  return result;
}

using Elements = std::vector<uint64_t>;

// An input that is left out gives 0.
Arrays map(const Call& call, winnow_dtype dtype,
           const std::function<uint64_t(const Elements&)>& function) {
  Shape shape;
  for (const Array& input : call.inputs) {
    while (shape.size() < input.shape().size()) shape.insert(shape.begin(), 1);
    auto length = shape.end() - input.rank();
    for (const int64_t own : input.shape()) {
      require(own == 1 || *length == 1 || own == *length, "the shapes do not broadcast");
      if (own != 1) *length = own;
      ++length;
    }
  }
  Array y = new_output(dtype, shape);
  Elements elements(call.inputs.size());
  for (int64_t i = 0, count = y.count(); i < count; ++i) {
    for (size_t input = 0; input < elements.size(); ++input) {
      const Array& x = call.inputs[input];
      if (call.has_input(input)) elements[input] = x.bits(broadcast_index(x.shape(), shape, i));
    }
    y.set_bits(i, function(elements));
  }
  return {y};
}

// A function of one input gets it twice.
Operator numeric(double (*of_reals)(double, double), Wide (*of_integers)(Wide, Wide) = nullptr) {
  return [=](const Call& call) {
    const winnow_dtype dtype = call.inputs[0].dtype();
    return map(call, dtype, [&](const Elements& x) {
      if (!is_float(dtype)) {
        return static_cast<uint64_t>(of_integers(wide(dtype, x[0]), wide(dtype, x.back())));
      }
      return nearest(dtype, of_reals(to_double(dtype, x[0]), to_double(dtype, x.back())));
    });
  };
}

Wide divisor(Wide value) {
  require(value != 0, "an integer is divided by zero");
  return value;
}

Arrays mod(const Call& call) {
  if (call.integer("fmod", 0) != 0) {
    return numeric([](double a, double b) { return std::fmod(a, b); },
                   [](Wide a, Wide b) { return a % divisor(b); })(call);
  }
  const auto of_reals = [](double a, double b) {
    const double rest = std::fmod(a, b);
    if (rest == 0) return std::copysign(0.0, b);
    return std::signbit(rest) == std::signbit(b) ? rest : rest + b;
  };
  return numeric(of_reals, [](Wide a, Wide b) { return (a % divisor(b) + b) % b; })(call);
}

// `accepted` lists the outcomes, of '<', '=' and '>', that give true.
Operator comparison(const std::string& accepted) {
  return [=](const Call& call) {
    return map(call, WINNOW_BOOL, [&](const Elements& x) {
      const Value a(call.inputs[0].dtype(), x[0]);
      const Value b(call.inputs[0].dtype(), x[1]);
      const char outcome = a == b ? '=' : (a < b ? '<' : '>');
      return !a.is_nan() && !b.is_nan() && accepted.find(outcome) != std::string::npos;
    });
  };
}

Operator logical(bool (*function)(bool, bool)) {
  return [=](const Call& call) {
    return map(call, WINNOW_BOOL,
               [&](const Elements& x) { return function(x[0] != 0, x.back() != 0); });
  };
}

uint64_t better(winnow_dtype dtype, bool largest, uint64_t first, uint64_t second) {
  const Value a(dtype, first);
  const Value b(dtype, second);
  return !a.is_nan() && (b.is_nan() || (largest ? a < b : b < a)) ? second : first;
}

// `raises` says whether the input at an index is a lower bound or an upper one.
Operator bounded(bool (*raises)(size_t)) {
  return [=](const Call& call) {
    const winnow_dtype dtype = call.inputs[0].dtype();
    return map(call, dtype, [&](const Elements& x) {
      uint64_t result = x[0];
      for (size_t i = 1; i < x.size(); ++i) {
        if (!call.has_input(i)) continue;
        result = better(dtype, raises(i), result, x[i]);
        if (dtype == WINNOW_BOOL) result = result != 0 ? 1 : 0;
      }
      return result;
    });
  };
}

Arrays where(const Call& call) {
  return map(call, call.inputs[1].dtype(),
             [](const Elements& x) { return x[0] != 0 ? x[1] : x[2]; });
}

winnow_dtype dtype_named(const std::string& name) {
  winnow_dtype dtype = WINNOW_FLOAT64;
  while (name != winnow_dtype_name(dtype)) require(++dtype <= WINNOW_BOOL, "it names no type");
  return dtype;
}

uint64_t cast_element(winnow_dtype from, winnow_dtype to, uint64_t bits) {
  const double real = to_double(from, bits);
  if (from == to) return bits;
  if (to == WINNOW_BOOL) return real != 0 ? 1 : 0;
  if (to == WINNOW_FLOAT64) return nearest(to, real);
  if (is_float(to))
    return nearest(to, is_float(from) ? real : static_cast<float>(wide(from, bits)));
  if (!is_float(from)) return static_cast<uint64_t>(wide(from, bits));
  const Wide span = Wide{1} << (8 * winnow_dtype_size(to));
  const Wide least = is_signed_integer(to) ? -span / 2 : 0;
  const Wide cut = std::isnan(real) ? 0 : static_cast<Wide>(std::clamp(real, -0x1p100, 0x1p100));
  return static_cast<uint64_t>(std::clamp(cut, least, least + span - 1));
}

Arrays cast(const Call& call) {
  const winnow_dtype to = dtype_named(call.text("to", ""));
  return map(call, to,
             [&](const Elements& x) { return cast_element(call.inputs[0].dtype(), to, x[0]); });
}

// The shapes must be right.
Arrays dequantize_linear(const Call& call) {
  const Array& x = call.inputs[0];
  const Array& scale = call.inputs[1];
  const std::string asked = call.text("output_dtype", "any");
  Array y(asked == "any" ? scale.dtype() : dtype_named(asked), x.shape());
  const Lines lines(x.shape(), scale.count() == 1 ? 0 : call.integer("axis", 1));
  const int64_t block = call.integer("block_size", 0);
  const Lines blocks(scale.shape(), block != 0 ? lines.axis : 0);
  for (int64_t line = 0; line < lines.count; ++line) {
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t place =
          scale.count() == 1 ? 0 : (block != 0 ? blocks.index(line, i / block) : i);
      const auto zero = static_cast<float>(call.has_input(2) ? real_at(call.inputs[2], place) : 0);
      const float offset = static_cast<float>(real_at(x, lines.index(line, i))) - zero;
      const float result = offset * static_cast<float>(real_at(scale, place));
      y.set_bits(lines.index(line, i), nearest(y.dtype(), result));
    }
  }
  return {y};
}

Arrays range(const Call& call) {
  const winnow_dtype dtype = call.inputs[0].dtype();
  const auto real = [&](size_t input) { return real_at(call.inputs[input], 0); };
  const auto whole = [&](size_t input) { return wide(dtype, call.inputs[input].bits(0)); };
  require(real(2) != 0, "delta is 0");
  Elements elements;
  if (is_float(dtype)) {
    for (double i = 0; i < (real(1) - real(0)) / real(2); ++i)
      elements.push_back(nearest(dtype, real(0) + i * real(2)));
  } else {
    for (Wide next = whole(0); whole(2) > 0 ? next < whole(1) : next > whole(1); next += whole(2)) {
      elements.push_back(static_cast<uint64_t>(next));
    }
  }
  Array y(dtype, {std::ssize(elements)});
  for (int64_t i = 0; i < y.count(); ++i) y.set_bits(i, elements[i]);
  return {y};
}

// A sum in any numeric type.
struct Total {
  void add(uint64_t bits) {
    real += to_double(dtype, bits);
    if (!is_float(dtype)) integer += wide(dtype, bits);
  }
  uint64_t divided_by(int64_t count) const {
    if (is_float(dtype)) return nearest(dtype, real / static_cast<double>(count));
    const auto wrapped = static_cast<uint64_t>(integer);
    const Wide sum = wide(dtype == WINNOW_UINT64 ? WINNOW_UINT64 : WINNOW_INT64, wrapped);
    return static_cast<uint64_t>(count == 0 ? 0 : sum / count);
  }

  winnow_dtype dtype;
  double real = 0;
  Wide integer = 0;
};

uint64_t reduce_group(const std::string& name, winnow_dtype dtype, const Elements& group) {
  if (name == "sum" || name == "mean") {
    Total total{dtype};
    for (const uint64_t bits : group) total.add(bits);
    return total.divided_by(name == "mean" ? std::ssize(group) : 1);
  }
  const bool largest = name == "max";
  if (group.empty() && dtype == WINNOW_BOOL) return largest ? 0 : 1;
  const uint64_t worst = from_double(WINNOW_FLOAT32, largest ? -INFINITY : INFINITY);
  uint64_t best = group.empty() ? cast_element(WINNOW_FLOAT32, dtype, worst) : group[0];
  for (const uint64_t bits : group) best = better(dtype, largest, best, bits);
  return best;
}

Operator reduction(const std::string& name) {
  return [=](const Call& call) -> Arrays {
    const Array& x = call.inputs[0];
    const Shape axes = call.list_or("axes", 1, {});
    const bool all = axes.empty() && call.integer("noop_with_empty_axes", 0) == 0;
    std::vector<int> uses(x.shape().size() + 1, all ? 1 : 0);
    for (const int64_t axis : axes) require(++uses[Lines(x.shape(), axis).axis] == 1, "a repeat");
    Shape kept;
    Shape shape;
    for (int axis = 0; axis < x.rank(); ++axis) {
      kept.push_back(uses[axis] != 0 ? 1 : x.shape()[axis]);
      if (uses[axis] == 0 || call.integer("keepdims", 1) != 0) shape.push_back(kept.back());
    }
    Array y = new_output(x.dtype(), shape);
    std::vector<Elements> groups(y.count());
    for (int64_t i = 0, count = x.count(); i < count; ++i) {
      groups[broadcast_index(kept, x.shape(), i)].push_back(x.bits(i));
    }
    for (int64_t i = 0; i < std::ssize(groups); ++i) {
      y.set_bits(i, reduce_group(name, x.dtype(), groups[i]));
    }
    return {y};
  };
}

Arrays cum_sum(const Call& call) {
  const Array& x = call.inputs[0];
  const Lines lines(x.shape(), call.parameter("axis", 1));
  const bool reverse = call.integer("reverse", 0) != 0;
  const bool exclusive = call.integer("exclusive", 0) != 0;
  Array y(x.dtype(), x.shape());
  for (int64_t line = 0; line < lines.count; ++line) {
    Total total{x.dtype()};
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t index = lines.index(line, reverse ? lines.length - 1 - i : i);
      if (exclusive) y.set_bits(index, total.divided_by(1));
      total.add(x.bits(index));
      if (!exclusive) y.set_bits(index, total.divided_by(1));
    }
  }
  return {y};
}

Arrays softmax(const Call& call, bool logarithm) {
  const Array& x = call.inputs[0];
  const Lines lines(x.shape(), call.integer("axis", -1));
  Array y(x.dtype(), x.shape());
  for (int64_t line = 0; line < lines.count; ++line) {
    const auto at = [&](int64_t i) { return real_at(x, lines.index(line, i)); };
    double maximum = -INFINITY;
    for (int64_t i = 0; i < lines.length; ++i) maximum = std::fmax(maximum, at(i));
    double total = 0;
    for (int64_t i = 0; i < lines.length; ++i) total += std::exp(at(i) - maximum);
    for (int64_t i = 0; i < lines.length; ++i) {
      const double shifted = at(i) - maximum;
      const double result = logarithm ? shifted - std::log(total) : std::exp(shifted) / total;
      y.set_bits(lines.index(line, i), nearest(x.dtype(), result));
    }
  }
  return {y};
}

}  // namespace

const std::map<std::string, Operator>& arithmetic_operators() {
  static const std::map<std::string, Operator> kOperators = {
      {"Add",
       numeric([](double a, double b) { return a + b; }, [](Wide a, Wide b) { return a + b; })},
      {"Sub",
       numeric([](double a, double b) { return a - b; }, [](Wide a, Wide b) { return a - b; })},
      {"Mul", numeric([](double a, double b) { return a * b; },
                      [](Wide a, Wide b) -> Wide {
                        return static_cast<uint64_t>(a) * static_cast<uint64_t>(b);
                      })},
      {"Div", numeric([](double a, double b) { return a / b; },
                      [](Wide a, Wide b) { return a / divisor(b); })},
      {"Mod", mod},
      {"Min", bounded([](size_t) { return false; })},
      {"Max", bounded([](size_t) { return true; })},
      {"Clip", bounded([](size_t input) { return input == 1; })},
      {"Neg", numeric([](double a, double) { return -a; }, [](Wide a, Wide) { return -a; })},
      {"Abs", numeric([](double a, double) { return std::fabs(a); },
                      [](Wide a, Wide) { return a < 0 ? -a : a; })},
      {"Floor", numeric([](double a, double) { return std::floor(a); })},
      {"Exp", numeric([](double a, double) { return std::exp(a); })},
      {"Log", numeric([](double a, double) { return std::log(a); })},
      {"Sqrt", numeric([](double a, double) { return std::sqrt(a); })},
      {"Sigmoid", numeric([](double a, double) { return 1 / (1 + std::exp(-a)); })},
      {"Equal", comparison("=")},
      {"Less", comparison("<")},
      {"LessOrEqual", comparison("<=")},
      {"Greater", comparison(">")},
      {"GreaterOrEqual", comparison(">=")},
      {"And", logical([](bool a, bool b) { return a && b; })},
      {"Or", logical([](bool a, bool b) { return a || b; })},
      {"Not", logical([](bool a, bool) { return !a; })},
      {"Where", where},
      {"Cast", cast},
      {"Range", range},
      {"DequantizeLinear", dequantize_linear},
      {"ReduceMax", reduction("max")},
      {"ReduceMin", reduction("min")},
      {"ReduceSum", reduction("sum")},
      {"ReduceMean", reduction("mean")},
      {"CumSum", cum_sum},
      {"Softmax", [](const Call& call) { return softmax(call, false); }},
      {"LogSoftmax", [](const Call& call) { return softmax(call, true); }},
  };
  return kOperators;
}

}  // namespace winnow::reference
