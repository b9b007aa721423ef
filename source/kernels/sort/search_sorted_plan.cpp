#include "kernels/sort/search_sorted_plan.hpp"

#include "kernels/layout/cost_model.hpp"
#include "platform/compiler.hpp"

namespace winnow::internal {
namespace {

constexpr int64_t kTile = 512;

struct Table {
  const std::byte* data;
  int64_t length;
  int64_t stride;  // in elements
};

// All searches take each step together and without a branch, so their cache misses overlap.
template <class K, class Key = typename K::Key>
WINNOW_ALWAYS_INLINE inline void bisect(const K order, const Table table, const std::byte* keys,
                                        int64_t count, bool right, int64_t* positions) {
  const int64_t negation = right ? -1 : 0;
  std::fill_n(positions, count, 0);
  for (int64_t rest = table.length; rest > 0;) {
    const int64_t step = (rest + 1) / 2;
    const std::byte* probes = table.data + (step - 1) * table.stride * int64_t{sizeof(Key)};
    for (int64_t i = 0; i < count; ++i) {
      const bool is_smaller = order.at(probes, positions[i] * table.stride) < load<Key>(keys, i);
      positions[i] += step & (-int64_t{is_smaller} ^ negation);
    }
    rest -= step;
  }
}

}  // namespace

SearchSortedPlan::SearchSortedPlan(const Tensor& tables, const Tensor& x, bool right,
                                   DType index_type, const Executor& executor)
    : order_(Order::sorting(x.dtype, right ? Prefer::smallest : Prefer::largest)),
      right_(right),
      scans_(order_),
      count_(x.count()),
      length_(tables.rank() == 0 ? 1 : tables.shape[tables.rank() - 1]),
      queries_per_table_(tables.rank() <= 1 ? count_ : x.shape[x.rank() - 1]),
      counts_(length_ <= std::min<int64_t>(256 / order_.size, KeyScans::kMostInLane)),
      converts_(counts_ || length_ <= 8 * std::min<int64_t>(queries_per_table_, 16 * 1024)),
      table_reader_(length_ > 0 ? TileReader(tables) : TileReader()),
      reader_(x),
      writer_(Lines(dense_tensor(nullptr, x.dtype, {count_}), 0, count_), order_,
              counts_ ? order_.size : 8, index_type),
      workers_(executor.workers_for(cost::search_sorted(count_, !counts_))) {
  const int64_t table_room = converts_ ? length_ : 0;
  ScratchLayout layout;
  tile_ = layout.add_bytes(std::max(kTile, table_room), order_.size);
  keys_ = layout.add_bytes(kTile, order_.size);
  table_keys_ = layout.add_bytes(table_room, order_.size);
  positions_ = layout.add<int64_t>(kTile);
  worker_size_ = layout.size();
}

void SearchSortedPlan::run(const Tensor& tables, const std::byte* x, std::byte* indices,
                           std::byte* scratch, const Executor& executor) const {
  executor.for_ranges(
      divide_up(count_, kTile), workers_, [&](int64_t tile, int64_t end, int worker) {
        std::byte* own = scratch + worker * worker_size_;
        for (int64_t converted = -1; tile < end; ++tile) {
          const int64_t begin = tile * kTile;
          const int64_t count = std::min(count_ - begin, kTile);
          scans_.store(order_, reader_.read(x, begin, count, tile_.in(own)), count, keys_.in(own));
          search_tile(tables, begin, count, converted, own);
          writer_.write_along({indices, nullptr}, {.output_offset = begin}, 0, nullptr,
                              positions_.bytes_in(own), count, executor);
        }
      });
}

// `converted` is the number of the table whose keys are in the scratch.
void SearchSortedPlan::search_tile(const Tensor& tables, int64_t begin, int64_t count,
                                   int64_t& converted, std::byte* scratch) const {
  std::byte* table_keys = table_keys_.in(scratch);
  for (int64_t done = 0, number = begin / queries_per_table_; done < count; ++number) {
    const int64_t piece = std::min(count, (number + 1) * queries_per_table_ - begin) - done;
    if (converts_ && length_ > 0 && converted != number) {
      scans_.store(order_,
                   table_reader_.read(tables.data, number * length_, length_, tile_.in(scratch)),
                   length_, table_keys);
      converted = number;
    }
    const std::byte* keys = keys_.in(scratch) + done * order_.size;
    int64_t* positions = positions_.in(scratch) + done;
    if (counts_) {
      scans_.count_smaller(table_keys, length_, keys, piece, right_,
                           positions_.bytes_in(scratch) + done * order_.size);
    } else if (converts_) {
      with_width(order_.size, [&]<class Key>(Key) {
        bisect(PlainKeys<Key>(), {table_keys, length_, 1}, keys, piece, right_, positions);
      });
    } else {
      const Table table{tables.element(number * length_), length_,
                        tables.strides[tables.rank() - 1]};
      with_keys(order_,
                [&]<class K>(K) { bisect(K(order_), table, keys, piece, right_, positions); });
    }
    done += piece;
  }
}

}  // namespace winnow::internal
