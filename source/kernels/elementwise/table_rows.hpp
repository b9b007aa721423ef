// Makes a type of each row of operator_table.inc, and finds its kernel for a pair of working types.
#pragma once

#include "kernels/elementwise/element_function.hpp"
#include "kernels/elementwise/scalar_math.hpp"

namespace winnow::internal {
namespace rows {

using namespace scalar_math;

// Compilers vectorise stores of bytes more readily than those of bool.
template <class Result>
using Stored = std::conditional_t<std::is_same_v<Result, bool>, uint8_t, Result>;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WINNOW_FUNCTION(name, ports, loop, result, operands, expression)         \
  struct name {                                                                  \
    static constexpr std::span<const winnow_port> kPorts = element_ports::ports; \
    template <class T, class U>                                                  \
    using Signature = result operands;                                           \
    template <class T, class U>                                                  \
    static HWY_INLINE Stored<result> of operands {                               \
      return static_cast<Stored<result>>(expression);                            \
    }                                                                            \
  };
// NOLINTEND(bugprone-macro-parentheses)
#include "kernels/elementwise/operator_table.inc"

}  // namespace rows

constexpr uint32_t working_types(const winnow_port& port) {
  uint32_t types = 0;
  for (DType dtype = WINNOW_FLOAT64; is_element_type(dtype); ++dtype) {
    if ((types_of(port) & type_bit(dtype)) != 0) types |= type_bit(working_type(port, dtype));
  }
  return types;
}

// Calls `visit` with a zero of the working type `dtype`. Only those in kTypes are compiled.
template <uint32_t kTypes, class Visit>
ElementKernel with_working_type(DType dtype, const Visit& visit) {
  ElementKernel kernel = nullptr;
  const auto consider = [&]<DType kType, class T>(std::integral_constant<DType, kType>, T zero) {
    if constexpr ((kTypes & type_bit(kType)) != 0) {
      if (dtype == kType) kernel = visit(zero);
    }
  };
  consider(std::integral_constant<DType, WINNOW_FLOAT32>(), float{});
  consider(std::integral_constant<DType, WINNOW_FLOAT64>(), double{});
  consider(std::integral_constant<DType, WINNOW_INT32>(), int32_t{});
  consider(std::integral_constant<DType, WINNOW_INT64>(), int64_t{});
  consider(std::integral_constant<DType, WINNOW_UINT64>(), uint64_t{});
  consider(std::integral_constant<DType, WINNOW_BOOL>(), uint8_t{});
  return kernel;
}

// The base of the table's loops. Each has a kKernel<T, kFunction>.
struct Loop {
  static constexpr bool kMovesBits = false;
  static constexpr bool kDivides = false;
};

template <auto kFunction, class Signature = decltype(kFunction)>
struct PlainMap;

template <auto kFunction, class Result, class... Operands>
struct PlainMap<kFunction, Result (*)(Operands...)> {
  static bool run(void* results, int64_t count, const void* a, const void* b, const void* c) {
    const void* const operands[] = {a, b, c};
    [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
      for (int64_t i = 0; i < count; ++i) {
        store(kFunction(load<Operands>(operands[kIndex], i)...), results, i);
      }
    }
    (std::index_sequence_for<Operands...>());
    return true;
  }
};

// One scalar loop serves all CPUs.
struct Plain : Loop {
  template <class T, auto kFunction>
  static constexpr ElementKernel kKernel = PlainMap<kFunction>::run;
};

template <class Row, class RowLoop>
ElementKernel choose_kernel(DType main, DType last) {
  constexpr winnow_port kMain = Row::kPorts[main_port(Row::kPorts)];
  constexpr winnow_port kLast = Row::kPorts.back();
  constexpr bool kHasTwoTypes =
      Row::kPorts.size() > 1 && (kLast.flags & WINNOW_PORT_SHARED_TYPE) == 0;
  const auto kernel_for = [&]<class T>(T) -> ElementKernel {
    if constexpr (kHasTwoTypes) {
      return with_working_type<working_types(kLast)>(
          last, []<class U>(U) { return RowLoop::template kKernel<T, Row::template of<T, U>>; });
    } else {
      return RowLoop::template kKernel<T, Row::template of<T, T>>;
    }
  };
  if constexpr (RowLoop::kMovesBits) {
    return with_width(element_size(main), kernel_for);
  } else {
    return with_working_type<working_types(kMain)>(main, kernel_for);
  }
}

template <class RowLoop, class Result, class... Operands>
constexpr ElementFunction describe_function(ElementKernel (*kernel)(DType, DType),
                                            Result (*)(Operands...)) {
  static_assert(sizeof...(Operands) <= 3, "an ElementKernel has three operands at most");
  return {.kernel = kernel,
          .operand_count = sizeof...(Operands),
          .gives_bool = std::is_same_v<Result, bool>,
          .moves_bits = RowLoop::kMovesBits,
          .divides = RowLoop::kDivides,
          .is_plain = std::is_same_v<RowLoop, Plain>};
}

}  // namespace winnow::internal
