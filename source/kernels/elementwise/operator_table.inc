// The element-wise operators. Their kernels, their entries in the registry and their names in
// WINNOW_OPERATORS all follow from these rows.
//
// WINNOW_OPERATOR(name, ports, monotony, loop, result, (operands), expression, constants...)
//   name        Its table in the schema.
//   ports       Its inputs and their types, from element_function.hpp.
//   monotony    A Monotony, which the optimiser trusts. It must hold for all attributes.
//   loop        Plain gives one scalar loop for all CPUs, and suits a rare function. The others,
//               in arithmetic.cpp, cost a loop for each vector target.
//   result      T or bool.
//   operands    At most three: the inputs, then the constants. T is the working type of the main
//               input, and U that of a last input with a type of its own, such as an exponent.
//   expression  It may call the functions of scalar_math.hpp.
//   constants   Numbers, flags or enums from the node's table `op`, such as op.alpha(). Each
//               arrives as a T.
// Variadic inputs are folded from the left. If such a function has a third operand, that is the
// number of inputs in the last step and 1 before, so a mean is (a + b) / count.
//
// WINNOW_MIRROR(name, ports, other) is the operator `other` with its two inputs swapped.
// WINNOW_FUNCTION(name, ports, loop, result, (operands), expression) has kernels but no operator.
//
// A file defines the macros that it needs, and then includes this one, which undefines them.
#ifndef WINNOW_FUNCTION
#define WINNOW_FUNCTION(...)
#endif
#ifndef WINNOW_MIRROR
#define WINNOW_MIRROR(...)
#endif
#ifndef WINNOW_OPERATOR
#define WINNOW_OPERATOR(name, ports, monotony, loop, result, operands, expression, ...) \
  WINNOW_FUNCTION(name, ports, loop, result, operands, expression)
#endif

WINNOW_OPERATOR(Add, kNumbers, none, Vectors, T, (T a, T b), add(a, b))
WINNOW_OPERATOR(Sub, kNumbers, none, Vectors, T, (T a, T b), subtract(a, b))
WINNOW_OPERATOR(Mul, kNumbers, none, Vectors, T, (T a, T b), multiply(a, b))
WINNOW_OPERATOR(Div, kNumbers, none, Quotients, T, (T a, T b), divide(a, b))
WINNOW_OPERATOR(Mod, kNumbers, none, Remainders, T, (T a, T b), floored_remainder(a, b))
WINNOW_OPERATOR(Min, kMany, none, Vectors, T, (T a, T b), minimum(a, b))
WINNOW_OPERATOR(Max, kMany, none, Vectors, T, (T a, T b), maximum(a, b))
WINNOW_OPERATOR(Neg, kNumber, none, Vectors, T, (T x), negate(x))
WINNOW_OPERATOR(Abs, kNumber, none, Vectors, T, (T x), absolute(x))
WINNOW_OPERATOR(Floor, kFloat, rising, Vectors, T, (T x), std::floor(x))
WINNOW_OPERATOR(Clip, kBounded, rising, Vectors, T, (T x, T least, T most), clip(x, least, most))
WINNOW_OPERATOR(Exp, kFloat, nearly_rising, ByHand<exponential>, T, (T x), std::exp(x))
WINNOW_OPERATOR(Log, kFloat, nearly_rising, ByHand<logarithm>, T, (T x), std::log(x))
WINNOW_OPERATOR(Sqrt, kFloat, rising, Vectors, T, (T x), std::sqrt(x))
WINNOW_OPERATOR(Sigmoid, kFloat, nearly_rising, ByHand<sigmoid>, T, (T x), 1 / (1 + std::exp(-x)))
WINNOW_OPERATOR(Equal, kAnyPair, none, Vectors, bool, (T a, T b), a == b)
WINNOW_OPERATOR(Less, kAnyPair, none, Vectors, bool, (T a, T b), a < b)
WINNOW_OPERATOR(LessOrEqual, kAnyPair, none, Vectors, bool, (T a, T b), a <= b)
WINNOW_MIRROR(Greater, kAnyPair, Less)
WINNOW_MIRROR(GreaterOrEqual, kAnyPair, LessOrEqual)
WINNOW_OPERATOR(And, kTruths, none, Vectors, bool, (T a, T b), logical_and(a, b))
WINNOW_OPERATOR(Or, kTruths, none, Vectors, bool, (T a, T b), logical_or(a, b))
WINNOW_OPERATOR(Not, kTruth, none, Vectors, bool, (T x), logical_not(x))
WINNOW_OPERATOR(Where, kChoice, none, ByWidth, T, (uint8_t condition, T a, T b),
                condition != 0 ? a : b)

WINNOW_FUNCTION(Fmod, kNumbers, Remainders, T, (T a, T b), truncated_remainder(a, b))
WINNOW_FUNCTION(Dequantize, kFloat32, Vectors, T, (T x, T zero, T scale), (x - zero) * scale)

#undef WINNOW_FUNCTION
#undef WINNOW_MIRROR
#undef WINNOW_OPERATOR
