#include "generated/draft.hpp"

#include <algorithm>
#include <numeric>

#include "support/patterns.hpp"

namespace winnow::test {

uint32_t Draft::next_types() const {
  const auto shares = [&](size_t input) {
    return (op.inputs[std::min(input, op.input_count - 1)].flags & WINNOW_PORT_SHARED_TYPE) != 0;
  };
  for (size_t i = 0; i < inputs.size() && shares(inputs.size()); ++i) {
    if (shares(i) && inputs[i].dtype() != WINNOW_NONE) return types_of({inputs[i].dtype()});
  }
  return next_port().dtypes != 0 ? next_port().dtypes : ~1U;
}

Shape Draft::give(const Array& array) {
  inputs.push_back(array);
  sources.push_back(kFresh);
  return array.shape();
}

Shape Draft::any(int64_t least_rank, int64_t most_rank) {
  std::vector<int64_t> fitting;
  for (int64_t i = std::ssize(earlier_) - 1; i >= 0; --i) {
    const Array& tensor = earlier_[i];
    const bool has_rank = tensor.rank() >= least_rank && tensor.rank() <= most_rank;
    if (has_rank && (next_types() >> tensor.dtype() & 1) != 0) fitting.push_back(i);
  }
  if (fitting.empty() || choices.one_in(5)) {
    return patterned(fresh_shape(choices.size_between(least_rank, most_rank)));
  }
  const int64_t source = choices.pick(fitting);
  give(earlier_[source]);
  sources.back() = source;
  return inputs.back().shape();
}

Shape Draft::patterned(const Shape& shape, winnow_dtype dtype) {
  if (dtype == WINNOW_NONE) dtype = choices.dtype(next_types());
  if (reference::product(shape) == 0) return give(Array(dtype, shape));
  if (choices.one_in(4)) return bounded(shape, -8, 8, dtype);
  const int64_t axis = choices.between(-1, std::ssize(shape) - 1);
  const auto pattern = static_cast<int>(choices.between(0, pattern_count() - 1));
  Random random = choices.random();
  return give(test::patterned(dtype, shape, axis, pattern, random));
}

Shape Draft::bounded(const Shape& shape, int64_t least, int64_t most, winnow_dtype dtype) {
  if (dtype == WINNOW_NONE) dtype = choices.dtype(next_types());
  if (!reference::is_float(dtype)) {
    const int64_t largest = dtype == WINNOW_BOOL ? 1 : largest_integer(dtype);
    least = std::max(least, reference::is_signed_integer(dtype) ? -largest : 0);
    most = std::min(most, largest);
  }
  Random random = choices.random();
  Array array(dtype, shape);
  for (int64_t i = 0, count = array.count(); i < count; ++i) {
    array.set_bits(i, reference::from_integer(dtype, random.between(least, std::max(least, most))));
  }
  return give(array);
}

bool Draft::give_as_input(const char* name, const Array& value) {
  for (size_t input = 0; input < op.input_count; ++input) {
    if (op.inputs[input].name != std::string(name) || !choices.one_in(2)) continue;
    replace(input, value);
    return true;
  }
  return false;
}

void Draft::replace(size_t input, const Array& array) {
  while (inputs.size() <= input) give({});
  inputs[input] = array;
  sources[input] = kFresh;
}

void Draft::parameter(const char* name, int64_t value) {
  if (!give_as_input(name, int64s({}, {value}))) set({name, value});
}

void Draft::real_parameter(const char* name, double value) {
  if (!give_as_input(name, reals(WINNOW_FLOAT64, {}, {value}))) set({name, value});
}

void Draft::list_parameter(const char* name, const Shape& values) {
  if (!give_as_input(name, int64s({std::ssize(values)}, values))) set({name, values});
}

void Draft::set(const Attribute& attribute) {
  const std::string name = attribute.get().name;
  std::erase_if(attributes, [&](const Attribute& old) { return old.get().name == name; });
  attributes.push_back(attribute);
}

size_t Draft::axis(size_t rank) {
  const auto count = static_cast<int64_t>(std::max<size_t>(rank, 1));
  const int64_t axis = choices.between(-count, count - 1);
  set({"axis", axis});
  return static_cast<size_t>((axis + count) % count);
}

Shape Draft::some_axes(size_t rank, size_t count) {
  Shape axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  for (size_t i = 0; i < count; ++i) {
    std::swap(axes[i], axes[choices.between(static_cast<int64_t>(i), std::ssize(axes) - 1)]);
    if (choices.one_in(2)) axes[i] -= std::ssize(axes);
  }
  axes.resize(count);
  return axes;
}

int64_t Draft::room() const { return 2 + elements_ / std::max<int64_t>(inputs[0].count(), 1); }

void Draft::vary_options() {
  for (const winnow_attribute_info& info : std::span(op.attributes, op.attribute_count)) {
    if (info.kind == WINNOW_ATTRIBUTE_BOOL && choices.one_in(2))
      set({info.name, choices.one_in(2)});
    const std::span names(info.choices, info.choice_count);
    if (!names.empty() && names[0] != std::string("any") && choices.one_in(2)) {
      set({info.name, choices.pick(names)});
    }
  }
}

void Draft::spoil() {
  const auto input = static_cast<size_t>(choices.between(0, std::ssize(inputs) - 1));
  switch (inputs.empty() ? 0 : choices.between(0, 6)) {
    case 0:
    case 1:
      return spoil_attribute();
    case 2:
    case 3:
      return spoil_element(input);
    case 4:
      return make_vast_and_empty();
    case 5:
      return replace(input, {});
    default:
      const bool keeps_type = inputs[input].dtype() != WINNOW_NONE && !choices.one_in(4);
      Draft other(op, earlier_, elements_, choices);
      other.patterned(choices.shape(choices.between(0, 4), 12),
                      keeps_type ? inputs[input].dtype() : choices.dtype(0));
      replace(input, other.inputs[0]);
  }
}

void Draft::spoil_attribute() {
  if (op.attribute_count == 0) return;
  const winnow_attribute_info info = choices.pick(std::span(op.attributes, op.attribute_count));
  if (info.kind == WINNOW_ATTRIBUTE_INT) set({info.name, choices.hostile_integer()});
  if (info.kind == WINNOW_ATTRIBUTE_FLOAT) set({info.name, choices.hostile_real()});
  if (info.choice_count > 0)
    set({info.name, choices.pick(std::span(info.choices, info.choice_count))});
  if (info.kind != WINNOW_ATTRIBUTE_INTS) return;
  Shape values;
  for (const Attribute& old : attributes) {
    const winnow_attribute given = old.get();
    const auto* first = static_cast<const int64_t*>(given.data);
    if (given.name == std::string(info.name)) values.assign(first, first + given.count);
  }
  if (values.empty() || choices.one_in(4)) values.resize(choices.between(1, 17), 1);
  values[choices.between(0, std::ssize(values) - 1)] = choices.hostile_integer();
  set({info.name, values});
}

void Draft::spoil_element(size_t input) {
  Array array = inputs[input];
  if (array.dtype() == WINNOW_NONE || array.count() == 0) return;
  const uint64_t bits = reference::is_float(array.dtype())
                            ? reference::from_double(array.dtype(), choices.hostile_real())
                            : static_cast<uint64_t>(choices.hostile_integer());
  array.set_bits(choices.between(0, array.count() - 1), bits);
  replace(input, array);
}

// Equal dimensions change together, so that inputs which had to agree still do.
void Draft::make_vast_and_empty() {
  const Shape first = inputs[0].shape();
  if (first.empty()) return;
  const int64_t vanishing = choices.pick(first);
  const int64_t growing = choices.pick(first);
  const int64_t vast = choices.hostile_integer() & INT64_MAX;
  for (size_t input = 0; input < inputs.size(); ++input) {
    Shape shape = inputs[input].shape();
    if (std::count(shape.begin(), shape.end(), vanishing) == 0) continue;
    for (int64_t& length : shape)
      length = length == vanishing ? 0 : (length == growing ? vast : length);
    replace(input, Array(inputs[input].dtype(), shape));
  }
}

}  // namespace winnow::test
