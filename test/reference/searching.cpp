// SearchSorted and Unique.
#include <algorithm>
#include <map>

#include "reference/call.hpp"
#include "reference/element.hpp"

namespace winnow::reference {
namespace {

using Values = std::vector<Value>;

Values values_of(const Array& x) {
  Values values;
  for (int64_t i = 0; i < x.count(); ++i) values.emplace_back(x.dtype(), x.bits(i));
  return values;
}

// The indices of equal slices, for each distinct one in rising order.
std::vector<Shape> equal_slices(const Array& x, const Lines& lines) {
  std::map<Values, Shape> members;
  Values slice;
  for (int64_t index = 0; index < lines.length; ++index) {
    slice.clear();
    for (int64_t line = 0; line < lines.count; ++line) {
      slice.emplace_back(x.dtype(), x.bits(lines.index(line, index)));
    }
    members[slice].push_back(index);
  }
  std::vector<Shape> groups;
  groups.reserve(members.size());
  for (auto& entry : members) groups.push_back(std::move(entry.second));
  return groups;
}

}  // namespace

Arrays search_sorted(const Call& call) {
  require(call.has_input(1), "x is missing");
  const Array& sorted = call.inputs[0];
  const Array& x = call.inputs[1];
  require(sorted.dtype() == x.dtype(), "the types differ");
  const bool batched = sorted.rank() > 1;
  require(!batched || (sorted.rank() == x.rank() &&
                       std::equal(x.shape().begin(), x.shape().end() - 1, sorted.shape().begin())),
          "the leading dimensions differ");
  const int64_t length = Lines(sorted.shape(), -1).length;
  const bool right = call.integer("right", 0) != 0;
  const Values entries = values_of(sorted);
  Array indices(call.index_type(length + 1), x.shape());
  for (int64_t i = 0; i < indices.count(); ++i) {
    const auto table = entries.begin() + (batched ? i / x.shape().back() * length : 0);
    const Value value(x.dtype(), x.bits(i));
    const auto place = right ? std::upper_bound(table, table + length, value)
                             : std::lower_bound(table, table + length, value);
    indices.set_bits(i, from_integer(indices.dtype(), place - table));
  }
  return {indices};
}

Arrays unique(const Call& call) {
  const Array& x = call.inputs[0];
  const bool is_flat = call.attribute("axis").kind == WINNOW_ATTRIBUTE_NONE || x.rank() == 0;
  Shape shape = is_flat ? Shape{x.count()} : x.shape();
  const Lines lines(shape, call.integer("axis", 0));
  std::vector<Shape> groups = equal_slices(x, lines);
  if (call.integer("sorted", 1) == 0) std::sort(groups.begin(), groups.end());

  Lines targets = lines;
  shape[lines.axis] = targets.length = std::ssize(groups);
  Array values(x.dtype(), shape);
  Array indices(WINNOW_INT64, {targets.length});
  Array inverse(WINNOW_INT64, {lines.length});
  Array counts(WINNOW_INT64, {targets.length});
  for (int64_t place = 0; place < targets.length; ++place) {
    const Shape& members = groups[place];
    for (int64_t line = 0; line < lines.count; ++line) {
      values.set_bits(targets.index(line, place), x.bits(lines.index(line, members[0])));
    }
    indices.set_bits(place, members[0]);
    for (const int64_t member : members) inverse.set_bits(member, place);
    counts.set_bits(place, members.size());
  }
  return {values, indices, inverse, counts};
}

}  // namespace winnow::reference
