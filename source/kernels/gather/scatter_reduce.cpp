#include <functional>

#include "kernels/gather/row_moves.hpp"
#include "kernels/keys/key_order.hpp"
#include "platform/compiler.hpp"

namespace winnow::internal {
namespace {

// Joiners take single values and blocks alike, so they can't use std::isnan.
template <class Reals>
auto is_number(Reals first, Reals same) {
  return first == same;
}

template <class T, class Operation>
struct Calculate {
  template <class Values>
  Values operator()(Values held, Values update) const {
    if constexpr (std::is_floating_point_v<T>) {
      // CPUs differ in which NaN an operation gives.
      const Values result = Operation()(held, update);
      return is_number(result, result) ? result : Values{} + std::numeric_limits<T>::quiet_NaN();
    } else if constexpr (sizeof(Values) < sizeof(unsigned)) {
      return static_cast<T>(Operation()(unsigned{held}, unsigned{update}));
    } else {
      return Operation()(held, update);
    }
  }
};

// `Stays` tells whether a held number is at least as good as an update.
template <class Stays>
struct KeepBetter {
  template <class Reals>
  Reals operator()(Reals held, Reals update) const {
    const Reals better = Stays()(held, update) ? held : update;
    return is_number(held, held) ? better : held;
  }
};

template <class Values, class Joiner>
void join_at(std::byte* target, const std::byte* source, const Joiner& joiner) {
  store<Values>(joiner(load<Values>(target), load<Values>(source)), target);
}

template <class T, bool kInBlocks, class Joiner>
void join_rows(const RowMove move, const Joiner joiner) {
  constexpr int64_t kSize = sizeof(T);
  if (kInBlocks && move.length == 1) {
    for (int64_t i = 0; i < move.count; ++i) {
      join_at<T>(move.indexed + move.offsets[i], move.regular + i * move.regular_stride, joiner);
    }
    return;
  }
  const bool contiguous = move.indexed_step == kSize && move.regular_step == kSize;
  const int64_t in_blocks = kInBlocks && contiguous ? move.length & -(16 / kSize) : 0;
  for (int64_t i = 0; i < move.count; ++i) {
    std::byte* target = move.indexed + move.offsets[i];
    const std::byte* source = move.regular + i * move.regular_stride;
    if constexpr (kInBlocks) {
      WINNOW_UNROLL(2)
      for (int64_t j = 0; j < in_blocks * kSize; j += 16) {
        join_at<typename Packed<T>::Type>(target + j, source + j, joiner);
      }
    }
    for (int64_t j = in_blocks; j < move.length; ++j) {
      join_at<T>(target + j * move.indexed_step, source + j * move.regular_step, joiner);
    }
  }
}

template <class T, class Joiner>
void join_in_blocks(const RowMove& move) {
  join_rows<T, true>(move, Joiner());
}

// Integers are unsigned here, so that they wrap.
template <class T, class Operation>
constexpr RowMover calculate_rows = join_in_blocks<T, Calculate<T, Operation>>;

template <class Operation>
void calculate_16_bit_floats(const RowMove& move) {
  join_rows<uint16_t, false>(move, [dtype = move.dtype](uint16_t held, uint16_t update) {
    const Calculate<double, Operation> calculate;
    store_real(calculate(load_real(dtype, &held), load_real(dtype, &update)), dtype, &held);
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

void keep_better_key(const RowMove& move, Prefer prefer) {
  const Order order(move.dtype, prefer, Nans::win);
  with_keys(order, [&]<class K>(K) {
    using Bits = typename K::Key;
    join_rows<Bits, false>(move, [keys = K(order)](Bits held, Bits update) {
      return keys.at(&update, 0) > keys.at(&held, 0) ? update : held;
    });
  });
}

template <Prefer kPrefer, class Stays>
RowMover choosing_mover(DType dtype) {
  if (dtype == WINNOW_FLOAT64) return join_in_blocks<double, KeepBetter<Stays>>;
  if (dtype == WINNOW_FLOAT32) return join_in_blocks<float, KeepBetter<Stays>>;
  return [](const RowMove& move) { keep_better_key(move, kPrefer); };
}

}  // namespace

RowMover reducing_mover(Join join, DType dtype) {
  const bool is_bool = dtype == WINNOW_BOOL;
  if (join == Join::add && !is_bool) return calculating_mover<std::plus<>>(dtype);
  if (join == Join::multiply && !is_bool) return calculating_mover<std::multiplies<>>(dtype);
  // Of bools, the sum is the largest and the product the smallest.
  return join == Join::add || join == Join::largest
             ? choosing_mover<Prefer::largest, std::greater_equal<>>(dtype)
             : choosing_mover<Prefer::smallest, std::less_equal<>>(dtype);
}

}  // namespace winnow::internal
