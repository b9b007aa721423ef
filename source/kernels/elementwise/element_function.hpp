// The functions of operator_table.inc, each with its kernels.
#pragma once

#include <span>

#include "kernels/elementwise/element_kernel.hpp"

namespace winnow::internal {

// The inputs that a row of the table may name.
namespace element_ports {

inline constexpr uint32_t kShared = WINNOW_PORT_SHARED_TYPE;
inline constexpr uint32_t kBool = type_bit(WINNOW_BOOL);
inline constexpr winnow_port kNumber[] = {{"x", 0, kNumericTypes}};
inline constexpr winnow_port kFloat[] = {{"x", 0, kFloatTypes}};
inline constexpr winnow_port kFloat32[] = {{"x", 0, type_bit(WINNOW_FLOAT32)}};
inline constexpr winnow_port kSigned[] = {{"x", 0, kFloatTypes | kSignedTypes}};
inline constexpr winnow_port kInteger[] = {{"x", 0, kIntegerTypes}};
inline constexpr winnow_port kTruth[] = {{"x", 0, kBool}};
inline constexpr winnow_port kAnyPair[] = {{"a", kShared}, {"b", kShared}};
inline constexpr winnow_port kNumbers[] = {{"a", kShared, kNumericTypes},
                                           {"b", kShared, kNumericTypes}};
inline constexpr winnow_port kIntegers[] = {{"a", kShared, kIntegerTypes},
                                            {"b", kShared, kIntegerTypes}};
inline constexpr winnow_port kSloped[] = {{"x", kShared, kNumericTypes},
                                          {"slope", kShared, kNumericTypes}};
inline constexpr winnow_port kPower[] = {
    {"a", 0, kFloatTypes | type_bit(WINNOW_INT32) | type_bit(WINNOW_INT64)},
    {"b", 0, kNumericTypes}};
inline constexpr winnow_port kTruths[] = {{"a", 0, kBool}, {"b", 0, kBool}};
inline constexpr winnow_port kMany[] = {{"x", kShared | WINNOW_PORT_VARIADIC}};
inline constexpr winnow_port kManyFloats[] = {{"x", kShared | WINNOW_PORT_VARIADIC, kFloatTypes}};
inline constexpr winnow_port kBounded[] = {{"x", kShared},
                                           {"min", kShared | WINNOW_PORT_OPTIONAL},
                                           {"max", kShared | WINNOW_PORT_OPTIONAL}};
inline constexpr winnow_port kChoice[] = {{"condition", 0, kBool}, {"a", kShared}, {"b", kShared}};

}  // namespace element_ports

constexpr uint32_t types_of(const winnow_port& port) {
  return port.dtypes != 0 ? port.dtypes : kAllTypes;
}

// The main input is the first that shares its type with others, or else the first of all.
constexpr size_t main_port(std::span<const winnow_port> ports) {
  for (size_t i = 0; i < ports.size(); ++i) {
    if ((ports[i].flags & WINNOW_PORT_SHARED_TYPE) != 0) return i;
  }
  return 0;
}

// An input that can only be bool is read as it is stored.
constexpr DType working_type(const winnow_port& port, DType dtype) {
  return port.dtypes == type_bit(WINNOW_BOOL) ? dtype : working_type(dtype);
}

struct ElementFunction {
  // Takes the working types of the main input and of the last one.
  ElementKernel (*kernel)(DType main, DType last);
  uint8_t operand_count;
  bool gives_bool;
  bool moves_bits;  // Every type is then its own working type.
  bool divides;
  bool is_plain;  // It has no vector code.
};

// Each is an object of its own, so that the linker drops the kernels that a build doesn't use.
namespace element_functions {
#define WINNOW_FUNCTION(name, ...) extern const ElementFunction k##name;
#include "kernels/elementwise/operator_table.inc"
}  // namespace element_functions

}  // namespace winnow::internal
