// MapIndices and PartitionIndices, which carry a selection back through a view and through a
// Concat.
#include "base/arithmetic.hpp"
#include "core/stored_tensor.hpp"
#include "kernels/layout/strided_copy.hpp"
#include "ops/arguments.hpp"
#include "parallel/polling.hpp"

namespace winnow::internal {
namespace {

// The elements of input 0 in row-major order, in the scratch unless they lie so already.
const std::byte* dense_input(Call& call) {
  const Tensor& input = call.input(0);
  if (input.is_dense()) return input.data;
  std::byte* copy = call.scratch(input.byte_size());
  copy_dense(input, copy, call.executor());
  return copy;
}

class MapIndices final : public Execution {
 public:
  explicit MapIndices(const schema::MapIndices& attributes) : attributes_(attributes) {}

  void resize(Call& call) override {
    const Tensor& indices = call.input(0);
    dims_ = checked_dims(IntegerList(attributes_.dims(), "dims").as_shape());
    const IntegerList strides(attributes_.strides(), "strides");
    strides.require_size(dims_.rank(), "dims");
    strides_ = strides.as_shape();
    Shape shape = indices.shape;
    if (attributes_.coordinates()) {
      if (shape.rank() == 0 || shape[shape.rank() - 1] != dims_.rank()) {
        reject("indices has the shape %s, but dims = %s calls for a last axis of length %d",
               describe(shape).c_str(), describe(dims_).c_str(), dims_.rank());
      }
      shape.erase(shape.rank() - 1);
    }
    count_ = shape.count();
    call.set_output(0, WINNOW_INT64, {count_});
  }

  void execute(Call& call) override {
    std::byte* results = call.output(0);
    const std::byte* indices = dense_input(call);
    const bool is_wide = call.input(0).dtype == WINNOW_INT64;
    const auto index_at = [&](int64_t i, int64_t length) {
      const int64_t index = is_wide ? load<int64_t>(indices, i) : load<int32_t>(indices, i);
      if (index < -length || index >= length) {
        reject("the index %" PRId64 " is out of range for %" PRId64 " elements", index, length);
      }
      return index < 0 ? index + length : index;
    };
    const bool lists_coordinates = attributes_.coordinates();
    const int64_t size = dims_.count();
    const auto offset = static_cast<uint64_t>(attributes_.offset());
    for (const auto [begin, end] : Stretches(count_, call.executor())) {
      for (int64_t i = begin; i < end; ++i) {
        int64_t rest = lists_coordinates ? 0 : index_at(i, size);
        uint64_t result = offset;  // It may wrap.
        for (int axis = dims_.rank() - 1; axis >= 0; --axis) {
          const int64_t coordinate = lists_coordinates
                                         ? index_at(i * dims_.rank() + axis, dims_[axis])
                                         : next_digit(rest, dims_[axis]);
          result += static_cast<uint64_t>(coordinate) * static_cast<uint64_t>(strides_[axis]);
        }
        store(result, results, i);
      }
    }
  }

 private:
  const schema::MapIndices& attributes_;
  Shape dims_;
  Shape strides_;
  int64_t count_ = 0;
};

class PartitionIndices final : public Execution {
 public:
  PartitionIndices(const schema::PartitionIndices& attributes, const Allocator& allocator)
      : lengths_(span_of(attributes.lengths())), parts_(lengths_.size(), allocator) {}

  int64_t output_repeats() const override { return std::ssize(lengths_); }

  void resize(Call& call) override {
    if (lengths_.size() + kFirstPart != call.output_count()) {
      reject("lengths has %zu entries, but needs one for each of %zu parts", lengths_.size(),
             call.output_count() - kFirstPart);
    }
    period_ = 0;
    for (size_t part = 0; part < parts_.size(); ++part) {
      if (lengths_[part] < 1)
        reject("lengths has the entry %" PRId64 ", which is not positive", lengths_[part]);
      parts_[part].begin = std::exchange(period_, checked_add(period_, lengths_[part]));
      call.set_output(kFirstPart + part, WINNOW_INT64, {WINNOW_UNKNOWN});
    }
    call.set_output(kOrder, WINNOW_INT64, {call.input(0).count()});
  }

  void execute(Call& call) override {
    const std::byte* indices = dense_input(call);
    for (Part& part : parts_) part.count = 0;
    for_each_index(call, indices, [](int64_t, Part& part, int64_t) { ++part.count; });
    int64_t total = 0;
    for (size_t i = 0; i < parts_.size(); ++i) {
      Part& part = parts_[i];
      call.set_output(kFirstPart + i, WINNOW_INT64, {part.count});
      part.results = call.output(kFirstPart + i);
      part.earlier = std::exchange(total, total + std::exchange(part.count, 0));
    }
    std::byte* order = call.output(kOrder);
    for_each_index(call, indices, [&](int64_t i, Part& part, int64_t own_index) {
      if (order != nullptr) store(part.earlier + part.count, order, i);
      if (part.results != nullptr) store(own_index, part.results, part.count);
      ++part.count;
    });
  }

 private:
  enum Output : size_t { kOrder, kFirstPart };

  struct Part {
    int64_t begin;    // within a period
    int64_t count;    // of its indices
    int64_t earlier;  // the indices of the parts before it
    std::byte* results;
  };

  // Calls visit(place, part, index within the part). Neighbours are mostly of one part.
  template <class Visit>
  void for_each_index(const Call& call, const std::byte* indices, const Visit& visit) {
    size_t part = 0;
    for (const auto [begin, end] : Stretches(call.input(0).count(), call.executor())) {
      for (int64_t i = begin; i < end; ++i) {
        auto periods = load<int64_t>(indices, i);
        if (periods < 0) reject("the index %" PRId64 " is negative", periods);
        const int64_t position = next_digit(periods, period_);
        if (position < parts_[part].begin || position - parts_[part].begin >= lengths_[part]) {
          part = static_cast<size_t>(std::ranges::upper_bound(parts_, position, {}, &Part::begin) -
                                     parts_.begin()) -
                 1;
        }
        visit(i, parts_[part], periods * lengths_[part] + (position - parts_[part].begin));
      }
    }
  }

  std::span<const int64_t> lengths_;
  Vector<Part> parts_;
  int64_t period_ = 0;
};

constexpr winnow_port kAnyIndices[] = {
    {"indices", 0, type_bit(WINNOW_INT32) | type_bit(WINNOW_INT64)}};
constexpr winnow_port kWideIndices[] = {{"indices", 0, type_bit(WINNOW_INT64)}};
constexpr winnow_port kMapped[] = {{"flat"}};
constexpr winnow_port kPartitioned[] = {{"order"}, {"part", WINNOW_PORT_VARIADIC}};

}  // namespace

template <>
BuiltIn define<schema::MapIndices>() {
  return built_in<schema::MapIndices, MapIndices>(kAnyIndices, kMapped);
}

template <>
BuiltIn define<schema::PartitionIndices>() {
  return built_in<schema::PartitionIndices, PartitionIndices>(kWideIndices, kPartitioned);
}

}  // namespace winnow::internal
