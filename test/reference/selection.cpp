// The operators that choose elements from each line of an axis.
#include <algorithm>
#include <functional>

#include "reference/call.hpp"
#include "reference/element.hpp"

namespace winnow::reference {
namespace {

struct Element {
  Element(winnow_dtype dtype, uint64_t bits, int64_t place) : value(dtype, bits), position(place) {}

  Value value;
  int64_t position;
};
using Line = std::vector<Element>;

void read_line(const Array& x, const Lines& lines, int64_t line, Line& elements) {
  elements.clear();
  const int64_t start = lines.index(line, 0);
  for (int64_t i = 0; i < lines.length; ++i) {
    elements.emplace_back(x.dtype(), x.bits(start + i * lines.inner), i);
  }
}

struct Selection {
  Array values;
  Array indices;
};

// Takes from each line the `count` elements that `arrange` moves to its front.
Selection select(const Call& call, int64_t count, bool keeps_axis,
                 const std::function<void(Line&)>& arrange) {
  const Array& x = call.inputs[0];
  const Lines lines(x.shape(), call.integer("axis", -1));
  require(count >= 0 && count <= lines.length, "the axis is too short");
  Shape shape = x.shape();
  if (shape.empty()) {
    if (count != 1) shape = {count};
  } else if (keeps_axis) {
    shape[lines.axis] = count;
  } else {
    shape.erase(shape.begin() + lines.axis);
  }
  Selection result{{x.dtype(), shape}, {call.index_type(lines.length), shape}};
  Lines targets = lines;
  targets.length = count;
  Line elements;
  for (int64_t line = 0; line < lines.count; ++line) {
    read_line(x, lines, line, elements);
    arrange(elements);
    for (int64_t i = 0; i < count; ++i) {
      const int64_t position = elements[i].position;
      const int64_t target = targets.index(line, i);
      result.values.set_bits(target, x.bits(lines.index(line, position)));
      result.indices.set_bits(target, from_integer(result.indices.dtype(), position));
    }
  }
  return result;
}

// A total order on the elements of a line, best first.
struct Ranking {
  bool largest = false;
  bool nan_first = false;
  bool later_number_first = false;

  bool operator()(const Element& a, const Element& b) const {
    if (a.value.is_nan() && b.value.is_nan()) return a.position < b.position;
    if (a.value.is_nan() || b.value.is_nan()) return a.value.is_nan() == nan_first;
    if (a.value < b.value) return !largest;
    if (b.value < a.value) return largest;
    return later_number_first ? a.position > b.position : a.position < b.position;
  }
};

Arrays arg_extreme(const Call& call, bool largest) {
  const Ranking ranking{.largest = largest,
                        .nan_first = call.text("nan", "propagate") == "propagate",
                        .later_number_first = call.text("tie", "first") == "last"};
  Selection best = select(call, 1, call.integer("keepdims", 0) != 0, [&](Line& line) {
    line[0] = *std::min_element(line.begin(), line.end(), ranking);
  });
  return {std::move(best.indices), std::move(best.values)};
}

Arrays at_place(const Call& call, int64_t place, bool nan_wins) {
  Selection found = select(call, 1, call.integer("keepdims", 0) != 0, [&](Line& line) {
    const auto is_nan = [](const Element& element) { return element.value.is_nan(); };
    auto chosen = nan_wins ? std::find_if(line.begin(), line.end(), is_nan) : line.end();
    if (chosen == line.end()) {
      chosen = line.begin() + place;
      std::nth_element(line.begin(), chosen, line.end(), Ranking{});
    }
    line[0] = *chosen;
  });
  return {std::move(found.values), std::move(found.indices)};
}

int64_t axis_length(const Call& call) {
  return Lines(call.inputs[0].shape(), call.integer("axis", -1)).length;
}

}  // namespace

Arrays sort(const Call& call) {
  const bool descending = call.integer("descending", 0) != 0;
  Selection all = select(call, axis_length(call), true, [&](Line& line) {
    std::sort(line.begin(), line.end(), Ranking{.largest = descending, .nan_first = descending});
  });
  return {std::move(all.values), std::move(all.indices)};
}

Arrays kth_value(const Call& call) {
  const int64_t k = call.parameter("k", 1);
  require(k >= 1 && k <= axis_length(call), "k names no place");
  return at_place(call, k - 1, false);
}

Arrays median(const Call& call) { return at_place(call, (axis_length(call) - 1) / 2, true); }

Arrays arg_max(const Call& call) { return arg_extreme(call, true); }

Arrays arg_min(const Call& call) { return arg_extreme(call, false); }

Arrays top_k(const Call& call) {
  const int64_t k = call.parameter("k", 1);
  const bool largest = call.integer("largest", 1) != 0;
  const Ranking ranking{.largest = largest,
                        .nan_first = largest && call.text("nan", "propagate") == "propagate"};
  Selection best = select(call, k, true, [&](Line& line) {
    std::nth_element(line.begin(), line.begin() + k, line.end(), ranking);
    std::sort(line.begin(), line.begin() + k, ranking);
  });
  return {std::move(best.values), std::move(best.indices)};
}

// The inputs are TopK's outputs.
Arrays top_k_by_index(const Call& call) {
  Arrays sorted = call.inputs;
  const Lines lines(sorted[1].shape(), call.integer("axis", -1));
  Line indices;
  for (int64_t line = 0; line < lines.count; ++line) {
    read_line(call.inputs[1], lines, line, indices);
    std::sort(indices.begin(), indices.end(), Ranking{});
    for (int64_t i = 0; i < lines.length; ++i) {
      const int64_t source = lines.index(line, indices[i].position);
      sorted[0].set_bits(lines.index(line, i), call.inputs[0].bits(source));
      sorted[1].set_bits(lines.index(line, i), call.inputs[1].bits(source));
    }
  }
  return sorted;
}

Arrays mode(const Call& call) {
  Selection best = select(call, 1, call.integer("keepdims", 0) != 0, [](Line& line) {
    std::sort(line.begin(), line.end(), Ranking{});
    size_t run = 0;
    size_t longest_run = 0;
    size_t end_of_longest = 0;
    for (size_t i = 0; i < line.size(); ++i) {
      run = i > 0 && line[i].value == line[i - 1].value ? run + 1 : 1;
      if (run > longest_run) {
        longest_run = run;
        end_of_longest = i;
      }
    }
    line[0] = line[end_of_longest];
  });
  return {std::move(best.values), std::move(best.indices)};
}

}  // namespace winnow::reference
