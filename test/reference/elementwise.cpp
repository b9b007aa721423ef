#include "reference/elementwise.hpp"

namespace winnow::reference {
namespace {

bool is_any(winnow_dtype) { return true; }
bool is_number(winnow_dtype dtype) { return dtype != WINNOW_BOOL; }
bool is_bool(winnow_dtype dtype) { return dtype == WINNOW_BOOL; }

// A function of one input gets it twice.
Operator numeric(const std::function<double(double, double)>& of_reals,
                 const std::function<Wide(Wide, Wide)>& of_integers = {}) {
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

// An operator with attributes reads them first.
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

}  // namespace

const std::map<std::string, ElementwiseRow>& elementwise_rows() {
  static const std::map<std::string, ElementwiseRow> kRows = {
      {"Add", {is_number, numeric(std::plus(), std::plus())}},
      {"Sub", {is_number, numeric(std::minus(), std::minus())}},
      {"Mul", {is_number, numeric(std::multiplies(), std::multiplies<uint64_t>())}},
      {"Div",
       {.takes = is_number,
        .run = numeric(std::divides(), [](Wide a, Wide b) { return a / divisor(b); }),
        .divides = true}},
      {"Mod", {.takes = is_number, .run = mod, .divides = true}},
      {"Min", {is_any, bounded([](size_t) { return false; })}},
      {"Max", {is_any, bounded([](size_t) { return true; })}},
      {"Clip", {is_any, bounded([](size_t input) { return input == 1; })}},
      {"Neg",
       {is_number, numeric([](double a, double) { return -a; }, [](Wide a, Wide) { return -a; })}},
      {"Abs",
       {is_number, numeric([](double a, double) { return std::fabs(a); },
                           [](Wide a, Wide) { return a < 0 ? -a : a; })}},
      {"Floor", {is_float, numeric([](double a, double) { return std::floor(a); })}},
      {"Exp",
       {.takes = is_float,
        .run = numeric([](double a, double) { return std::exp(a); }),
        .last_places = 3}},
      {"Log",
       {.takes = is_float,
        .run = numeric([](double a, double) { return std::log(a); }),
        .last_places = 3}},
      {"Sqrt", {is_float, numeric([](double a, double) { return std::sqrt(a); })}},
      {"Sigmoid",
       {.takes = is_float,
        .run = numeric([](double a, double) { return 1 / (1 + std::exp(-a)); }),
        .last_places = 3,
        .may_underflow = true}},
      {"Equal", {is_any, comparison("=")}},
      {"Less", {is_any, comparison("<")}},
      {"LessOrEqual", {is_any, comparison("<=")}},
      {"Greater", {is_any, comparison(">")}},
      {"GreaterOrEqual", {is_any, comparison(">=")}},
      {"And", {is_bool, logical([](bool a, bool b) { return a && b; })}},
      {"Or", {is_bool, logical([](bool a, bool b) { return a || b; })}},
      {"Not", {is_bool, logical([](bool a, bool) { return !a; })}},
      {"Where", {.takes = is_any, .run = where, .moves_bits = true}},
  };
  return kRows;
}

}  // namespace winnow::reference
