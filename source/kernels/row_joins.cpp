#include <cmath>
#include <functional>

#include "kernels/order.hpp"
#include "kernels/row_moves.hpp"

namespace winnow::internal {
namespace {

// CPUs differ in which NaN an operation gives.
template <class Real>
Real with_plain_nan(Real value) {
  return std::isnan(value) ? std::numeric_limits<Real>::quiet_NaN() : value;
}

// Integers are unsigned here, so that they wrap.
template <class T, class Operation>
T calculate(T held, T update) {
  if constexpr (std::is_floating_point_v<T>) {
    return with_plain_nan(Operation()(held, update));
  } else {
    using Promoted = std::common_type_t<T, unsigned>;
    return static_cast<T>(Operation()(Promoted{held}, Promoted{update}));
  }
}

// Joins 16 bytes, in a form that compilers turn into vector instructions.
template <class T, class Joiner>
void join_block(std::byte* target, const std::byte* source, const Joiner& joiner) {
  constexpr size_t kCount = 16 / sizeof(T);
  T held[kCount];
  T updates[kCount];
  std::memcpy(held, target, sizeof(held));
  std::memcpy(updates, source, sizeof(updates));
  for (size_t i = 0; i < kCount; ++i) held[i] = joiner(held[i], updates[i]);
  std::memcpy(target, held, sizeof(held));
}

template <class T, bool kInBlocks, class Joiner>
void join_rows(const RowMove move, const Joiner joiner) {
  constexpr int64_t kSize = sizeof(T);
  const bool contiguous = move.indexed_step == kSize && move.regular_step == kSize;
  const int64_t in_blocks = kInBlocks && contiguous ? move.length & -(16 / kSize) : 0;
  for (int64_t i = 0; i < move.count; ++i) {
    std::byte* target = move.indexed + move.offsets[i];
    const std::byte* source = move.regular + i * move.regular_stride;
    if (kInBlocks && move.length == 1) {
      store(joiner(load<T>(target), load<T>(source)), target);
      continue;
    }
    for (int64_t j = 0; j < in_blocks * kSize; j += 16)
      join_block<T>(target + j, source + j, joiner);
    for (int64_t j = in_blocks; j < move.length; ++j) {
      std::byte* held = target + j * move.indexed_step;
      store(joiner(load<T>(held), load<T>(source + j * move.regular_step)), held);
    }
  }
}

template <class T, class Operation>
void calculate_rows(const RowMove& move) {
  join_rows<T, sizeof(T) >= 4>(
      move, [](T held, T update) { return calculate<T, Operation>(held, update); });
}

template <class Operation>
void calculate_16_bit_floats(const RowMove& move) {
  join_rows<uint16_t, false>(move, [dtype = move.dtype](uint16_t held, uint16_t update) {
    store_real(calculate<double, Operation>(load_real(dtype, &held), load_real(dtype, &update)),
               dtype, &held);
    return held;
  });
}

template <class Operation>
RowMover calculating_mover(DType dtype) {
  if (dtype == WINNOW_FLOAT64) return calculate_rows<double, Operation>;
  if (dtype == WINNOW_FLOAT32) return calculate_rows<float, Operation>;
  if (is_float(dtype)) return calculate_16_bit_floats<Operation>;
  return with_width(element_size(dtype), []<class T>(T) -> RowMover {
    return calculate_rows<std::make_unsigned_t<T>, Operation>;
  });
}

void keep_better(const RowMove& move, Prefer prefer) {
  const Order order(move.dtype, prefer, Nans::win);
  with_keys(order, [&]<class K>(K) {
    using Bits = typename K::Key;
    join_rows<Bits, sizeof(Bits) == 4>(move, [keys = K(order)](Bits held, Bits update) {
      const auto takes = static_cast<Bits>(keys.at(&update, 0) > keys.at(&held, 0) ? -1 : 0);
      return static_cast<Bits>(held ^ ((held ^ update) & takes));
    });
  });
}

}  // namespace

RowMover joining_mover(Join join, DType dtype) {
  const bool is_bool = dtype == WINNOW_BOOL;
  if (join == Join::add && !is_bool) return calculating_mover<std::plus<>>(dtype);
  if (join == Join::multiply && !is_bool) return calculating_mover<std::multiplies<>>(dtype);
  // Of bools, the sum is the largest and the product the smallest.
  if (join == Join::add || join == Join::largest) {
    return [](const RowMove& move) { keep_better(move, Prefer::largest); };
  }
  return [](const RowMove& move) { keep_better(move, Prefer::smallest); };
}

}  // namespace winnow::internal
